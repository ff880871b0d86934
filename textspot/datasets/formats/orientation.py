"""Labels drawn on a photo's stored pixels, moved to where a viewer shows them."""

import io
from dataclasses import replace

from PIL import ExifTags, Image

from textspot.datasets.labels import Label
from textspot.errors import InputError
from textspot.io.files import File

# By EXIF orientation: mirror x, mirror y, and then swap the axes.
_MOVES = {2: "x", 3: "xy", 4: "y", 5: "s", 6: "ys", 7: "xys", 8: "xs"}


def as_viewed(labels: tuple[Label, ...], image: File) -> tuple[Label, ...]:
    try:
        with Image.open(io.BytesIO(image.read())) as photo:
            (width, height), moves = photo.size, _MOVES.get(photo.getexif().get(ExifTags.Base.Orientation, 1))
    except (OSError, InputError, Image.DecompressionBombError):
        return labels  # whoever reads the pixels reports the damage
    if not moves:
        return labels

    def move(x: float, y: float) -> tuple[float, float]:
        x, y = width - x if "x" in moves else x, height - y if "y" in moves else y
        return (y, x) if "s" in moves else (x, y)

    return tuple(replace(label, polygon=tuple(move(*point) for point in label.polygon)) for label in labels)
