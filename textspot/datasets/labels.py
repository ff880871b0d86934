"""Labelled images, whatever format they came in."""

from dataclasses import dataclass
from typing import Literal, Protocol

from textspot.scene import Char, Polygon

# What one label covers. In `words` and `characters` each image is one label; `no-text` has none.
Kind = Literal["scenes", "lines", "plates", "words", "characters", "no-text"]


class File(Protocol):
    """A file on disk, in a zip or in a bucket. It pickles small, so that workers fetch the bytes."""

    @property
    def location(self) -> str:
        """The absolute path or URL."""

    def read(self) -> bytes: ...


@dataclass(frozen=True)
class Label:
    """One piece of text. `text` is empty if only its place is known; `ignore` marks "do not care"."""

    polygon: Polygon
    text: str = ""
    ignore: bool = False
    chars: tuple[Char, ...] = ()


@dataclass(frozen=True)
class Sample:
    """One image, named by its path within the data set. A crop's one label has an empty polygon."""

    name: str
    file: File
    labels: tuple[Label, ...]


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: Kind
    samples: tuple[Sample, ...]
