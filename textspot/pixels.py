"""Any input as RGB pixels, the way a viewer shows it."""

import io
import os

import numpy as np
from PIL import Image, ImageOps

from textspot.errors import InputError

Source = str | os.PathLike[str] | bytes | Image.Image | np.ndarray


def name_of(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else ""


def load(source: Source, name: str | None = None) -> np.ndarray:
    """The first page, as a contiguous RGB uint8 array. `name` is what an error calls the input."""
    if isinstance(source, np.ndarray):
        return np.ascontiguousarray(source)
    try:
        if not isinstance(source, Image.Image):
            source = Image.open(io.BytesIO(source) if isinstance(source, bytes) else source)
        return np.asarray(ImageOps.exif_transpose(source).convert("RGB"))
    except OSError as error:
        raise InputError(name or "", str(error)) from error
