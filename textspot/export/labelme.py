"""labelme's files: one JSON document for each image, with a polygon for each word."""

import base64
import io
import json
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from PIL import ExifTags, Image

from textspot import pixels
from textspot.errors import InputError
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


def save(records: Iterable[Record], folder: Path, finish: Callable[[Record], Record] = dict) -> None:
    """A file for each image. One that is already there may hold someone's corrections, so it stays."""
    existing = sorted(folder.glob("*.json"))
    owners = {path: _image_of(path) for path in existing}
    by_image = {image: path for path, image in owners.items() if image}
    # A file that names no image keeps its claim on the image of its own stem.
    stems = Stems(path.stem for path in existing if owners[path])
    for image in _first_pages(records):
        source = _absolute(Path(image["source"]))
        path = by_image.get(source) or folder / f"{stems.claim(image['source'])}.json"
        if path.exists():
            warnings.warn(f"{path}: kept as it is; delete it to have it written again", stacklevel=1)
            continue
        with replacing(path) as stream:
            jsonl.write([finish(_document(image, os.path.relpath(source, folder.resolve())))], stream)
        by_image[source] = path


def _absolute(image: Path) -> Path:
    """A link to an image stays one, since it has a name of its own."""
    return image.parent.resolve() / image.name


def _image_of(document: Path) -> Path | None:
    try:
        named = json.loads(document.read_bytes())["imagePath"]
        return _absolute(document.parent / named.replace("\\", "/"))
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _image_data(source: str) -> str | None:
    """The pixels that were read, for a file that labelme would refuse or show otherwise."""
    with suppress(OSError, ValueError, SyntaxError), Image.open(source, formats=("JPEG", "PNG")) as image:
        is_deep = any(";16" in str(tile.args) for tile in image.tile)
        is_plain = image.mode in ("L", "RGB") and not is_deep and not image.has_transparency_data
        if is_plain and (image.format != "PNG" or image.getexif().get(ExifTags.Base.Orientation, 1) == 1):
            return None
    try:
        rgb = pixels.load(source)
    except InputError:
        return None
    content = io.BytesIO()
    Image.fromarray(rgb).save(content, "JPEG" if max(rgb.shape) <= 65_500 else "PNG", quality=95)
    return base64.b64encode(content.getvalue()).decode()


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
            "points": word.get("outline", word["polygon"]),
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
        "imageData": _image_data(image["source"]),
        "imageHeight": image["height"],
        "imageWidth": image["width"],
    }
