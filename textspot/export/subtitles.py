"""SubRip and WebVTT: a cue for each track that has text."""

import re
import warnings
from collections.abc import Iterable, Iterator
from html import escape
from typing import IO

from textspot.export.records import encoded
from textspot.io.text import one_line
from textspot.scene import Record

# SubRip has no escapes. What would pass for a tag or for a cue's times is broken by an empty style block,
# which FFmpeg drops, and what would pass for a style block by an invisible word joiner.
_TAG = r"<(?=(?:[\w/]+|/?\s*(?:[bisu]|br/?|font))(?: [^<>]*)?>|>)"
_TAG_OR_TIMES = re.compile(_TAG + r"|^(?=[+-]?\d+:.*-->)", re.IGNORECASE)
_STYLE = re.compile(r"\{(?=\\|[A-Za-z]:)|\\(?=[Nnh])")


def write_srt(records: Iterable[Record], stream: IO[bytes]) -> None:
    for number, (times, text) in enumerate(_cues(records), 1):
        inert = _TAG_OR_TIMES.sub(r"\g<0>{\\}", _STYLE.sub("\\g<0>\u2060", text))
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
