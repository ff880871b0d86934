"""The stroke width transform: its error on drawn bars, its polarity, and its time beside OpenCV's.

    python -m benchmarks.stroke_width $TEXTSPOT_DATA [--opencv PYTHON]

OpenCV's is in opencv-contrib-python-headless, which cannot share an environment with textspot's OpenCV.
PYTHON is the interpreter of one that has it.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from textspot import pixels
from textspot.datasets import open_dataset
from textspot.datasets.synthetic import Assets
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.datasets.synthetic.scenes import RenderedScene, SceneStyle, render_scene
from textspot.detect.swt import stroke_width, stroke_widths, text_polarity
from textspot.detect.swt.polarity import STRICT, block_polarity

SCENES = 150
PEER = """
import sys, time, cv2, numpy as np
cv2.setNumThreads(1)
for photo in np.load(sys.argv[1]):
    started = time.process_time()
    cv2.text.detectTextSWT(photo, True)
    print(time.process_time() - started)
"""


def bars() -> None:
    y, x = np.mgrid[:200, :200] - 99.7
    errors = []
    for degrees in range(0, 180, 3):
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        along, across = np.abs(x * cos + y * sin), np.abs(y * cos - x * sin)
        for width in (2, 3, 5, 8, 13, 21, 34, 50):
            cover = np.clip(width / 2 - across + 0.5, 0, 1) * (along < 85)
            for ink in cover, cover > 0.5:
                widths = stroke_width((230 - 200 * ink).astype(np.uint8))
                errors.append(np.abs(widths[(across < width / 2 - 0.5) & (along < 55)] - width))
    worst, within = max(map(np.median, errors)), np.mean(np.concatenate(errors) <= 1)
    print(f"{len(errors)} bars: worst median error {worst:.2f} px; {within:.1%} of pixels within 1 px")


def polarity(backgrounds: list[np.ndarray]) -> None:
    methods = {
        "votes": text_polarity,
        "blocks": lambda image: block_polarity(*stroke_widths(image, parameters=STRICT)),
    }
    assets = Assets(find_fonts(), backgrounds)
    for name, effects in ("plain", 0.0), ("15% outlined or shadowed", 0.15):
        rng, style = np.random.default_rng(77), SceneStyle(effects=effects)
        scenes = [render_scene(rng, assets, style=style) for _ in range(SCENES)]
        for method, decide in methods.items():
            right = [verdict for scene in scenes for verdict in _verdicts(scene, decide(scene.image))]
            print(f"polarity by {method}, {name}: {np.mean(right):.1%} of {len(right)} words")


def _verdicts(scene: RenderedScene, is_dark: np.ndarray) -> list[bool]:
    """A word is dark if its ink is darker than the rest of its box."""
    grey = cv2.cvtColor(scene.image, cv2.COLOR_RGB2GRAY)
    word_of = np.array([0] + [n for n, label in enumerate(scene.labels, 1) for _ in label.chars])[
        scene.char_map
    ]
    verdicts = []
    for number, label in enumerate(scene.labels, 1):
        box = cv2.fillConvexPoly(np.zeros_like(grey), np.array(label.polygon, np.int32), 1) > 0
        ink, background = word_of == number, box & (word_of == 0)
        if ink.any() and background.any():
            verdicts.append((is_dark[ink].mean() > 0.5) == (grey[ink].mean() < grey[background].mean()))
    return verdicts


def speed(photos: list[np.ndarray], opencv: str | None) -> None:
    for name, transform in ("one polarity", stroke_width), ("both polarities", stroke_widths):
        _print_times(name, [_seconds(transform, photo) for photo in [photos[0], *photos]][1:])
    if opencv:
        with tempfile.TemporaryDirectory() as folder:
            np.save(f"{folder}/photos.npy", photos)
            output = subprocess.check_output([opencv, "-c", PEER, f"{folder}/photos.npy"])
        _print_times("OpenCV's detectTextSWT, one polarity", list(map(float, output.split())))


def _seconds(transform: Callable[[np.ndarray], object], photo: np.ndarray) -> float:
    started = time.process_time()
    transform(photo)
    return time.process_time() - started


def _print_times(name: str, seconds: list[float]) -> None:
    print(f"{name}: median {1000 * np.median(seconds):.0f} ms, slowest {1000 * max(seconds):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--opencv", metavar="PYTHON")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)

    def photos(name: str) -> list[np.ndarray]:
        dataset = open_dataset(arguments.data / name, only=arguments.data / "held-out/validation.txt")
        return [pixels.load(sample.file.read()) for sample in dataset.samples]

    bars()
    polarity(photos("no-text"))
    resized = [
        cv2.resize(photo, (1024, 768), interpolation=cv2.INTER_AREA) for photo in photos("icdar2013/train")
    ]
    speed(resized, arguments.opencv)


if __name__ == "__main__":
    main()
