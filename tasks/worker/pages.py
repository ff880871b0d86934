"""Listing inputs, inside a worker's sandbox. They travel in pages, which the driver never opens."""

import pickle
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textspot.io.files import File, is_remote
from textspot.io.inputs import Input, PassedOver, inputs_at, nothing_at

_INPUTS_PER_PAGE = 256
# A video or a PDF has far more records than an image.
_DIVIDED_WEIGHT = 64


def pack(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value), 1)


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


@dataclass
class Listing:
    """`examples` has the name of an image under False, and of a video under True, if there is one.

    `divided` counts videos and PDFs, which are read in parts. `samples` has a file from each page.
    """

    pages: list[bytes] = field(default_factory=list)
    images: int = 0
    divided: int = 0
    examples: dict[bool, str] = field(default_factory=dict)
    samples: list[File] = field(default_factory=list)
    passed_over: PassedOver = field(default_factory=PassedOver)

    def extend(self, inputs: Iterable[Input]) -> None:
        page, weight = [], 0
        for each in inputs:
            page.append(each)
            self.examples.setdefault(is_video := each.is_video, each.name)
            self.divided += (is_divided := is_video or each.is_pdf)
            self.images += not is_divided
            weight += _DIVIDED_WEIGHT if is_divided else 1
            if weight >= _INPUTS_PER_PAGE:
                self._add(page)
                page, weight = [], 0
        if page:
            self._add(page)

    def _add(self, page: list[Input]) -> None:
        self.pages.append(pack(page))
        self.samples.append(page[0].file)


def list_paths(_: object, paths: Sequence[str | Input], folder: str, may_be_empty: bool) -> Iterator[Listing]:
    """Relative paths start from `folder`, which a worker need not have if there are none."""
    listing = Listing()

    def inputs() -> Iterator[Input]:
        for path in paths:
            is_empty = True
            for each in [path] if isinstance(path, Input) else inputs_at(path, True, listing.passed_over):
                is_empty = False
                yield each
            if is_empty and not may_be_empty:
                raise nothing_at(str(path), True, listing.passed_over)

    named = (path for path in paths if isinstance(path, str))
    are_relative = any(not is_remote(path) and not Path(path).is_absolute() for path in named)
    with chdir(folder) if are_relative else nullcontext():
        listing.extend(inputs())
    yield listing
