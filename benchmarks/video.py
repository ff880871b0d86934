"""Captions over moving photos at 720p and 25 frames a second: accuracy, speed and memory.

python -m benchmarks.video FOLDER

The video is rendered into FOLDER once.
"""

import argparse
import json
import os
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from spellchecker import SpellChecker

from benchmarks.processes import python, textspot
from textspot import pixels
from textspot.datasets.synthetic.fonts import find_fonts

WIDTH, HEIGHT, RATE = 1280, 720, 25
CAPTIONS = 50
FAMILIES = ("DejaVu Sans", "DejaVu Serif", "Liberation Sans", "Open Sans", "Roboto", "Lato")
_PROGRAM = """
import json, sys
from textspot import video
for track in video.read(sys.argv[1], threads=2):
    print(json.dumps(track.to_record()))
"""


def script(rng):
    """One to five words, for 1 to 3.5 s; half of the captions follow the last with no pause."""
    words = [word for word, _ in SpellChecker().word_frequency.dictionary.most_common(3000) if word.isalpha()]
    captions, frame = [], 10
    for _ in range(CAPTIONS):
        chosen = [*rng.choice(words, rng.integers(1, 6)), *[str(rng.integers(2100))] * (rng.random() < 0.2)]
        text, end = " ".join(chosen), frame + int(rng.integers(RATE, 3.5 * RATE))
        text = rng.choice([text.capitalize(), text.upper(), text.title()])
        captions.append({"text": str(text), "start": frame / RATE, "end": end / RATE})
        frame = end + int(rng.integers(3, 20) * rng.integers(2))
    return captions


def lettering(rng, text, fonts):
    """White or yellow, with an outline, a shadow or a box, at the top or the bottom."""
    font = ImageFont.truetype(rng.choice(fonts), int(rng.integers(26, 56)))
    font = font.font_variant(size=int(font.size * min(1, 0.9 * WIDTH / font.getlength(text))))
    layer = Image.new("RGBA", (WIDTH, 100))
    pen, style = ImageDraw.Draw(layer), rng.integers(3)
    if style == 1:
        pen.text((WIDTH / 2 + 2, 52), text, "black", font, "mm", stroke_width=1)
    if style == 2:
        pen.rectangle(pen.textbbox((WIDTH / 2, 50), text, font, "mm", stroke_width=10), (0, 0, 0, 170))
    colour = rng.choice(["white", "white", "yellow"])
    pen.text((WIDTH / 2, 50), text, colour, font, "mm", stroke_width=2 * int(style == 0), stroke_fill="black")
    return rng.choice([20, 600, 600]), layer


def render(path, captions, rng):
    photos = sorted(Path(os.environ["TEXTSPOT_DATA"], "no-text").glob("*.jpg"))
    fonts = [
        font.path
        for font in find_fonts()
        if font.family in FAMILIES and font.style in ("Regular", "Book", "Bold")
    ]
    layers = [lettering(rng, caption["text"], fonts) for caption in captions]
    with av.open(path, "w") as container:
        stream = container.add_stream(
            "h264", RATE, width=WIDTH, height=HEIGHT, options={"preset": "veryfast"}
        )
        for index in range(round(captions[-1]["end"] * RATE) + 10):
            if (step := index % 130) == 0:
                photo, (dx, dy) = pixels.load(rng.choice(photos)), rng.uniform(-2, 2, 2)
            zoom = WIDTH / photo.shape[1] * (1 + step / 600)
            motion = np.array([[zoom, 0, dx * step], [0, zoom, dy * step]])
            rgb = cv2.warpAffine(photo, motion, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
            for caption, (top, layer) in zip(captions, layers, strict=True):
                if caption["start"] <= index / RATE < caption["end"]:
                    band = Image.fromarray(rgb[top : top + layer.height])
                    band.paste(layer, mask=layer)
                    rgb[top : top + layer.height] = band
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode(None))


def first_tenth(path, shorter):
    with av.open(path) as source, av.open(shorter, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(), source.streams.video[0].frames // 10):
            packet.stream = stream
            target.mux(packet)


def judge(captions, tracks):
    """A caption is right if it has one track, which has its exact text and both times within 0.3 s."""
    right, used = 0, 0
    for caption in captions:
        own = [
            track
            for track in tracks
            if caption["start"] <= (track["start"] + track["end"]) / 2 < caption["end"]
        ]
        own = [
            track
            for track in own
            if set(track["text"].lower().split()) & set(caption["text"].lower().split())
        ]
        used += len(own)
        is_timely = all(abs(track[edge] - caption[edge]) <= 0.3 for track in own for edge in ("start", "end"))
        if [track["text"] for track in own] == [caption["text"]] and is_timely:
            right += 1
        else:
            print(
                "missed", *caption.values(), [(track["text"], track["start"], track["end"]) for track in own]
            )
    print(f"{right} of {len(captions)} captions are right; {len(tracks) - used} other tracks")


def records(lines):
    return [json.loads(line) for line in lines.splitlines()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    rng, folder = np.random.default_rng(arguments.seed), arguments.folder
    captions, path = script(rng), folder / f"captions-{arguments.seed}.mp4"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        render(path, captions, rng)

    cost = textspot("video", path)
    tracks = records(cost.output)
    judge(captions, tracks)
    print(f"{captions[-1]['end'] + 10 / RATE:.0f} s of video: {cost}")
    cost = python("-c", _PROGRAM, path)
    print(f"from Python: {cost}; the same records: {records(cost.output) == tracks}")
    cost = textspot("batch", path, "--out", folder / "batch.jsonl", "--store", folder / "store")
    print(
        f"batch: {cost}; the same records: {records((folder / 'batch.jsonl').read_text('utf-8')) == tracks}"
    )
    first_tenth(path, folder / "tenth.mp4")
    print("its first tenth:", textspot("video", folder / "tenth.mp4"))
    cost = textspot("video", Path(os.environ["TEXTSPOT_DATA"], "video/dashcam.mp4"))
    print(f"the dashcam clip: {cost};", [track["text"] for track in records(cost.output) if track["text"]])


if __name__ == "__main__":
    main()
