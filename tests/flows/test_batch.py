import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas
import pytest
import xarray
from PIL import Image

from tests.flows import parts
from tests.flows.conftest import WORDS
from tests.flows.harness import records, texts, wait_until
from textspot import Spotter, UsageError
from textspot.cli import main
from textspot.flows import batch
from textspot.storage import compaction
from textspot.storage.records import read_records
from textspot.storage.store import Store

pytestmark = pytest.mark.usefixtures("cluster")

THESIS = {"detector": "phase", "reader": "bof"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def numbered(photos="photos", **options):
    own = parts.options(Path("log").absolute())
    return batch(photos, "out.jsonl", store="store", **own, **options)


def counts(outcome):
    return outcome.computed, outcome.reused, outcome.failed


def test_the_command_gives_the_records_of_read(signs, capfd):
    shutil.copytree(signs, "photos")
    pages = [Image.open(signs / f"{word}.png") for word in WORDS]
    pages[0].save("photos/pages.tif", save_all=True, append_images=pages[1:])
    Image.new("RGB", (80, 60), "white").save("photos/blank.png")
    Path("photos/cut.png").write_bytes(Path("photos/MARKET.png").read_bytes()[:400])
    assert main(["read", "photos", "--out", "read.jsonl"]) == 1
    capfd.readouterr()

    assert main(["batch", "photos", "--out", "batch.jsonl", "--store", "store", "--json"]) == 1
    printed = capfd.readouterr()
    assert Path("batch.jsonl").read_bytes() == Path("read.jsonl").read_bytes()
    assert [record.get("page") for record in records("batch.jsonl")][-3:] == [1, 2, 3]
    assert "textspot: photos/cut.png: " in printed.err
    outcome = json.loads(printed.out)
    assert (outcome["computed"], outcome["reused"], outcome["failed"]) == (5, 0, 1)


def test_kept_stages_change_no_record_and_serve_the_next_reader(signs):
    spotter = Spotter(**THESIS)
    expected = [spotter.read(path).to_record() for path in sorted(signs.iterdir())]
    batch(signs, "plain.jsonl", store="store", **THESIS)
    kept = batch(signs, "kept.jsonl", store="store", keep="phase,regions,descriptors", **THESIS)
    assert records("plain.jsonl") == records("kept.jsonl") == expected
    assert kept.stages["phase"].computed == 3
    for stage in ("phase", "regions", "descriptors"):
        groups = [xarray.open_zarr(path, consolidated=False) for path in Path("store", stage).glob("*/*/")]
        assert sum(group.sizes["input"] for group in groups) >= 3
        assert groups[0].attrs["detector"] == "phase"
    assert counts(batch(signs, "kept.jsonl", store="store", keep=["phase"], **THESIS)) == (0, 3, 0)

    changed = batch(signs, "changed.jsonl", store="store", correct=False, **THESIS)
    assert [counts(changed.stages[stage]) for stage in ("phase", "regions", "descriptors")] == [(0, 3, 0)] * 3
    spotter = Spotter(correct=False, **THESIS)
    assert records("changed.jsonl") == [spotter.read(path).to_record() for path in sorted(signs.iterdir())]

    for chunk in Path("store/phase").glob("*/*/phase_0/c/0"):
        chunk.unlink()
    repaired = batch(signs, "again.jsonl", store="store", lexicon=WORDS, **THESIS)
    assert repaired.stages["phase"].computed == 3
    assert texts("again.jsonl") == WORDS


def test_only_new_contents_are_computed():
    photos = parts.write_photos(Path("photos"), range(1000))
    assert counts(numbered()) == (1000, 0, 0)
    assert len(list(Path("store/results").glob("*/*/"))) < 50

    parts.write_photos(photos, range(1000, 1010))
    added = numbered()
    assert counts(added) == counts(added.stages["hashes"]) == (10, 1000, 0)

    parts.write_photo(photos / "00007.png", 2000)
    assert counts(numbered()) == (1, 1009, 0)

    (photos / "00000.png").rename(photos / "renamed.png")
    assert counts(numbered()) == (0, 1010, 0)
    assert texts("out.jsonl") == [str(2000 if n == 7 else n) for n in [*range(1, 1010), 0]]
    assert records("out.jsonl")[-1]["source"] == "photos/renamed.png"
    assert sorted(parts.logged("log")) == [*range(1010), 2000]


def test_equal_files_are_read_once():
    for name in "abc":
        parts.write_photo(Path(f"photos/{name}.png"), 5)
    assert counts(numbered()) == (3, 0, 0)
    assert [record["source"] for record in records("out.jsonl")] == [f"photos/{name}.png" for name in "abc"]
    assert parts.logged("log") == [5]


def test_inputs_that_crash_hang_or_raise_fail_alone_and_are_tried_again(prefect_api):
    photos = parts.write_photos(Path("photos"), range(12))
    parts.write_photo(photos / "00003 <b>|.png", parts.CRASHES)
    parts.write_photo(photos / "00005-hangs.png", parts.HANGS)
    parts.write_photo(photos / "00009-raises.png", parts.RAISES)
    outcome = numbered(timeout=2)
    assert counts(outcome) == (12, 0, 3)
    crash, hang, bug = outcome.failures.values()
    assert "crashed" in crash and "more than 2 s" in hang and "ZeroDivisionError" in bug
    assert [text for text in texts("out.jsonl") if text] == list(map(str, range(12)))
    assert sorted(number for number in parts.logged("log") if number <= 12) == list(range(12))
    assert parts.logged("log").count(parts.RAISES) == 1

    (artifact,) = prefect_api("/artifacts/filter", sort="CREATED_DESC", limit=1)
    assert "12 computed, 0 reused, 3 failed" in artifact["data"]
    assert "00003 &#60;b&#62;&#124;.png" in artifact["data"]
    query = {"flow_runs": {"id": {"any_": [artifact["flow_run_id"]]}}}
    wait_until(lambda: len(prefect_api("/task_runs/filter", **query)) >= 3)

    (photos / "00005-hangs.png").unlink()
    parts.write_photo(photos / "00003 <b>|.png", 99)
    assert counts(numbered(timeout=2)) == (1, 12, 1)
    assert parts.logged("log").count(parts.RAISES) == 2


@pytest.mark.parametrize(
    "array", ["results/*/*/records/c/0", "results/*/*/key/c/0/0", "hashes/*/*/key/c/0/0"]
)
def test_a_cut_or_missing_chunk_is_computed_again(array):
    parts.write_photos(Path("photos"), range(30))
    numbered()
    expected = Path("out.jsonl").read_bytes()
    for damage in (Path.unlink, lambda chunk: chunk.write_bytes(chunk.read_bytes()[:-9])):
        damage(min(Path("store").glob(array)))
        repaired = numbered().stages[array.partition("/")[0]]
        assert repaired.computed > 0
        assert Path("out.jsonl").read_bytes() == expected
    assert counts(numbered()) == (0, 30, 0)


def test_the_extension_chooses_the_table(signs):
    for name, read in (("out.parquet", pandas.read_parquet), ("out.csv", pandas.read_csv)):
        batch(signs, name, store="store")
        assert list(read(name)["text"]) == WORDS


def test_detections_alone_reach_an_icdar_zip(signs):
    batch(signs, "out.zip", store="store", reader="none")
    with zipfile.ZipFile("out.zip") as archive:
        assert [len(archive.read(name).splitlines()) for name in archive.namelist()] == [1, 1, 1]


def test_plates_never_take_the_kept_stages_of_other_close_ups(signs):
    batch(signs, "out.jsonl", store="store", plates=True, keep="phase", **THESIS)
    other = batch(signs, "out.jsonl", store="store", plates=True, pattern=["AAAAAA"], **THESIS)
    assert counts(other.stages["phase"]) == (3, 0, 0)


def test_importing_a_flow_turns_telemetry_off_before_prefect_loads():
    script = "import os, sys, textspot.flows; assert 'prefect' not in sys.modules; os.environ['DO_NOT_TRACK']"
    environment = {name: value for name, value in os.environ.items() if name != "DO_NOT_TRACK"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_plates_are_those_of_the_plates_command(signs):
    assert main(["plates", str(signs), "--out", "plates.jsonl", "--pattern", "AAAAAA"]) == 0
    batch(signs, "text.jsonl", store="store")
    assert counts(batch(signs, "batch.jsonl", store="store", plates=True, pattern=["AAAAAA"])) == (3, 0, 0)
    assert records("batch.jsonl") == records("plates.jsonl")


@pytest.mark.needs("av")
def test_a_video_resumes_by_segment_and_its_tracks_are_joined(signs):
    import av

    Path("inputs").mkdir()
    with av.open("inputs/film.mp4", "w") as container:
        stream = container.add_stream("mpeg4", rate=2, width=340, height=140, bit_rate=200_000)
        for word, seconds in zip(WORDS, (20, 50, 20), strict=True):
            for _ in range(2 * seconds):
                container.mux(stream.encode(av.VideoFrame.from_image(Image.open(signs / f"{word}.png"))))
        container.mux(stream.encode())
    assert main(["video", "inputs/film.mp4", "--out", "video.jsonl"]) == 0
    shutil.copy(signs / "GARDEN.png", "inputs/photo.png")
    Path("inputs/wrong.mp4").write_bytes(b"no video")

    outcome = batch("inputs", "batch.jsonl", store="store")
    *tracks, photo, wrong = records("batch.jsonl")
    assert tracks == records("video.jsonl")
    assert [track["text"] for track in tracks] == WORDS
    assert "lines" in photo and "not a video" in wrong["error"]
    assert counts(outcome) == (2, 0, 1)
    assert outcome.stages["samples"].computed == 3

    store = Store("store")
    group = store.groups("samples")[0]
    compaction.rewrite(store, [group.path], without={min(read_records(group))})
    assert batch("inputs", "batch.jsonl", store="store").stages["samples"].computed == 1
    assert records("batch.jsonl")[:3] == tracks


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"inputs": "nowhere"}, "nowhere: no such file"),
        ({"out": "out.xyz"}, "names no format"),
        ({"out": "out.srt"}, "srt cannot hold the text of"),
        ({"out": "file/out.jsonl"}, "cannot write there"),
        ({"keep": "../x"}, "--keep takes stages"),
        ({"detector": "other"}, "no detector 'other'"),
        ({"store": "file"}, "cannot use the store"),
        ({"workers": 2, "scheduler": "tcp://127.0.0.1:1"}, "cannot go with --scheduler"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(signs, options, message):
    Path("file").touch()
    with pytest.raises(UsageError, match=message):
        batch(**{"inputs": signs, "out": "out.jsonl", "store": "store", **options})
    assert {path.name for path in Path().glob("store/*/")} <= {"journal"}


def test_a_url_with_credentials_is_refused_without_showing_them(capfd):
    assert main(["batch", "s3://key:hunter2@bucket/photos", "--out", "out.jsonl"]) == 2
    assert "hunter2" not in capfd.readouterr().err


def test_the_demo_draws_what_it_read(capfd):
    assert main(["demo", "--store", "store"]) == 0
    assert str(Path("textspot-demo/overlays").resolve()) in capfd.readouterr().err
    assert len(list(Path("textspot-demo/overlays").glob("*.jpg"))) == 6
    assert sum(len(record["lines"]) for record in records("textspot-demo/results.jsonl")) >= 6
