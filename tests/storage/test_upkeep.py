"""`status` and `prune`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.flows import parts
from tests.flows.harness import in_a_flow
from textspot.cli import main
from textspot.flows import batch
from textspot.storage.inventory import status
from textspot.storage.pruning import prune
from textspot.storage.store import Store

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(photos, model, **options):
    return batch(photos, "out.jsonl", store="store", **parts.options(Path(model).absolute()), **options)


def test_status_lists_stages_runs_and_failures_until_they_are_mended(capfd):
    parts.write_photos(Path("photos"), range(5))
    Path("photos/bad.png").write_bytes(b"")
    read("photos", "model")
    capfd.readouterr()
    assert main(["status", "--store", "store", "--json"]) == 0
    found = json.loads(capfd.readouterr().out)
    assert found["stages"]["results"]["inputs"] == 5 and found["stages"]["results"]["size"] > 0
    assert [(run["flow"], run["state"], run["failed"]) for run in found["runs"]] == [
        ("batch", "completed", 1)
    ]
    assert main(["status", "store"]) == 0
    assert f"{Path('photos/bad.png').absolute()}: the file is empty" in capfd.readouterr().out

    parts.write_photo(Path("photos/bad.png"), 9)
    read("photos", "model")
    assert status("store").failed == []
    assert main(["status", "nowhere"]) == 2
    assert not Path("nowhere").exists()


def test_prune_drops_only_what_is_superseded():
    parts.write_photos(Path("photos"), range(4))
    parts.write_photos(Path("others"), range(10, 13))
    read("photos", "old")
    read("others", "old")
    read("photos", "old", cropped=True)
    read("photos", "new")
    for number in (20, 21):
        read(parts.write_photo(Path("replaced.png"), number), "new")
    assert status("store").stages["results"].inputs == 17

    assert not prune("store").groups
    assert prune("store", older_than=0, dry_run=True).groups == prune("store", older_than=0).groups
    assert status("store").stages["results"].inputs == 12
    assert read(["photos", "replaced.png"], "new").reused == 5
    assert read("others", "old").reused == 3
    assert read("photos", "old", cropped=True).reused == 4


def test_prune_spares_what_a_running_flow_needs():
    store = Store.open("store")
    needed, idle = (store.write(f"train-phase/{name}", {"x": np.ones(3)}) for name in ("needed", "idle"))
    unfinished = Path("store/results/recipe", needed.path.rpartition("/")[2])
    shutil.copytree(Path("store", needed.path), unfinished)
    (unfinished / "zarr.json").unlink()

    def prune_meanwhile(run):
        run.uses(["train-phase/needed"])
        assert prune("store", older_than=0).spared == 1
        assert [group.path for group in store.groups("train-phase")] == [needed.path]

    in_a_flow(prune_meanwhile, store="store")
    assert not unfinished.exists() and not Path("store", idle.path).parent.exists()
    assert main(["prune", "--store", "store", "--older-than", "0"]) == 0
    assert store.groups("train-phase") == []


@pytest.mark.parametrize("is_read_again", [False, True])
def test_prune_keeps_the_result_of_a_file_that_was_put_back(is_read_again):
    photo = parts.write_photo(Path("photo.bmp"), 1)
    shutil.copy2(photo, "backup")
    read(photo, "model")
    read(parts.write_photo(photo, 2), "model")
    shutil.copy2("backup", photo)
    if is_read_again:
        read(photo, "model")
    assert prune("store", older_than=0).groups["results"] == is_read_again
    assert read(photo, "model").reused == 1


def test_prune_follows_a_link_that_was_turned_back():
    link, photos = Path("latest.png"), sorted(parts.write_photos(Path("photos"), (1, 2)).iterdir())
    for photo in (*photos, photos[0]):
        link.unlink(missing_ok=True)
        link.symlink_to(photo)
        read(link, "model")
    assert prune("store", older_than=0).groups["results"] == 1
    assert read(link, "model").reused == 1


def test_status_notices_a_missing_chunk_and_on_request_a_wrong_one(capfd):
    store = Store.open("store")
    _, lost, emptied, flipped = (
        store.write(f"stage/{n}", {"x": np.arange(999), "y": np.ones(0)}).path for n in range(4)
    )
    Path("store", lost, "x/c/0").unlink()
    Path("store", emptied, "x/c/0").write_bytes(b"")
    chunk = Path("store", flipped, "x/c/0")
    chunk.write_bytes(chunk.read_bytes()[:-1] + b"?")
    assert status("store").damaged == [lost, emptied]
    assert main(["status", "store", "--verify"]) == 0
    assert f": 3\n{lost}\n{emptied}\n{flipped}\n" in capfd.readouterr().out
