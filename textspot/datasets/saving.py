"""Labelled images, written as a data set that `open_dataset` reads."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from textspot.datasets.labels import Label
from textspot.io.files import Location
from textspot.scene import Record, as_polygon


def save_dataset(
    folder: Location, scenes: Iterable[tuple[np.ndarray, Sequence[Label], np.ndarray | None]]
) -> None:
    """Write each image, its labels and its mask (or None) as `N.png`, `labels.jsonl` and `masks/N.png`."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "labels.jsonl").open("w", encoding="utf-8") as records:
        for number, (image, labels, mask) in enumerate(scenes):
            name = f"{number:06}.png"
            Image.fromarray(image).save(folder / name, compress_level=1)
            if mask is not None:
                (folder / "masks").mkdir(exist_ok=True)
                Image.fromarray(mask != 0).save(folder / "masks" / name)
            print(json.dumps({"source": name, "lines": [_record(label) for label in labels]}), file=records)


def _record(label: Label) -> Record:
    chars = [char.to_record() for char in label.chars]
    return {"text": label.text, "polygon": as_polygon(label.polygon), "ignore": label.ignore, "chars": chars}
