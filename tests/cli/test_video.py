import json
import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw

from textspot.cli import main
from textspot.io.typeface import dejavu


@pytest.fixture
def clip(tmp_path):
    """Two captions and then a plate, for a second each, over stripes that move."""
    import av

    with av.open(tmp_path / "clip.mp4", "w") as container:
        stream = container.add_stream("h264", 10, width=480, height=270)
        for index in range(30):
            stripes = 110 + 40 * np.sin((np.arange(480) + 9 * index) / 70)
            image = Image.fromarray(np.tile(stripes.astype(np.uint8), (270, 1))).convert("RGB")
            pen, text = ImageDraw.Draw(image), ["Fish & chips", "Good evening", "AB12 CDE"][index // 10]
            if index >= 20:
                pen.rectangle((135, 176, 345, 224), "white")
            pen.text((240, 200), text, "white" if index < 20 else "black", dejavu(36, "Sans-Bold"), "mm")
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode(None))
    return str(tmp_path / "clip.mp4")


@pytest.mark.needs("av")
def test_captions_become_subtitles_and_an_annotated_video(clip, tmp_path):
    assert main(["video", clip, "--out", str(tmp_path / "a.vtt"), "--draw", str(tmp_path / "drawn.mkv")]) == 0
    assert (tmp_path / "a.vtt").read_text().split("\n\n")[:3] == [
        "WEBVTT",
        "00:00:00.000 --> 00:00:00.950\nFish &amp; chips",
        "00:00:00.950 --> 00:00:01.950\nGood evening",
    ]
    assert (tmp_path / "drawn.mkv").stat().st_size > 1000


@pytest.mark.needs("av")
def test_plates_leave_the_captions_out(clip, capsys):
    assert main(["video", clip, "--plates"]) == 0
    (track,) = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(track) == ["source", "text", "start", "end", "score", "polygon"]
    assert (track["source"], track["text"], track["start"], track["end"]) == (clip, "AB12CDE", 1.95, 3)


def test_without_the_extra_it_says_what_to_install(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "av", None)
    assert main(["video", "a.mp4"]) == 2
    assert "pip install '.[video]'" in capsys.readouterr().err
