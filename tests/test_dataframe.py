import csv
from pathlib import Path

import numpy as np
import pandas
import pytest

import textspot
from tests.manual import sign
from textspot import cli


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    sign("FISH SHOP\nOPEN")[0].save("in/a.png")
    sign("")[0].save("in/b.png")
    Path("in/c.png").touch()
    sign("ONE")[0].save("in/d.pdf", save_all=True, append_images=[sign("TWO")[0]])


def test_every_input_has_a_row_in_python_and_in_both_formats():
    table = textspot.read_many("in")
    assert table.source.tolist() == ["in/a.png", "in/b.png", "in/c.png", "in/d.pdf", "in/d.pdf"]
    assert table.text.fillna("?").tolist() == ["FISH SHOP\nOPEN", "", "?", "ONE", "TWO"]
    assert table.error.dropna().to_dict() == {2: "the file is empty"}
    for name in ("t.parquet", "t.csv"):
        assert cli.main(["read", "in", "--rows", "image", "--out", name]) == 1
    pandas.testing.assert_frame_equal(pandas.read_parquet("t.parquet").astype(table.dtypes), table)
    with Path("t.csv").open(newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == table.text.fillna("").tolist()


def test_rows_of_lines_and_words_warn_of_what_failed():
    with pytest.warns(UserWarning, match=r"in/c\.png: the file is empty"):
        assert textspot.read_many("in", rows="line").text.tolist() == ["FISH SHOP", "OPEN", "ONE", "TWO"]
    assert textspot.read_many("in/a.png", rows="word").word.tolist() == [1, 2, 1]


def test_things_in_memory_are_named_by_their_labels_and_a_missing_path_fails_alone():
    cells = {"x": Path("in/a.png").read_bytes(), "y": np.asarray(sign("TWO")[0]), "z": "gone.png", "n": None}
    table = textspot.read_many(pandas.Series(cells))
    assert table.source.tolist() == ["x", "y", "gone.png", "n"]
    assert table.error.isna().tolist() == [True, True, False, False]
    assert list(textspot.read_many([])) == list(table)


def test_rows_are_refused_for_other_formats(capsys):
    assert cli.main(["read", "in", "--rows", "line"]) == 2
    assert "--rows is for csv and parquet" in capsys.readouterr().err
