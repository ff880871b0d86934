"""`batch` of more inputs than one partition holds, and the outputs that are made of parts."""

import random
from pathlib import Path

import dask.dataframe
import pandas
import pytest

from tests.flows import parts
from tests.flows.harness import records, texts
from textspot import TextspotError, UsageError, export
from textspot.flows import batch
from textspot.flows.inference import hashes, listing
from textspot.storage import compaction, inventory
from textspot.storage.store import Store

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbered(photos="photos", out="out.jsonl", **options):
    return batch(photos, out, store="store", **parts.options(Path("log").absolute()) | options)


def test_copies_and_failures_across_partitions_and_every_way_to_join_parts():
    rng = random.Random(0)
    numbers = [rng.choice([None, *range(150)]) for _ in range(600)]
    for place, number in enumerate(numbers):
        photo = parts.write_photo(Path(f"photos/{place:03}.png"), number or 0)
        if number is None:
            photo.write_bytes(b"no image")
    outcome = numbered()
    assert texts("out.jsonl") == [None if number is None else str(number) for number in numbers]
    assert list(outcome.failures) == [f"photos/{n:03}.png" for n, each in enumerate(numbers) if each is None]
    assert sorted(parts.logged("log")) == sorted(set(numbers) - {None})

    for extension in ("csv", "tsv", "parquet"):
        numbered(out=f"joined.{extension}")
        export.save(records("out.jsonl"), f"whole.{extension}")
    assert all(Path(f"joined.{e}").read_bytes() == Path(f"whole.{e}").read_bytes() for e in ("csv", "tsv"))
    whole = pandas.read_parquet("whole.parquet")
    pandas.testing.assert_frame_equal(pandas.read_parquet("joined.parquet"), whole)

    numbered(out="table/", format="parquet")
    assert len(list(Path("table").iterdir())) == 3
    pandas.testing.assert_frame_equal(pandas.read_parquet("table"), whole)
    assert list(dask.dataframe.read_parquet("table").text.compute()) == list(whole.text)


def test_a_data_set_is_replaced_whole_or_not_at_all_and_no_other_folder_is():
    parts.write_photos(Path("photos"), range(300))
    numbered(out="table.parquet/")
    with pytest.raises(TextspotError, match="the same bug"):
        numbered(out="table.parquet/", detector=parts.BrokenDetector(Path("log").absolute()))
    assert len(pandas.read_parquet("table.parquet")) == 300
    Path(f".table.parquet_draft-{'0' * 16}-{'0' * 8}").mkdir()
    numbered("photos/00007.png", Path("table.parquet"))
    assert list(pandas.read_parquet("table.parquet").text) == ["7"]
    assert not list(Path().glob(".table*"))
    with pytest.raises(UsageError, match=r"photos/: it would be replaced, and holds 00000\.png"):
        numbered("photos/00007.png", out="photos/", format="parquet")


def test_long_lists_and_large_files_are_shared_out_and_stay_in_order(monkeypatch):
    monkeypatch.setattr(listing, "_PATHS_PER_TASK", 2)
    photos = sorted(parts.write_photos(Path("photos"), range(7)).iterdir())
    with photos[3].open("ab") as large:
        large.truncate(2**25)
    Path("empty").mkdir()
    Path("list.txt").write_text(f"# some\n{photos[5]}\nempty\n{photos[0]}\n")
    outcome = numbered([photos[6], "@list.txt", "photos"])
    assert texts("out.jsonl") == list("6500123456")
    assert outcome.stages["results"].computed == 7
    Path("list.txt").write_text("empty\n")
    with pytest.raises(UsageError, match=r"@list\.txt: there are no images"):
        numbered(["photos", "@list.txt"])


def test_an_output_never_replaces_an_input_that_only_the_listing_finds():
    parts.write_photos(Path("photos"), [1])
    Path("photos/link.png").symlink_to(parts.write_photo(Path("target.png"), 2).absolute())
    before = Path("target.png").read_bytes()
    with pytest.raises(UsageError, match=r"could replace the input link\.png"):
        numbered(out="target.png", format="jsonl")
    assert Path("target.png").read_bytes() == before


def test_small_runs_are_merged_and_a_merge_under_a_run_costs_it_nothing(monkeypatch):
    for number in range(5):
        parts.write_photos(Path("photos"), [number])
        numbered()
    stages = inventory.status("store").stages
    assert [(stages[name].groups, stages[name].inputs) for name in ("hashes", "results")] == [(1, 5)] * 2

    store, count_hashes = Store("store"), hashes.count_hashes
    merges = [[group.path for group in store.groups("results")]]

    def merge_meanwhile(*arguments):
        count_hashes(*arguments)
        if merges:
            compaction.rewrite(store, merges.pop())

    monkeypatch.setattr(hashes, "count_hashes", merge_meanwhile)
    parts.write_photos(Path("photos"), [5])
    outcome = numbered()
    assert (outcome.computed, outcome.reused) == (1, 5)
    assert texts("out.jsonl") == list("012345") and parts.logged("log") == list(range(6))
