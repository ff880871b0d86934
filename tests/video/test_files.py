import json
import subprocess
from fractions import Fraction
from itertools import chain

import numpy as np
import pytest

from textspot import InputError, Line, Word, export, geometry, video
from textspot.base import ImageReader
from textspot.io import files
from textspot.video.annotate import annotate
from textspot.video.frames import frames

pytestmark = pytest.mark.needs("av")
NAMES = ["", "alpha", "bravo", "charlie", "delta"]


class ShadeReader(ImageReader):
    """Stands in for a model: the shade of the top left corner says which caption is there."""

    calls = 0

    def identity(self):
        return ()

    def read_lines(self, rgb, *, cropped=False):
        self.calls += 1
        name, box = NAMES[round(rgb[4, 4, 0] / 50)], geometry.upright_box(0, 0, *rgb.shape[1::-1])
        return (Line(text=name, polygon=box, words=(Word(text=name, polygon=box),)),) if name else ()


def write(path, shots, *, rotation=0, stretch=1, options=None, noise=0):
    """`shots` are each frame's time and caption."""
    import av

    rng, (width, height) = np.random.default_rng(0), (32, 64) if rotation % 180 else (64, 32)
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(
            "h264", 10, width=width, height=height, options={"g": "35", "preset": "veryfast"}
        )
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.codec_context.sample_aspect_ratio = Fraction(stretch)
        if rotation:
            stream.set_display_rotation(rotation)
        for time, caption in shots:
            rgb = rng.integers(0, noise + 1, (32, 64, 3), np.uint8)
            rgb[:16, :16] = 50 * caption
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(rgb, -rotation // 90)))
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def steady(seconds):
    """A new caption every seven seconds."""
    return [(index / 10, 1 + index // 70 % 4) for index in range(10 * seconds)]


def in_segments(path):
    file, reader = files.at(path), ShadeReader()
    parts = [json.loads(json.dumps(list(video.samples(reader, file, each)))) for each in video.plan(file, 10)]
    return len(parts), list(video.join("v", chain(*parts)))


def in_one_pass(path, threads=1):
    return list(video.join("v", video.samples(ShadeReader(), files.at(path), threads=threads)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".flv"])
def test_segments_join_into_the_tracks_of_one_pass(tmp_path, suffix):
    path = write(tmp_path / f"v{suffix}", steady(35))
    tracks = in_one_pass(path)
    assert [track["text"] for track in tracks] == [*NAMES[1:], "alpha"]
    assert [track["start"] for track in tracks] == pytest.approx([0, 7, 14, 21, 28], abs=0.11)
    assert tracks[-1]["end"] == pytest.approx(35, abs=0.01)
    count, joined = in_segments(path)
    assert count >= 3 and joined == tracks == in_one_pass(path, threads=2)


def test_recordings_joined_end_to_end_are_read_through(tmp_path):
    path = write(tmp_path / "v.ts", steady(21))
    path.write_bytes(path.read_bytes() * 2)
    starts = [track["start"] for track in in_segments(path)[1] if "error" not in track]
    assert starts == pytest.approx([0, 7, 14, 21, 28, 35], abs=0.11)


def test_frames_that_did_not_change_are_not_read(tmp_path):
    reader = ShadeReader()
    assert len(list(video.read(write(tmp_path / "v.mp4", steady(9)), reader))) == reader.calls == 2


def test_a_variable_frame_rate_gives_true_times(tmp_path):
    path = write(tmp_path / "v.mkv", [(0, 1), (0.02, 1), (3.33, 0), (3.35, 2), (24.5, 3), (27, 0)])
    tracks = in_one_pass(path)
    times = [time for track in tracks for time in (track["start"], track["end"])]
    assert [track["text"] for track in tracks] == ["alpha", "bravo", "charlie"]
    assert times == pytest.approx([0, 3.33, 3.35, 24.5, 24.5, 27], abs=0.02)
    assert in_segments(path)[1] == tracks


def test_a_few_frames_over_a_month_are_one_segment(tmp_path):
    days = [(day * 86_400, caption) for day, caption in [(0, 1), (10, 2), (20, 3), (30, 0)]]
    path = write(tmp_path / "v.mkv", days)
    count, tracks = in_segments(path)
    assert count == 1 and [track["text"] for track in tracks] == NAMES[1:4]


def test_a_long_pause_gets_no_segments(tmp_path):
    path = write(tmp_path / "v.mkv", [*steady(20), *((time + 86_400, 4) for time, _ in steady(20))])
    assert [segment.start for segment in video.plan(files.at(path), 10)] == [0, 10, 86_400, 86_410]
    assert in_segments(path)[1] == in_one_pass(path)


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotation_is_honoured(tmp_path, rotation):
    (track,) = video.read(write(tmp_path / "v.mp4", steady(1), rotation=rotation), ShadeReader())
    assert (track.text, track.polygon[2]) == ("alpha", (64, 32))


def test_wide_pixels_are_stretched_as_a_player_does(tmp_path):
    (track,) = video.read(write(tmp_path / "v.mp4", steady(1), stretch=2), ShadeReader())
    assert track.polygon[2] == (128, 32)


@pytest.mark.parametrize(("name", "options"), [("v.mp4", {"movflags": "faststart"}), ("v.mkv", None)])
def test_a_video_cut_short_gives_its_start_and_an_error(tmp_path, name, options):
    path = write(tmp_path / name, steady(35), options=options, noise=40)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    found = []
    with pytest.raises(InputError, match=r"cut short: it ends after 1\d\.\d s of 35"):
        found.extend(track.text for track in video.read(path, ShadeReader()))
    assert found == ["alpha", "bravo", "charlie"]
    assert in_segments(path)[1] == in_one_pass(path)


def test_metadata_need_not_be_utf_8(tmp_path):
    path = write(tmp_path / "v.mp4", steady(1))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"L\xe9\xffv"))
    assert [track.text for track in video.read(path, ShadeReader())] == ["alpha"]


@pytest.mark.parametrize("name", ["v.ts", "v.m2ts"])
def test_a_transport_stream_cut_inside_a_packet_is_an_error(tmp_path, name):
    path = write(tmp_path / name, steady(10))
    assert [track.text for track in video.read(path, ShadeReader())] == ["alpha", "bravo"]
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(InputError, match="cut short"):
        list(video.read(path, ShadeReader()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"words", "not a video"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "not a video"),
    ],
)
def test_what_is_no_video_gives_one_error(tmp_path, content, cause):
    write(tmp_path / "other.mp4", steady(1))
    (tmp_path / "v.mp4").write_bytes(content)
    _, (record,) = in_segments(tmp_path / "v.mp4")
    assert cause in record["error"]


def test_the_annotated_video_keeps_the_times_and_shows_the_text(tmp_path):
    file = files.at(write(tmp_path / "v.mkv", [(0, 1), (0.3, 1), (1.7, 0), (2, 0)]))
    annotate(file, video.samples(ShadeReader(), file), tmp_path / "drawn.mp4")
    drawn = list(frames(files.at(tmp_path / "drawn.mp4")))
    assert [frame.start for frame in drawn] == [0, 0.3, 1.7, 2]
    assert [frame.rgb().max() > 150 for frame in drawn] == [True, True, False, False]


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffmpeg_reads_the_subtitles_back(tmp_path, format):
    texts = [
        "a < b & c --> d",
        "<b>bold</b> &amp;",
        "1 <2",
        "x <y> z",
        "a<b",
        "<> < i > <<u> </font> <3 you>",
        "x < y --> z",
        "12",
        "00:00:01,000 --> 00:00:02,000",
        "café",
    ]
    records = [
        {"source": "v", "text": text, "start": 3600 + n, "end": 3600.5 + n} for n, text in enumerate(texts)
    ]
    export.save(records, tmp_path / f"v.{format}")
    command = ["ffmpeg", "-v", "error", "-i", tmp_path / f"v.{format}", "-f", "ass", "-"]
    output = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout
    cues = [row.split(",", 9) for row in output.splitlines() if row.startswith("Dialogue")]
    assert [cue[9] for cue in cues] == texts
    assert cues[0][1:3] == ["1:00:00.00", "1:00:00.50"]


@pytest.mark.parametrize("answers", [0, 8])
def test_a_bucket_that_stops_answering_is_not_blamed_on_the_video(tmp_path, monkeypatch, answers):
    from textspot.tasks.video import CUTTING, SAMPLING
    from textspot.tasks.worker.retries import is_transient

    options = {"movflags": "faststart"}
    content = write(tmp_path / "v.mp4", steady(60), options=options, noise=200).read_bytes()
    file, left = files.RemoteFile("s3://bucket/v.mp4", f"{len(content)}:1"), iter(range(answers))

    class Bucket:
        def get(self, key, start, length):
            if next(left, None) is None:
                raise ConnectionError("no answer")
            return content[start : start + length]

    monkeypatch.setattr("textspot.io.buckets.bucket_and_key", lambda url: (Bucket(), ""))
    monkeypatch.setattr("textspot.io.files._RANGE_BYTES", 4096)
    seen = []
    for method in (SAMPLING, CUTTING):
        with pytest.raises(InputError) as caught:
            seen.extend(method.function(ShadeReader(), file))
        assert is_transient(caught.value)
    assert bool(seen) == bool(answers)
