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
    """Write labelled images as a data set: `N.png`, `labels.jsonl` and `masks/N.png`.

    Parameters
    ----------
    folder : path
        Where to write.
    scenes : iterable of (ndarray, sequence of Label, ndarray or None)
        Each image, its labels and its mask.

    Examples
    --------
    >>> label = Label(((0, 0), (40, 0), (40, 10), (0, 10)), "OPEN")
    >>> save_dataset("mine", [(np.zeros((20, 50, 3), np.uint8), [label], None)])
    >>> textspot.datasets.open_dataset("mine").samples[0].labels[0].text
    'OPEN'
    """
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
