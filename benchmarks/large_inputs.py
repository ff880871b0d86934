"""Time, memory and words found for a 48-megapixel photo and a long receipt; memory over many photos.

python -m benchmarks.large_inputs [--many] [options of `textspot read`]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.processes import textspot
from textspot.io.typeface import dejavu

DATA = Path(os.environ["TEXTSPOT_DATA"])


def huge(path):
    image = Image.open(min((DATA / "no-text").glob("*.jpg"))).convert("RGB").resize((8000, 6000))
    pen = ImageDraw.Draw(image)
    signs = [("HOTEL", 1500, 800, 400), ("Parking", 300, 900, 2800), ("Entrance", 90, 5000, 3500)]
    signs += [("Deliveries", 45, 1200, 4800), ("Reception", 28, 6500, 5400)]
    for text, size, *place in signs:
        pen.rectangle(pen.textbbox(place, text, dejavu(size), stroke_width=size // 3), "white")
        pen.text(place, text, "black", dejavu(size))
    image.save(path, quality=90)
    return [text for text, *_ in signs]


def receipt(path):
    image = Image.new("L", (200, 12_000), 255)
    rows = [f"{('Bread', 'Milk', 'Apples', 'Coffee')[row % 4]} {row + 100}" for row in range(300)]
    for row, text in enumerate(rows):
        ImageDraw.Draw(image).text((12, 40 * row + 8), text, 0, dejavu(22))
    image.save(path)
    return rows


def mixed_sizes(folder, count):
    """Every 200 photos span the same range of sizes, and no size comes twice."""
    photos = [Image.open(path) for path in sorted((DATA / "icdar2013/train").glob("*.jpg"))[:20]]
    photos = [photo.convert("RGB").resize((640, 480)) for photo in photos]
    rng = np.random.default_rng(0)
    for index in range(count):
        size = rng.integers(100, 900, 2) if index % 50 else 1500 + rng.integers(100, size=2)
        photos[index % 20].resize(size.tolist(), Image.Resampling.BILINEAR).save(folder / f"{index:04}.jpg")
    return sorted(folder.glob("????.jpg"))


def main():
    options = ["--threads", "1", *(argument for argument in sys.argv[1:] if argument != "--many")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for draw, path in ((huge, folder / "48-megapixels.jpg"), (receipt, folder / "receipt.png")):
            lines = draw(path)
            cost = textspot("read", path, *options)
            missed = [line for line in lines if line not in cost.output.splitlines()]
            print(
                f"{path.name}: {len(lines) - len(missed)} of {len(lines)} lines; {cost}",
                *missed[:3],
                sep="; ",
            )
        if "--many" in sys.argv:
            paths = mixed_sizes(folder, 2000)
            for count in (200, 2000):
                print(f"{count} photos:", textspot("read", *paths[:count], *options))


if __name__ == "__main__":
    main()
