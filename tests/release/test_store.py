"""The store that release 0.1.0 wrote opens whole, and today's flows work beside what it holds."""

import json
import tarfile
from pathlib import Path

import pytest
import xarray

from tests.flows.harness import records, texts
from textspot import video
from textspot.flows import batch
from textspot.storage import inventory, pruning
from textspot.storage.keys import key_of_bytes
from textspot.storage.records import read_records
from textspot.storage.store import Store
from textspot.tasks.stage_cache.groups import read_rows

GROUPS = {
    **dict.fromkeys(
        ("results", "phase", "regions", "descriptors", "segments", "samples", "scores", "decoding"), 1
    ),
    **{"hashes": 2, "tallies": 2, "train-characters": 1, "train-components": 1},
    **{"train-svm-search": 3, "train-svm": 1, "train-validation": 2},
}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open(Path(__file__).with_name("store-0.1.0.tar.xz")) as archive:
        archive.extractall(filter="data")
    return Store.open("store", create=False)


def test_status_finds_every_group_run_and_failure(store):
    status = inventory.status("store")
    assert {name: stage.groups for name, stage in status.stages.items()} == GROUPS
    assert [(run["flow"], run["state"]) for run in status.runs] == [
        (flow, "completed") for flow in ("batch", "evaluate", "train")
    ]
    assert [(each["location"], each["reason"]) for each in status.failed] == [
        ("/broken.png", "the file is cut short")
    ]


@pytest.mark.parametrize("stage", GROUPS)
def test_every_array_passes_its_checksum_and_opens_in_xarray(store, stage):
    assert len(store.groups(stage)) == GROUPS[stage]
    for group in store.groups(stage):
        opened = xarray.open_zarr(f"store/{group.path}", consolidated=False)
        assert {name: array.shape for name, array in group.items()} == {
            name: variable.shape for name, variable in opened.variables.items()
        }


def test_its_results_are_the_records_that_it_wrote(store):
    (group,) = store.groups("results")
    stored = read_records(group)
    for record in records("results.jsonl")[:2]:
        (found,) = json.loads(stored[key_of_bytes(Path(record["source"]).read_bytes())])
        assert found | {"source": record["source"]} == record


def test_its_samples_join_into_the_track_that_it_wrote(store):
    (samples,) = read_records(store.groups("samples")[0]).values()
    (track,), written = video.join("clip.mp4", json.loads(samples)), records("results.jsonl")[-1]
    assert {name: track[name] for name in written} == written


def test_its_scores_and_kept_stages_are_there(store):
    table = xarray.open_zarr(f"store/{store.groups('scores')[0].path}", consolidated=False)
    for name, score in json.loads(Path("scores.json").read_text()).items():
        assert table.hmean.sel(protocol=name).values.item() == score["hmean"]
    for stage, array in {"phase": "phase_0", "regions": "features", "descriptors": "cells"}.items():
        rows = read_rows(store.groups(stage)[0])
        assert len(rows) == 2 and all(row[array].any() for row in rows.values())


def test_pruning_keeps_its_results_and_a_run_adds_to_them(store, release_model, cluster):
    def results():
        return {
            group.path
            for stage in ("results", "samples", "tallies", "scores")
            for group in store.groups(stage)
        }

    before = results()
    pruning.prune("store", older_than=0)
    assert results() == before
    outcome = batch("photos", "again.jsonl", detector="phase", reader="bof", correct=False, store="store")
    assert not outcome.failed and texts("again.jsonl") == ["GARDEN", "MARKET"]
    assert results() >= before
