"""Reading one input, inside a worker's sandbox."""

import json
import signal
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textspot import stages
from textspot.base import ImageReader
from textspot.errors import InputError, TextspotError
from textspot.io import files
from textspot.io.files import File
from textspot.scene import Line, Record
from textspot.storage.keys import key_of_bytes
from textspot.tasks.stage_cache.cache import StageCache, StageCacheSettings, StageCacheStats
from textspot.tasks.worker.retries import telling_outages_apart

CHANGED = "the file changed while it was being read"


def read_image(spotter: ImageReader, content: bytes, *, cropped: bool = False) -> Iterator[Record]:
    for scene in spotter.read_pages(content, name="", cropped=cropped):
        yield scene.to_record()


@dataclass(frozen=True)
class Method:
    """`function(spotter, content, **options)` gives an input's JSON records, stored under `stage`.

    Raise `version` whenever its results change. The function of a `streamed` method gets the file in place
    of its bytes, and after it the item's `part`, if it has one.
    """

    stage: str = "results"
    function: Callable[..., Iterable[Record]] = read_image
    options: Mapping[str, Any] = field(default_factory=dict)
    version: int = 1
    streamed: bool = False

    def identity(self) -> tuple[object, ...]:
        """Without the function's module, so that moving a file costs no result."""
        return self.stage, self.function.__qualname__, self.options, self.version


class Decoder(ImageReader):
    """Reads nothing, and so shows whether an image can be decoded."""

    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        return ()

    def identity(self) -> tuple[object, ...]:
        return ("decoder",)


DECODING = Method("decoding")


class Item(NamedTuple):
    """A file or a part of one, and its result's key. `fingerprint` is a streamed file's, when hashed."""

    key: bytes
    file: File
    fingerprint: str = ""
    part: object = None


class ItemResult(NamedTuple):
    """`records` is their JSON. If there is an `error`, the last record holds it too."""

    records: bytes
    error: str | None = None
    stats: StageCacheStats | None = None

    @classmethod
    def failure(cls, cause: str) -> "ItemResult":
        return cls(json.dumps([{"error": cause}]).encode(), cause)


def read_item(
    spotter: ImageReader, method: Method, item: Item, caching: StageCacheSettings | None, seconds: int
) -> ItemResult:
    """`seconds` is the time allowed for each record: a page, or a frame."""
    cache = StageCache(caching) if caching else None
    records: list[Record] = []
    signal.alarm(seconds)
    try:
        with telling_outages_apart(), stages.observed_by(cache) if cache else nullcontext():
            for record in method.function(spotter, *_subject(method, item), **method.options):
                records.append(record)
                signal.alarm(seconds)
            if method.streamed and _fresh(item.file).fingerprint() != item.fingerprint:
                return ItemResult.failure(CHANGED)
    except InputError as error:
        records.append({"error": error.cause})
    except TextspotError:
        raise
    except Exception as error:
        records.append({"error": f"reading it failed ({' '.join(repr(error).split())[:200]})"})
    cause = records[-1].get("error") if records else None
    return ItemResult(
        json.dumps(records, separators=(",", ":")).encode(), cause, cache.stats if cache else None
    )


def _subject(method: Method, item: Item) -> tuple[object, ...]:
    if method.streamed:
        return (item.file,) if item.part is None else (item.file, item.part)
    content = item.file.read()
    if key_of_bytes(content) != item.key:
        raise InputError(item.file.location, CHANGED)
    return (content,)


def _fresh(file: File) -> File:
    """Without the fingerprint that a listing gave it."""
    return files.at(file.location) if isinstance(file, files.RemoteFile) else file
