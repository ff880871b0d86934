"""How `store-0.1.0.tar.xz` was made. It must be run with release 0.1.0 on the path, and never again.

The archive holds the store, its rendered inputs, and the files that the release wrote from it.
"""

import json
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import av
from PIL import Image, ImageDraw

from textspot.flows import batch, evaluate, train
from textspot.flows.services import services
from textspot.storage.keys import key_of
from textspot.typeface import dejavu

THESIS = {"detector": "phase", "reader": "bof", "correct": False, "store": "store"}
# Together they take megabytes. `prune` would drop them just so.
LARGE_STEPS = ("descriptors", "histograms", "projection", "reader", "vocabulary")


def sign(text, size=(128, 48)):
    image = Image.new("L", size, 240)
    pen = ImageDraw.Draw(image)
    pen.text((10, 8), text, 20, dejavu(26))
    return image.convert("RGB"), pen.textbbox((10, 8), text, dejavu(26))


def render_inputs():
    Path("photos").mkdir()
    for word in ("GARDEN", "MARKET"):
        image, box = sign(word)
        image.save(f"photos/{word}.png")
        Path(f"photos/gt_{word}.txt").write_text("{}, {}, {}, {}, {}\n".format(*box, word))
    Path("broken.png").write_bytes(Path("photos/GARDEN.png").read_bytes()[:200])
    with av.open("clip.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=128, height=48, bit_rate=400_000)
        for frame in [*(av.VideoFrame.from_image(sign("STATION")[0]) for _ in range(15)), None]:
            file.mux(stream.encode(frame))
    for number, char in enumerate("012", 1):
        Path(f"characters/Sample{number:03}").mkdir(parents=True)
        sign(char, (36, 48))[0].save(f"characters/Sample{number:03}/1.png")


def run_flows():
    with services(workers=1):
        inputs = ["photos", "broken.png", "clip.mp4"]
        batch(inputs, "results.jsonl", keep="phase,regions,descriptors", **THESIS)
        scores = evaluate("photos", **THESIS).scores
        Path("scores.json").write_text(json.dumps(scores))
        train("characters", out="model", detector="none", reader="bof", scenes=0, quick=True, store="store")
    for path in ("model", "characters", *(f"store/train-{stage}" for stage in LARGE_STEPS)):
        shutil.rmtree(path)


def hide_the_machine():
    for path in Path("store/journal").glob("*/*.json"):
        note = json.loads(path.read_text())
        if "location" in note:
            path.unlink()
            note["location"] = f"/{Path(note['location']).name}"
            path = path.with_stem(key_of(note["location"]))
        else:
            note["machine"] = "host"
        path.write_text(json.dumps(note))


if __name__ == "__main__":
    archive = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        render_inputs()
        run_flows()
        hide_the_machine()
        with tarfile.open(archive, "w:xz") as tar:
            for path in sorted(Path().iterdir()):
                tar.add(path, filter=lambda entry: entry.replace(uname="", gname="", deep=False))
