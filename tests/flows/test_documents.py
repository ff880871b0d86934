import os
import subprocess
from pathlib import Path

import pandas
import pytest

import textspot
from tests import manual
from tests.flows.harness import TEXTSPOT, records
from tests.io.test_web import site  # noqa: F401
from tests.test_pdf import scanned, typeset
from textspot import cli
from textspot.flows import batch
from textspot.search import search


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, cluster):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def test_batch_gives_the_records_of_read_and_redoes_only_the_page_that_failed():
    page = (4, 2), 20
    Path("in/long.pdf").write_bytes(typeset((*page, "FIRST"), ((800, 800), 20, "VAST"), (*page, "THIRD")))
    Path("in/one.PDF").write_bytes(scanned(manual.sign("MARKET")[0]))
    Path("in/bad.pdf").write_bytes(b"%PDF-1.7")
    Path("in/cut.tar").write_bytes(b"cut")
    manual.sign("GARDEN")[0].save("in/misnamed.pdf", "PNG")
    first = batch("in", "batch.jsonl", store="store")
    assert cli.main(["read", "in", "--out", "read.jsonl"]) == 1
    by_batch, by_read = records("batch.jsonl"), records("read.jsonl")
    assert by_batch == by_read and len(by_read) == 7
    assert (first.computed, first.failed, first.stages["results"].computed) == (2, 3, 4)
    again = batch("in", "batch.jsonl", store="store").stages["results"]
    assert (again.computed, again.reused, again.failed) == (0, 4, 2)


@pytest.mark.needs("av")
@pytest.mark.parametrize("out", ["t.parquet", "t.parquet/"])
def test_every_input_has_a_row_and_the_table_can_be_searched(out):
    manual.film(manual.sign("")[0])
    Path("talk.mp4").rename("in/blank.mp4")
    Path("in/empty.png").touch()
    manual.sign("MARKET")[0].save("sign.png")
    pandas.DataFrame({"image": [Path("sign.png").read_bytes()]}).to_parquet("in/photos.parquet")
    batch("in", out, rows="image", store="store")
    assert pandas.read_parquet(out)[["source", "text", "error"]].fillna("-").values.tolist() == [
        ["in/blank.mp4", "", "-"],
        ["in/empty.png", "-", "the file is empty"],
        ["in/photos.parquet/0.image", "MARKET", "-"],
    ]
    assert [hit.source for hit in search(out, "market")] == ["in/photos.parquet/0.image"]
    with pytest.raises(textspot.UsageError, match="--rows is for csv and parquet"):
        batch("in", "t.jsonl", rows="line", store="store")


def test_a_url_is_not_downloaded_for_each_page(site, reporting_to):  # noqa: F811
    content = scanned(*(manual.sign(f"PAGE {number}")[0] for number in range(2, 10)))
    site.answers["/a.pdf?v=1"] = 200, {"Content-Length": str(len(content)), "ETag": "1"}, content
    # Its own workers, which trust the test's certificate.
    command = [
        *TEXTSPOT,
        "batch",
        f"{site.url}/a.pdf?v=1",
        "--out",
        "r.txt",
        "--store",
        "s",
        "--workers",
        "1",
    ]
    subprocess.run(command, env=os.environ | reporting_to, check=True)
    assert Path("r.txt").read_text().count("PAGE") == 8 and len(site.asked) < 8
