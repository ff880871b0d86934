"""The files of a data set, and the way from a label file to its image."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from textspot import files
from textspot.datasets.labels import Kind, Label
from textspot.errors import InputError
from textspot.files import File
from textspot.inputs import IMAGE_SUFFIXES

MASK_FOLDERS = ("mask", "masks", "msk", "binary", "gt")
MASK_AFFIX = re.compile(r"^gt_|[_.-](?:gt|mask)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    """What the file `origin` says about one image. `name` is the image's path, with or without a suffix."""

    name: str
    origin: File
    kind: Kind
    labels: tuple[Label, ...]
    image: File | None = None
    mask: File | None = None
    # Only our own records hold lines as well as words.
    lines: tuple[Label, ...] | None = None


@dataclass(frozen=True)
class Tree:
    """`listing` is what may hold labels; `root` is where their images may be."""

    root: str
    listing: dict[str, File]
    is_one_file: bool = False
    as_results: bool = False

    @classmethod
    def open(cls, location: files.Location, *, as_results: bool = False) -> "Tree":
        listing = dict(files.walk(location))
        if "" not in listing:
            return cls(files.at(location).location.rstrip("/"), listing, as_results=as_results)
        folder, name = os.path.split(listing[""].location)
        return cls(folder, {name: listing[""]}, is_one_file=True, as_results=as_results)

    def named(self, *suffixes: str) -> Iterator[tuple[str, File]]:
        return ((name, file) for name, file in self.listing.items() if name.lower().endswith(suffixes))

    def name_of(self, file: File) -> str:
        return posixpath.relpath(file.location, self.root)

    def find_image(self, label_file: File, path: str) -> File | None:
        """The image at `path` from the label file; else the nearest with that stem, whatever its suffix."""
        path = path.replace("\\", "/")
        direct = files.beside(label_file, path)
        if is_image(path) and (self.name_of(direct) in self.listing or exists(direct)):
            return direct
        namesakes = self._images_by_stem.get(stem_of(path), [])
        ranks = [_kinship(direct.location, image.location) for image in namesakes]
        nearest = [image for image, rank in zip(namesakes, ranks, strict=True) if rank == max(ranks)]
        if len(nearest) > 1:
            names = " and ".join(self.name_of(image) for image in nearest[:2])
            raise InputError(label_file.location, f"it fits both {names}; keep one of them")
        return nearest[0] if nearest else None

    def entry(self, origin: File, path: str, kind: Kind, labels: tuple[Label, ...]) -> Entry:
        """An entry for the image at `path` from its label file."""
        image = None if self.as_results else self.find_image(origin, path)
        name = self.name_of(image or files.beside(origin, path.replace("\\", "/")))
        return Entry(name, origin, kind, labels, image)

    @cached_property
    def _images_by_stem(self) -> dict[str, list[File]]:
        by_stem: dict[str, list[File]] = defaultdict(list)
        masks: dict[str, list[File]] = defaultdict(list)
        for name, file in files.walk(self.root) if self.is_one_file else self.listing.items():
            if is_image(name):
                (masks if is_mask_path(name) else by_stem)[stem_of(name)].append(file)
        # A photo of a face mask is still a photo, if a label file has its whole name.
        return masks | by_stem


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def is_mask_path(name: str) -> bool:
    in_mask_folder = any(folder in MASK_FOLDERS for folder in name.lower().split("/")[:-1])
    return in_mask_folder or bool(MASK_AFFIX.search(stem_of(name)))


def without_suffix(name: str) -> str:
    return name.rpartition(".")[0] if is_image(name) else name


def stem_of(name: str) -> str:
    return without_suffix(posixpath.basename(name))


def exists(file: File) -> bool:
    try:
        return bool(file.stamp())
    except InputError:
        return False


def _kinship(wanted: str, found: str) -> tuple[int, int, bool]:
    """Folders shared from the top, then from the bottom (`gt/train` goes with `images/train`)."""
    first, second = wanted.split("/")[:-1], found.split("/")[:-1]
    return _shared(first, second), _shared(first[::-1], second[::-1]), first == second


def _shared(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, first, second))))
