"""SubRip and WebVTT: a cue for each track that has text."""

import re
import warnings
from collections.abc import Iterable, Iterator
from html import escape
from typing import IO

from textspot.export.records import encoded, one_line
from textspot.scene import Record

# SubRip has no escapes. An invisible word joiner keeps players from taking text for a tag or a time.
_WORD_JOINER = "\u2060"
_SUBRIP_MARKUP = re.compile(
    r"<(?=/?\s*[A-Za-z][^<>]*>|/?>)|\{(?=\\|[A-Za-z]:)|\\(?=[Nnh])|(?<=\d\d\d )-(?=-> *\d)"
)


def write_srt(records: Iterable[Record], stream: IO[bytes]) -> None:
    for number, (times, text) in enumerate(_cues(records), 1):
        inert = _SUBRIP_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", text)
        stream.write(encoded(f"{number}\n{times.replace('.', ',')}\n{inert}\n\n"))


def write_vtt(records: Iterable[Record], stream: IO[bytes]) -> None:
    stream.write(b"WEBVTT\n\n")
    for times, text in _cues(records):
        stream.write(encoded(f"{times}\n{escape(text, quote=False)}\n\n"))


def _cues(records: Iterable[Record]) -> Iterator[tuple[str, str]]:
    first_source = None
    for record in records:
        if "error" in record:
            continue
        if "start" not in record or record["source"] != (first_source := first_source or record["source"]):
            warnings.warn(
                f"{record['source']}: left out, as subtitles hold the text of one video", stacklevel=1
            )
        elif text := one_line(record["text"]).strip():
            yield f"{_clock(record['start'])} --> {_clock(record['end'])}", text


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
