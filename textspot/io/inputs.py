"""What a command's arguments stand for: files, folders, zips, globs, `s3://` prefixes, `@list` and `-`."""

import glob
import hashlib
import os
import posixpath
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from textspot.errors import InputError, UsageError
from textspot.io import files, lists
from textspot.io.files import File, LocalFile

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".heic", ".heif", ".hif", ".avif", ".pbm", ".pgm", ".ppm", ".pnm", ".jp2"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"),
    *(".ts", ".mts", ".m2ts", ".wmv", ".flv", ".ogv", ".3gp"),
)
# Not worth opening to see whether they are images. Cameras' raw files and thumbnails start like them.
_OTHER_SUFFIXES = (
    *(".txt", ".gt", ".xml", ".json", ".jsonl", ".csv", ".tsv", ".md", ".db", ".ini", ".xmp", ".aae", ".thm"),
    *(".dng", ".cr2", ".nef", ".nrw", ".arw", ".pef", ".srw", ".part", ".crdownload", ".tmp"),
)
_IMAGE_START = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II[*+]\0|MM\0[*+]|RIFF.{4}WEBP|BM.{4}\0{4}|.{4}ftyp(avif|hei[cx]|mif1)",
    re.DOTALL,
)
_WILDCARD = re.compile(r"[*?[]")


class Input(NamedTuple):
    """`name` is the record's `source`: the path as the user gave it, and on from there."""

    name: str
    file: File

    @property
    def is_video(self) -> bool:
        return self.name.lower().endswith(VIDEO_SUFFIXES)

    def source(self) -> str | bytes:
        """A path where there is one, so that a decoder can refuse a file from its header."""
        return self.file.location if isinstance(self.file, LocalFile) else self.file.read()


@dataclass(frozen=True)
class Piped:
    """Standard input, as a `File`."""

    content: bytes = field(repr=False)
    location: str = "-"

    def fingerprint(self) -> str:
        return f"{len(self.content)}:{hashlib.sha256(self.content).hexdigest()}"

    def read(self) -> bytes:
        return self.content


def expand(
    arguments: Iterable[files.Location], *, videos: bool = False, may_be_empty: bool = False
) -> list[Input]:
    """The inputs, in the order given; a folder's in code-point order. A missing one is a `UsageError`.

    A file that is named is taken whatever it is. From folders and globs only images are, and `videos`.
    """
    inputs: list[Input] = []
    for argument in (os.fspath(argument) for argument in arguments):
        try:
            found = list(_expand(argument, videos))
        except InputError as error:
            place = argument if error.source == files.at(argument).location else error.source
            raise UsageError(f"{place}: {error.cause}") from error
        if not found and not may_be_empty:
            raise UsageError(f"{argument}: there are no images {'or videos ' * videos}there")
        inputs += found
    return inputs


def _expand(argument: str, videos: bool) -> Iterator[Input]:
    if argument == "-":
        yield Input("-", Piped(sys.stdin.buffer.read()))
    elif argument.startswith("@") and not os.path.lexists(argument):
        for line in lists.read_lines(argument[1:], comments=False):
            path = line if os.path.lexists(line) else line.strip('"')
            if os.path.lexists(path) or not path.startswith("#"):
                yield from _expand_path(path, videos)
    else:
        yield from _expand_path(argument, videos)


def _expand_path(path: str, videos: bool) -> Iterator[Input]:
    if not path or "\0" in path:
        raise UsageError(f"{path!r} is not a path")
    if "://" in path and not files.is_remote(path):
        raise UsageError(f"{path}: only local paths and s3:// can be read; download it first")
    if files.is_remote(path) or os.path.lexists(path) or not _WILDCARD.search(path):
        yield from _walk(path, videos)
        return
    matches = glob.glob(path, recursive=True)  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if not matches:
        raise UsageError(f"{path}: no such file, and nothing matches it as a pattern")
    # `**` matches a folder as well as what is in it.
    found = {each.name: each for match in matches for each in _walk_match(match, videos)}
    yield from (found[name] for name in sorted(found))


def _walk_match(match: str, videos: bool) -> Iterable[Input]:
    if Path(match).is_dir():
        return _walk(match, videos)
    file = files.at(match)
    return [Input(match, file)] if _is_wanted(match, file, videos) else []


def _walk(path: str, videos: bool) -> Iterator[Input]:
    for name, file in files.walk(path):
        if not name:
            yield Input(path, file)
        elif _is_wanted(name, file, videos):
            joined = name if path == "." else posixpath.join(path, name)
            yield Input(file.location if isinstance(file, files.RemoteFile) else joined, file)


def _is_wanted(name: str, file: File, videos: bool) -> bool:
    name = name.lower()
    if name.endswith(VIDEO_SUFFIXES):
        return videos
    if name.endswith(IMAGE_SUFFIXES):
        return True
    return not name.endswith(_OTHER_SUFFIXES) and isinstance(file, LocalFile) and _starts_like_image(file)


def _starts_like_image(file: LocalFile) -> bool:
    path = Path(file.location)
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return bool(_IMAGE_START.match(stream.read(12)))
    except OSError:
        return False
