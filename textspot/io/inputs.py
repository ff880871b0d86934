"""What a command's arguments stand for: files, folders, archives, globs, URLs, `@list` and `-`."""

import glob
import hashlib
import os
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from textspot.errors import InputError, UsageError
from textspot.io import archives, files, lists
from textspot.io.files import File, LocalFile
from textspot.threads import map_in_order

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".hif", ".avif", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".3gp"),
)
_PAGE_SUFFIXES = (*IMAGE_SUFFIXES, ".pdf")
# These are opened wherever they are found. A zip in a folder is more often a copy of it.
_SHARD_SUFFIXES = tuple(suffix for suffix in archives.SUFFIXES if suffix != ".zip")
# Not worth opening to see whether they are images. Cameras' raw files and thumbnails start like them.
_OTHER_SUFFIXES = (
    *(".txt", ".gt", ".xml", ".json", ".jsonl", ".csv", ".tsv", ".md", ".db", ".ini", ".xmp", ".aae", ".thm"),
    *(".dng", ".cr2", ".nef", ".nrw", ".arw", ".pef", ".srw", ".part", ".crdownload", ".tmp"),
    *(*archives.SUFFIXES, ".html", ".log"),
)
_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|BM.{4}\0{4}|.{4}ftyp(avi[fs]|hei[cxms]|m[is]f1)"
    rb"|P[1-6f]\s+[\d#]|\0\0\0\x0cjP  |\xff\x4f\xff\x51|%PDF-",
    re.DOTALL,
)
_START_BYTES = 16
_REQUESTS_AT_ONCE = 16
_FILES_AT_ONCE = 1000
_MOST_KINDS = 8
_WILDCARD = re.compile(r"[*?[]")


class Input(NamedTuple):
    """`name` is the record's `source`: the path as the user gave it, and on from there."""

    name: str
    file: File

    @property
    def is_video(self) -> bool:
        return files.name_in(self.name).lower().endswith(VIDEO_SUFFIXES)

    @property
    def is_pdf(self) -> bool:
        return files.name_in(self.name).lower().endswith(".pdf")

    def source(self) -> str | bytes:
        return image_source(self.file)


class PassedOver:
    """The files in folders, zips and prefixes that were not taken as inputs."""

    def __init__(self) -> None:
        # By location, as a glob may come upon a file more than once.
        self._kinds: dict[str, str] = {}

    def add(self, location: str) -> None:
        suffix = posixpath.splitext(location)[1].lower()
        self._kinds[location] = suffix if re.fullmatch(r"\.\w{1,10}", suffix) else "other"

    def add_hidden(self, location: str) -> None:
        self._kinds[location] = "hidden"

    def update(self, other: "PassedOver") -> None:
        self._kinds |= other._kinds

    def counts(self) -> dict[str, int]:
        """By extension, commonest first."""
        return dict(Counter(self._kinds.values()).most_common())

    def __len__(self) -> int:
        return len(self._kinds)

    def __str__(self) -> str:
        kinds = [f"{count} {kind}" for kind, count in self.counts().items()]
        more = [f"{len(kinds) - _MOST_KINDS} more kinds"] * (len(kinds) > _MOST_KINDS)
        return (
            f"passed over {len(self)} file{'s' * (len(self) != 1)}: {', '.join(kinds[:_MOST_KINDS] + more)}"
        )


@dataclass(frozen=True)
class Piped:
    """What came from standard input or another pipe, as a `File`."""

    content: bytes = field(repr=False)
    location: str = "-"

    def fingerprint(self) -> str:
        return f"{len(self.content)}:{hashlib.sha256(self.content).hexdigest()}"

    def read(self) -> bytes:
        return self.content


@dataclass(frozen=True)
class Unreadable:
    """A `File` that was found to be bad while it was listed."""

    location: str
    cause: str

    def fingerprint(self) -> str:
        raise InputError(self.location, self.cause)

    def read(self) -> bytes:
        raise InputError(self.location, self.cause)


def image_source(file: File) -> str | bytes:
    """A path if there is one, or else bytes. A large file that is no image is not read past its start."""
    if isinstance(file, LocalFile) and Path(file.location).is_file():
        return file.location
    if isinstance(file, files.WebFile):
        return file.read()
    files.check_holdable(file)
    if files.size_of(file) > files.PIECE_BYTES and not _IMAGE_START.match(
        start := files.head(file, _START_BYTES)
    ):
        return start
    return file.read()


def _drained(argument: str) -> list[Input]:
    """What came through a pipe that was named, such as the shell's `<(...)`; nothing if it is no pipe."""
    is_pipe = os.path.exists(argument) and Path(argument).is_fifo()  # noqa: PTH110 (it takes any string)
    return [Input(argument, Piped(Path(argument).read_bytes(), argument))] if is_pipe else []


def lists_in(arguments: Iterable[files.Location]) -> list[str]:
    """The paths of the `@list` files."""
    paths = (os.fspath(argument) for argument in arguments)
    return [path[1:] for path in paths if path.startswith("@") and not os.path.lexists(path)]


def expand(
    arguments: Iterable[files.Location],
    *,
    videos: bool = False,
    pipes: bool = False,
    may_be_empty: bool = False,
    passed_over: PassedOver | None = None,
) -> list[Input]:
    """The inputs, in the order given; a folder's in code-point order. A missing one is a `UsageError`.

    A file that is named is taken whatever it is. From folders and globs only images are, and `videos`;
    the rest are added to `passed_over`. With `pipes`, one that is named is read now, to its end.
    """
    inputs: list[Input] = []
    passed_over = PassedOver() if passed_over is None else passed_over
    for argument in (os.fspath(argument) for argument in arguments):
        if argument == "-":
            found = [Input("-", Piped(sys.stdin.buffer.read()))]
        else:
            paths = listed_paths(argument[1:]) if lists_in([argument]) else [argument]
            found = (pipes and _drained(argument)) or [
                each for path in paths for each in inputs_at(path, videos, passed_over)
            ]
        if not found and not may_be_empty:
            raise nothing_at(argument, videos, passed_over)
        inputs += found
    return inputs


def listed_paths(listing: str) -> Iterator[str]:
    """The paths in an `@list` file. Quotes and `#` are part of a name only if such a file exists."""
    for line in lists.read_lines(listing, comments=False):
        path = line if '"' not in line or os.path.lexists(line) else line.strip('"')
        if not path.startswith("#") or os.path.lexists(path):
            yield path


def inputs_at(path: str, videos: bool, passed_over: PassedOver) -> Iterator[Input]:
    """What one path, glob or URL stands for, as it is found."""
    try:
        yield from _expand_path(path, videos, passed_over)
    except InputError as error:
        place = path if error.source == files.at(path).location else error.source
        raise UsageError(f"{place}: {error.cause}") from error


def is_pattern(path: str) -> bool:
    return bool(_WILDCARD.search(path))


def nothing_at(argument: str, videos: bool, passed_over: PassedOver) -> UsageError:
    rest = f" ({passed_over})" if passed_over else ""
    return UsageError(f"{argument}: there are no images {'or videos ' * videos}there{rest}")


def _expand_path(path: str, videos: bool, passed_over: PassedOver) -> Iterator[Input]:
    if not path or "\0" in path:
        raise UsageError(f"{path!r} is not a path")
    if "://" in path and not files.is_remote(path):
        raise UsageError(f"{path}: only s3://, gs://, az:// and https:// URLs can be read; download it first")
    if re.match(r"https://[^/?#]*@", path):
        raise UsageError("a URL cannot hold a password, which would be written into the results")
    if files.is_remote(path) or os.path.lexists(path) or not is_pattern(path):
        yield from _walk(path, videos, passed_over)
        return
    matches = glob.glob(path, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches:
        raise UsageError(f"{path}: no such file, and nothing matches it as a pattern")
    # `**` matches a folder as well as what is in it.
    found = {each.name: each for match in matches for each in _walk_match(match, videos, passed_over)}
    yield from (found[name] for name in sorted(found))


def _walk_match(match: str, videos: bool, passed_over: PassedOver) -> Iterable[Input]:
    if Path(match).is_dir() or match.lower().endswith(".zip"):
        return _walk(match, videos, passed_over)
    return _wanted([Input(match, files.at(match))], videos, passed_over)


def _walk(path: str, videos: bool, passed_over: PassedOver) -> Iterator[Input]:
    found = []
    for name, file in files.walk(path, passed_over.add_hidden):
        if not name:
            yield Input(path, file)
        else:
            found.append(_inside(path, name, file))
        if len(found) == _FILES_AT_ONCE:
            yield from _wanted(found, videos, passed_over)
            found = []
    yield from _wanted(found, videos, passed_over)


def _inside(path: str, name: str, file: File) -> Input:
    joined = name if path == "." else posixpath.join(path, name)
    return Input(file.location if files.is_remote(file.location) else joined, file)


def _in_shard(shard: Input, videos: bool, passed_over: PassedOver) -> Iterator[Input]:
    """One that was not named does not stop the run if it is bad: it is an input that fails."""
    try:
        found = [_inside(shard.name, *member) for member in files.members(shard.file, passed_over.add_hidden)]
    except InputError as error:
        if error.is_outage:
            raise
        yield Input(shard.name, Unreadable(shard.file.location, error.cause))
        return
    if not found:
        passed_over.add(shard.file.location)
    yield from _wanted(found, videos, passed_over)


def _wanted(found: list[Input], videos: bool, passed_over: PassedOver) -> Iterator[Input]:
    known = (*_PAGE_SUFFIXES, *VIDEO_SUFFIXES, *_OTHER_SUFFIXES)
    unknown = [
        each.file for each in found if not each.name.lower().endswith(known) and not _is_cell(each.file)
    ]
    threads = _REQUESTS_AT_ONCE if unknown and isinstance(unknown[0], files.RemoteFile) else 1
    images = set(compress(unknown, map_in_order(_starts_like_image, unknown, threads)))
    for each in found:
        name = each.name.lower()
        if (
            name.endswith(_PAGE_SUFFIXES)
            or each.file in images
            or (videos and each.is_video)
            or _is_cell(each.file)
        ):
            yield each
        elif name.endswith(_SHARD_SUFFIXES) and not isinstance(each.file, files.Member):
            yield from _in_shard(each, videos, passed_over)
        else:
            passed_over.add(each.file.location)


def _is_cell(file: File) -> bool:
    return isinstance(file, files.Member) and files.name_in(file.archive.location).lower().endswith(
        ".parquet"
    )


def _starts_like_image(file: File) -> bool:
    try:
        return bool(_IMAGE_START.match(files.head(file, _START_BYTES)))
    except InputError as error:
        if error.is_outage:
            raise
        return False
