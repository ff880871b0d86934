"""labelme's files: one JSON document for each image, with a polygon for each word."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from textspot.export import jsonl
from textspot.export.records import images, words
from textspot.io.atomic import replacing
from textspot.io.outputs import Stems
from textspot.scene import Record


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    """A document on each line, with the image's absolute path, since the file may be put anywhere."""
    documents = (
        _document(image, os.fspath(Path(image["source"]).absolute())) for image in _first_pages(records)
    )
    jsonl.write(documents, stream)


def save(records: Iterable[Record], folder: Path) -> None:
    """A file for each image. One that is already there may hold someone's corrections, so it stays."""
    stems = Stems()
    for image in _first_pages(records):
        path = folder / f"{stems.claim(image['source'])}.json"
        if path.exists():
            warnings.warn(f"{path}: kept as it is; delete it to have it written again", stacklevel=1)
            continue
        source = Path(image["source"])
        relative = os.path.relpath(source.parent.resolve() / source.name, folder.resolve())
        with replacing(path) as stream:
            jsonl.write([_document(image, relative)], stream)


def _first_pages(records: Iterable[Record]) -> Iterator[Record]:
    for _, image in images(records, "labelme"):
        if image.get("page", 1) == 1:
            yield image
        else:
            warnings.warn(f"{image['source']}: labelme shows the first page only", stacklevel=1)


def _document(image: Record, image_path: str) -> Record:
    shapes = [
        {
            "label": word["text"],
            "points": word["polygon"],
            "group_id": None,
            "description": "",
            "shape_type": "polygon",
            "flags": {},
        }
        for word in words(image)
    ]
    return {
        "version": "5.0.0",
        "flags": {},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": image["height"],
        "imageWidth": image["width"],
    }
