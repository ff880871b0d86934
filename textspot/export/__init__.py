"""Output formats, overlays and the report.

Each format takes an iterable of JSON records and writes as they come, so memory does not grow with the job.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any

from textspot.errors import UsageError
from textspot.io.outputs import Location, check_writable, make_folder, replacing

FORMATS = {
    "text": "text:write",
    "jsonl": "jsonl:write",
    "tsv": "tsv:write",
    "hocr": "hocr:write",
    "csv": "table:write_csv",
    "parquet": "table:write_parquet",
    "icdar": "icdar:write",
    "icdar-detection": "icdar:write_detection",
    "icdar2013": "icdar:write_2013",
    "icdar2013-detection": "icdar:write_2013_detection",
    "labelme": "labelme:write",
    "srt": "subtitles:write_srt",
    "vtt": "subtitles:write_vtt",
}
VIDEO_FORMATS = ("jsonl", "srt", "vtt", "text", "csv", "parquet")
IMAGE_FORMATS = tuple(name for name in FORMATS if name not in ("srt", "vtt"))
BINARY_FORMATS = tuple(name for name in FORMATS if name.startswith(("parquet", "icdar")))

_EXTENSIONS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".txt": "text",
    ".tsv": "tsv",
    ".hocr": "hocr",
    ".csv": "csv",
    ".parquet": "parquet",
    ".zip": "icdar",
    ".srt": "srt",
    ".vtt": "vtt",
    "": "jsonl",
}

Records = Iterable[dict[str, Any]]


def write(records: Records, stream: IO[bytes], format: str) -> None:
    resolve_name(f"textspot.export.{FORMATS[format]}")(records, stream)


def save(records: Records, path: Location, format: str | None = None) -> None:
    """Write a file, whole or not at all. Its extension names the format, unless `format` does.

    For `labelme`, `path` is a folder.
    """
    format = check_output(path, format)
    if format == "labelme":
        resolve_name("textspot.export.labelme:save")(records, Path(path))
    else:
        with replacing(path) as stream:
            write(records, stream, format)


def check_output(path: Location, format: str | None = None) -> str:
    """Refuse, before any work, an output that `save` could not write. Gives its format."""
    if "://" in os.fspath(path):
        raise UsageError(f"{path}: the output must be a local file")
    format = format or _EXTENSIONS.get(Path(path).suffix.lower())
    if format is None:
        raise UsageError(f"{path}: the extension names no format; use {', '.join(filter(None, _EXTENSIONS))}")
    check_format(format, FORMATS)
    if format == "labelme":
        make_folder(path)
    else:
        check_writable(path)
    return format


def format_for(format: str, spotter: object) -> str:
    """ICDAR's formats leave out words without text, so a spotter that only detects needs their other kind."""
    only_detects = getattr(spotter, "reader_choice", None) == "none"
    return f"{format}-detection" if only_detects and f"{format}-detection" in FORMATS else format


def check_format(format: str, choices: Iterable[str]) -> None:
    if format not in choices:
        raise UsageError(f"there is no format {format!r} here; choose from {', '.join(choices)}")
