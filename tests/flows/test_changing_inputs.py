"""No file gets another's result, and no code an older code's."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.flows import parts
from tests.flows.harness import in_a_flow, records, run, texts
from textspot import InputError
from textspot.datasets import Sample
from textspot.flows import batch
from textspot.flows.inference import hashes
from textspot.flows.training import dag
from textspot.io import files
from textspot.storage.fingerprints import CHANGED, HashedFile, content_key
from textspot.storage.store import Store
from textspot.tasks.step import Step

pytestmark = pytest.mark.usefixtures("cluster")

SCRIPT = """
import sys
from textspot import Spotter
from textspot.storage.keys import key_of

class Own:
    version = int(sys.argv[1])

    def __init__(self, threshold):
        self.threshold = threshold

    def detect(self, image):
        return []

print('{"key": "%s"}' % key_of(Spotter(Own(float(sys.argv[2])), "none").identity()))
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbered(photos="photos", **options):
    return batch(photos, "out.jsonl", store="store", **parts.options(Path("log").absolute()) | options)


def unpacked(path, number):
    """Of one size and time with every other, as from a zip."""
    os.utime(parts.write_photo(Path(path), number), (10**9, 10**9))


def after_hashing(monkeypatch, action):
    count_hashes = hashes.count_hashes
    monkeypatch.setattr(hashes, "count_hashes", lambda *arguments: (count_hashes(*arguments), action()))


def test_renumbered_and_rewritten_files_of_one_size_and_time_keep_their_own_text():
    for number in (1, 2, 3):
        unpacked(f"photos/page{number}.tif", number)
    numbered()
    for number in (2, 3):
        Path(f"photos/page{number}.tif").replace(f"photos/page{number - 1}.tif")
    assert numbered().reused == 2 and texts("out.jsonl") == ["2", "3"]
    unpacked("photos/page1.tif", 4)
    assert numbered().computed == 1 and texts("out.jsonl") == ["4", "3"]


def test_of_equal_files_only_those_that_go_or_change_fail(monkeypatch):
    for name in "abcd":
        unpacked(f"photos/{name}.bmp", 5)

    def disturb():
        Path("photos/a.bmp").unlink()
        unpacked("photos/d.bmp", 6)

    after_hashing(monkeypatch, disturb)
    assert numbered().failures == {"photos/a.bmp": "no such file or folder", "photos/d.bmp": CHANGED}
    assert texts("out.jsonl") == [None, "5", "5", None]


@pytest.mark.needs("av")
def test_the_same_for_videos(monkeypatch):
    from tests.video.test_files import steady, write

    Path("films").mkdir()
    for name in "abc":
        write(f"films/{name}.mp4", steady(1))

    def disturb():
        write("films/a.mp4", steady(2))
        Path("films/c.mp4").unlink()
        Path("films/b.mp4").chmod(0o600)

    after_hashing(monkeypatch, disturb)
    assert numbered("films").failures == {"films/a.mp4": CHANGED, "films/c.mp4": "no such file or folder"}
    assert [record["end"] for record in records("out.jsonl") if record["source"] == "films/b.mp4"] == [1.0]


def test_a_training_step_is_not_stored_if_its_sample_changed(monkeypatch):
    unpacked("a.bmp", 1)
    step = Step(
        "pixels", lambda sample: {"rgb": sample.pixels()}, {"sample": Sample("a", files.at("a.bmp"), ())}
    )
    after_hashing(monkeypatch, lambda: unpacked("a.bmp", 2))
    with pytest.raises(InputError, match=CHANGED):
        in_a_flow(lambda run: dag.run_steps(run, [step]), store="store")
    assert not Store.open("store").groups("train-pixels")


def test_the_same_bytes_under_another_inode_are_unchanged():
    unpacked("a.bmp", 1)
    file = files.at("a.bmp")
    hashed = HashedFile(file, file.fingerprint(), content_key(file))
    Path(shutil.copy("a.bmp", "copy")).replace("a.bmp")
    hashed.check_unchanged()
    unpacked("a.bmp", 2)
    with pytest.raises(InputError, match=CHANGED):
        hashed.check_unchanged()


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_zip_members_of_one_name_a_pipe_and_a_note():
    with zipfile.ZipFile("photos.zip", "w") as archive:
        for number in (1, 2):
            archive.write(parts.write_photo(Path("photos/a.png"), number), "a.png")
    os.mkfifo("photos/cam.jpg")
    Path("photos/letter.txt").touch()
    outcome = numbered(["photos.zip", "photos"])
    assert texts("out.jsonl") == ["1", "2", "2", None]
    assert outcome.failures == {"photos/cam.jpg": "it is a pipe or a device, not a file"}
    assert (outcome.passed_over, outcome.notes) == ({".txt": 1}, ["Passed over 1 file: 1 .txt"])


def test_an_own_part_is_reused_only_if_a_version_vouches_for_it():
    parts.write_photos(Path("photos"), [1])
    settings = Path("settings").absolute()

    class Own(parts.NumberReader):
        version = None

        def read(self, image, words):
            return super().read(image, words) * int(settings.read_text())

    for copies in (1, 2):
        settings.write_text(str(copies))
        outcome = numbered(reader=Own())
        assert sum(len(line["words"]) for line in records("out.jsonl")[0]["lines"]) == copies
    assert outcome.notes == ["Own has no `version` attribute, so its results are never reused"]
    computed = []
    for version in (1, 1, 2):
        Own.version = version
        computed.append(numbered(reader=Own()).computed)
    assert computed == [1, 0, 1]


def test_a_scripts_own_class_has_one_key_in_every_process():
    Path("script.py").write_text(SCRIPT)
    first, again, *others = (
        run(sys.executable, "script.py", *arguments)["key"]
        for arguments in ((1, 0.5), (1, 0.5), (2, 0.5), (1, 0.6))
    )
    assert first == again and first not in others
