"""Fine-tune the shipped reader on 200 crops of seven-segment digits on a display of its own.

python -m benchmarks.fine_tuning FOLDER
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

from benchmarks import processes
from textspot.models import SHIPPED

# Each segment's ends, in a cell one wide and two tall; then the segments that each digit lights.
SEGMENTS = [(0, 0, 1, 0), (1, 0, 1, 1), (1, 1, 1, 2), (0, 2, 1, 2), (0, 1, 0, 2), (0, 0, 0, 1), (0, 1, 1, 1)]
DIGITS = ["012345", "12", "01346", "01236", "1256", "02356", "023456", "012", "0123456", "012356"]
PALETTES = [((20, 10, 10), (40, 40, 255)), ((10, 20, 10), (90, 255, 90)), ((150, 175, 160), (30, 35, 30))]


def display(rng, text):
    background, lit = np.array(PALETTES[rng.integers(3)], float)
    unlit = background + (lit - background) * rng.uniform(0, 0.22)
    width, half, stroke, pitch = rng.uniform(20, 32), 30, int(rng.integers(4, 9)), rng.uniform(13, 22)
    slant, inset = rng.uniform(0, 0.2), rng.uniform(0.15, 0.25)
    image = np.full((84, round(len(text.replace(".", "")) * (width + pitch)) + 26, 3), background, np.uint8)
    left = 12.0
    for char in text:
        if char == ".":
            cv2.circle(image, (round(left - pitch / 2), 73), stroke // 2 + 1, lit.tolist(), -1, cv2.LINE_AA)
            continue
        for number, ends in enumerate(np.reshape(SEGMENTS, (7, 2, 2))):
            x, y = ((ends + inset * (ends[::-1] - ends)) * (width, half)).T
            start, end = np.stack([left + x + slant * (2 * half - y), 12 + y], 1).round().astype(int).tolist()
            colour = lit if str(number) in DIGITS[int(char)] else unlit
            cv2.line(image, start, end, colour.tolist(), stroke, cv2.LINE_AA)
        left += width + pitch
    seen = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 2)) + rng.normal(
        0, rng.uniform(1, 8), image.shape
    )
    return seen.clip(0, 255).astype(np.uint8)


def write_crops(folder, count, seed):
    rng = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "gt.txt").open("w") as labels:
        for number in range(count):
            text = f"{rng.uniform(0, 10 ** rng.integers(2, 5)):.{rng.integers(3)}f}"
            cv2.imwrite(str(folder / f"{number}.jpg"), display(rng, text))
            print(f'{number}.jpg, "{text}"', file=labels)


def errors(folder, model):
    results = folder.with_suffix(".jsonl")
    processes.textspot("read", folder, "--cropped", "--model", model, "--format", "jsonl", "--out", results)
    score = processes.textspot("score", folder, results, "--protocol", "word-accuracy-exact", "--json")
    return 100 * (1 - json.loads(score.output)["recall"])


if __name__ == "__main__":
    work = Path(sys.argv[1])
    write_crops(work / "train", 200, seed=0)
    write_crops(work / "test", 400, seed=1)
    choices = "--reader", "net", "--model", SHIPPED, "--out", work / "model", "--store", work / "store"
    print("training:", processes.textspot("train", work / "train", *choices))
    before, after = (errors(work / "test", model) for model in (SHIPPED, work / "model"))
    print(f"wrong: {before:.1f}% before, {after:.1f}% after")
