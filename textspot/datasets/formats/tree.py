"""The files of a data set, and the way from a label file to its image."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import Literal

from textspot.datasets.formats.text import Rows, numbered_rows
from textspot.datasets.labels import Kind, Label
from textspot.errors import InputError
from textspot.io import files
from textspot.io.files import File
from textspot.io.inputs import IMAGE_SUFFIXES
from textspot.threads import map_in_order

MASK_FOLDERS = ("mask", "masks", "msk", "binary", "gt")
MASK_AFFIX = re.compile(r"^gt_|[_.-](?:gt|mask)$", re.IGNORECASE)
# Archives whose members mean nothing without the rest of the table.
_TABLES = (".parquet", "data.mdb")
_REQUESTS_AT_ONCE = 16

# A data set needs its images; labels and results that are only scored do not.
Role = Literal["dataset", "labels", "results"]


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
    is_model_labelled: bool = False


@dataclass(frozen=True)
class Tree:
    """`listing` may hold labels, and `root` their images. A format has recognised the `taken` files."""

    root: str
    listing: dict[str, File]
    role: Role
    is_one_file: bool = False
    taken: set[File] = field(default_factory=set)
    _rows: dict[File, Rows] = field(default_factory=dict)

    @classmethod
    def open(cls, location: files.Location, role: Role) -> "Tree":
        is_table = files.is_archive(os.fspath(location)) and os.fspath(location).lower().endswith(_TABLES)
        listing = {"": files.at(location)} if is_table else dict(files.walk(location))
        if "" in listing:
            folder, name = os.path.split(listing[""].location)
            return cls(folder, {name: listing[""]}, role, is_one_file=True)
        # ICDAR publishes the images and the labels as two zips, and a WebDataset is many tars.
        if role == "dataset" and not any(map(is_image, listing)):
            for name in [name for name in listing if files.is_archive(listing[name].location)]:
                if not isinstance(listing[name], files.Member) and not name.lower().endswith(_TABLES):
                    members = files.walk(listing.pop(name).location)
                    listing |= {f"{name}/{member}": file for member, file in members}
        return cls(files.at(location).location.rstrip("/"), listing, role)

    @property
    def as_results(self) -> bool:
        return self.role == "results"

    def named(self, *suffixes: str) -> Iterator[tuple[str, File]]:
        for name, file in self.listing.items():
            if name.lower().endswith(suffixes) and file not in self.taken:
                yield name, file

    def sheets(self, *suffixes: str) -> list[tuple[str, File, Rows]]:
        """Text files with their rows. Each is read once, however many formats look at it."""
        named = list(self.named(*suffixes))
        new = [file for _, file in named if file not in self._rows]
        threads = _REQUESTS_AT_ONCE if files.is_remote(self.root) else 1
        self._rows.update(zip(new, map_in_order(_rows_of, new, threads), strict=True))
        return [(name, file, self._rows[file]) for name, file in named]

    def name_of(self, file: File) -> str:
        return posixpath.relpath(file.location, self.root)

    def find_image(self, label_file: File, path: str) -> File | None:
        """The image at `path` from the label file; else the nearest with that stem, whatever its suffix."""
        if self.as_results:
            return None
        direct = files.beside(label_file, path.replace("\\", "/"))
        if is_image(path) and (self.name_of(direct) in self.listing or exists(direct)):
            return self.listing.get(self.name_of(direct), direct)
        namesakes = next(filter(None, map(self._images.get, _clues(direct.location))), [])
        # `rec_gt_train.txt` lists the images in `train/`.
        hints = re.split(r"[\W_]", posixpath.basename(label_file.location))
        ranks = [
            (
                *_kinship(direct.location, image.location),
                posixpath.basename(posixpath.dirname(image.location)) in hints,
            )
            for image in namesakes
        ]
        best = max(ranks, default=None)
        nearest = [image for image, rank in zip(namesakes, ranks, strict=True) if rank == best]
        if len(nearest) > 1:
            names = " and ".join(self.name_of(image) for image in nearest[:2])
            raise InputError(label_file.location, f"it fits both {names}; keep one of them")
        return nearest[0] if nearest else None

    def entry(self, origin: File, path: str, kind: Kind, labels: tuple[Label, ...]) -> Entry:
        """An entry for the image at `path` from its label file."""
        image = self.find_image(origin, path)
        name = self.name_of(image or files.beside(origin, path.replace("\\", "/")))
        return Entry(name, origin, kind, labels, image)

    @cached_property
    def _images(self) -> dict[tuple[str, str], list[File]]:
        photos: dict[tuple[str, str], list[File]] = defaultdict(list)
        masks: dict[tuple[str, str], list[File]] = defaultdict(list)
        searched = self.is_one_file and self.role == "dataset"
        for name, file in files.walk(self.root) if searched else self.listing.items():
            for clue in _clues(file.location) if is_image(name) else ():
                (masks if is_mask_path(name) else photos)[clue].append(file)
        # A photo of a face mask is still a photo, if no other image has its stem.
        return photos | {clue: found for clue, found in masks.items() if ("", clue[1]) not in photos}


def _rows_of(file: File) -> Rows:
    """Any program may have left JSON among the labels, in any encoding."""
    with suppress(*[InputError] * file.location.lower().endswith(".json")):
        return numbered_rows(file)
    return []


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
        return bool(file.fingerprint())
    except InputError:
        return False


def _clues(location: str) -> list[tuple[str, str]]:
    """A stem in its folder, in any folder of that name, and anywhere."""
    folder, stem = posixpath.dirname(location), stem_of(location)
    return [(folder + "/", stem), (posixpath.basename(folder) or "/", stem), ("", stem)]


def _kinship(wanted: str, found: str) -> tuple[int, int, bool]:
    """Folders shared from the top, then from the bottom (`gt/train` goes with `images/train`)."""
    first, second = wanted.split("/")[:-1], found.split("/")[:-1]
    return _shared(first, second), _shared(first[::-1], second[::-1]), first == second


def _shared(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(bool, map(str.__eq__, first, second))))
