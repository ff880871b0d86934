"""Whether small text is found wherever it lies: print on pages and screens, and photos inside a large photo.

python -m benchmarks.small_text DATA [--effort NAME] [--sizes 11,14] [--model DIR] [--fonts DIR] [--show]
"""

import argparse
import random
import textwrap
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

import textspot
from benchmarks.drawings import table_of
from benchmarks.hard_kinds import fonts_for
from textspot import metrics
from textspot.datasets import open_dataset
from textspot.datasets.labels import Label
from textspot.threads import limit_threads

SHEETS = ((1366, 768), (1920, 1080), (1654, 2339), (2480, 3508), (4000, 3000))
PROSE = (
    "The harbour office opens at seven, when the first boats come back with the tide. Each catch is "
    "weighed on the quay and written into a ledger that nobody has yet managed to replace. Buyers from "
    "inland towns wait beside their vans, drinking coffee and comparing prices. By noon the market has "
    "been hosed down, and only gulls remain."
)


def pieces(rng, font_path, size):
    """A paragraph, a table and some lone words, each as a picture with its text."""
    words = PROSE.split()
    start = rng.randrange(len(words) - 36)
    texts = [textwrap.fill(" ".join(words[start : start + 36]), rng.randint(30, 70))]
    texts += [word.strip(".,") for word in rng.sample([word for word in words if len(word) > 2], 6)]
    yield "tables", *table_of(rng, font_path, 0, rng.choice([9, 99, 999]), size)
    for text in texts:
        style = {"font": ImageFont.truetype(font_path, size), "spacing": size // 3}
        box = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((size, size), text, **style)
        image = Image.new("RGB", (round(box[2]) + size, round(box[3]) + size), "white")
        ImageDraw.Draw(image).text((size, size), text, "black", **style)
        yield "paragraphs" if " " in text else "lone words", image, text


def read_sheet(spotter, rng, font_path, size, sheet, show):
    """For each piece: its kind, its words that were read right, and all its words."""
    page, placed = Image.new("RGB", sheet, "white"), []
    for kind, image, text in pieces(rng, font_path, size):
        for _ in range(100):
            corner = np.array(
                [rng.randint(0, max(side - own, 0)) for side, own in zip(sheet, image.size, strict=True)]
            )
            box = np.array([corner, corner + image.size])
            if (box[1] <= sheet).all() and not any(
                (box[0] < o[1]).all() and (box[1] > o[0]).all() for *_, o in placed
            ):
                page.paste(image, corner.tolist())
                placed.append((kind, text, box))
                break
    words = [(word.text, np.mean(word.polygon, 0)) for word in spotter.read(page).words]
    for kind, text, (low, high) in placed:
        wanted = Counter(word.strip(".,") for word in text.split())
        given = Counter(
            word.strip(".,") for word, centre in words if (low < centre).all() and (centre < high).all()
        )
        if show and wanted - given:
            print(size, sheet, font_path.stem, *(wanted - given), "->", *(given - wanted))
        yield kind, (wanted & given).total(), wanted.total()


def pasted(spotter, data, rng):
    """`read` F of the validation photos, alone and at their own size inside a photo of 12 megapixels."""
    held_out = data / "held-out/validation.txt"
    backgrounds, alone, inside = open_dataset(data / "no-text", only=held_out).samples, [], []
    for sample in open_dataset(data / "icdar2013/train", only=held_out).samples:
        photo, large = sample.pixels(), cv2.resize(rng.choice(backgrounds).pixels(), (4000, 3000))
        height, width = photo.shape[:2]
        if width <= 4000 and height <= 3000:
            x, y = rng.randint(0, 4000 - width), rng.randint(0, 3000 - height)
            large[y : y + height, x : x + width] = photo
            moved = [
                Label(tuple((a + x, b + y) for a, b in each.polygon), each.text, each.ignore)
                for each in sample.labels
            ]
            alone.append((sample.labels, spotter.read(photo)))
            inside.append((moved, spotter.read(large)))
    return [100 * metrics.score("read", pairs).hmean for pairs in (alone, inside)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--sizes", default="11,12,14,19,28")
    parser.add_argument("--model")
    parser.add_argument("--fonts", default="/usr/share/fonts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20, help="sheets at each font size")
    parser.add_argument("--photos", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--show", action="store_true", help="print each mistake")
    options = parser.parse_args()
    limit_threads(1)
    spotter, rng = textspot.Spotter(model=options.model, effort=options.effort), random.Random(options.seed)
    fonts = fonts_for("text", options.fonts)
    print(
        "| font size | paragraphs | tables | lone words | all words | ms a sheet |\n|--:|--:|--:|--:|--:|--:|"
    )
    for size in map(int, options.sizes.split(",")):
        right, wanted, started = Counter(), Counter(), time.process_time()
        for number in range(options.count):
            sheet = SHEETS[number % len(SHEETS)]
            for kind, found, count in read_sheet(spotter, rng, rng.choice(fonts), size, sheet, options.show):
                right.update({kind: found, "all": found})
                wanted.update({kind: count, "all": count})
        shares = (
            f"{100 * right[kind] / wanted[kind]:.1f}"
            for kind in ("paragraphs", "tables", "lone words", "all")
        )
        print(
            "|",
            size,
            "|",
            " | ".join(shares),
            f"| {1000 * (time.process_time() - started) / options.count:.0f} |",
            flush=True,
        )
    if options.photos:
        print(
            "\n`read` F alone: {:.1f}; inside 12 megapixels: {:.1f}".format(
                *pasted(spotter, options.data, rng)
            )
        )


if __name__ == "__main__":
    main()
