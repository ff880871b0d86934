"""Output formats.

Each format takes an iterable of JSON records and writes as they come, so memory does not grow with the job.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, Literal, get_args

from textspot.errors import UsageError
from textspot.io.atomic import replacing
from textspot.io.files import Location
from textspot.io.outputs import check_writable, make_folder


@dataclass(frozen=True)
class Format:
    """`writer` is "module:function" in this package. So is `folder_writer`, for a format that is saved as
    a file for each image. `detection_only` names the format to use when no text is read.
    """

    writer: str
    extensions: tuple[str, ...] = ()
    images: bool = True
    videos: bool = False
    binary: bool = False
    folder_writer: str | None = None
    needs_local_images: bool = False
    detection_only: str | None = None
    is_table: bool = False


FORMATS = {
    "text": Format("text:write", (".txt",), videos=True),
    "jsonl": Format("jsonl:write", (".jsonl", ".ndjson", ".json", ""), videos=True),
    "tsv": Format("tsv:write", (".tsv",)),
    "hocr": Format("hocr:write", (".hocr",)),
    "csv": Format("table:write_csv", (".csv",), videos=True, is_table=True),
    "parquet": Format("table:write_parquet", (".parquet",), videos=True, binary=True, is_table=True),
    "icdar": Format("icdar:write", (".zip",), binary=True, detection_only="icdar-detection"),
    "icdar-detection": Format("icdar:write_detection", binary=True),
    "icdar2013": Format("icdar:write_2013", binary=True, detection_only="icdar2013-detection"),
    "icdar2013-detection": Format("icdar:write_2013_detection", binary=True),
    "labelme": Format("labelme:write", folder_writer="labelme:save", needs_local_images=True),
    "srt": Format("subtitles:write_srt", (".srt",), images=False, videos=True),
    "vtt": Format("subtitles:write_vtt", (".vtt",), images=False, videos=True),
}
IMAGE_FORMATS = tuple(name for name, format in FORMATS.items() if format.images)
VIDEO_FORMATS = tuple(name for name, format in FORMATS.items() if format.videos)
_EXTENSIONS = {extension: name for name, format in FORMATS.items() for extension in format.extensions}

Records = Iterable[dict[str, Any]]
# What a row of a table is.
Rows = Literal["word", "line", "image"]


def write(records: Records, stream: IO[bytes], format: str, rows: Rows = "word") -> None:
    options = {"rows": rows} if FORMATS[format].is_table else {}
    resolve_name(f"textspot.export.{FORMATS[format].writer}")(records, stream, **options)


def save(records: Records, path: Location, format: str | None = None, rows: Rows = "word") -> None:
    """Write records to a file, whole or not at all.

    Parameters
    ----------
    records : iterable of dict
        As `Scene.to_record` and `Track.to_record` give them.
    path : path
        The file, or for `labelme` a folder.
    format : str, optional
        A name in `FORMATS`, in place of what the extension says.
    rows : {"word", "line", "image"}
        What a row of CSV or Parquet is.

    Examples
    --------
    >>> save([textspot.read("shop.jpg").to_record()], "shop.txt")
    >>> Path("shop.txt").read_text().split()
    ['MARKET']
    """
    format = check_output(path, format)
    check_rows(rows, format)
    if folder_writer := FORMATS[format].folder_writer:
        resolve_name(f"textspot.export.{folder_writer}")(records, Path(path))
    else:
        with replacing(path) as stream:
            write(records, stream, format, rows)


def check_output(path: Location, format: str | None = None) -> str:
    """Refuse, before any work, an output that `save` could not write. Gives its format."""
    if "://" in os.fspath(path):
        raise UsageError(f"{path}: the output must be a local file")
    format = format or _EXTENSIONS.get(Path(path).suffix.lower())
    if format is None:
        raise UsageError(f"{path}: the extension names no format; use {', '.join(filter(None, _EXTENSIONS))}")
    check_format(format, FORMATS)
    if FORMATS[format].folder_writer:
        make_folder(path)
    else:
        check_writable(path)
    return format


def format_for(format: str, *, reads_text: bool) -> str:
    """ICDAR's formats leave out words without text, so a spotter that only detects needs their other kind."""
    return format if reads_text else FORMATS[format].detection_only or format


def check_rows(rows: str, format: str) -> None:
    if rows not in get_args(Rows):
        raise UsageError(f"a row cannot be {rows!r}; choose from {', '.join(get_args(Rows))}")
    if rows != "word" and not FORMATS[format].is_table:
        raise UsageError(f"--rows is for csv and parquet, not for {format}")


def check_format(format: str, choices: Iterable[str]) -> None:
    if format not in choices:
        raise UsageError(f"there is no format {format!r} here; choose from {', '.join(choices)}")
