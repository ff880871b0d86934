"""The DejaVu fonts that come with matplotlib, which are the same on every machine."""

from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import ImageFont


@lru_cache(64)
def dejavu(size: int, face: str = "Sans") -> ImageFont.FreeTypeFont:
    # Importing matplotlib would take half a second.
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(Path(package.origin).parent / f"mpl-data/fonts/ttf/DejaVu{face}.ttf", size)
