"""Reading one input, inside a worker's sandbox."""

import json
import pickle
import signal
import time
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from textspot import pixels, stages
from textspot.base import ImageReader
from textspot.errors import InputError, TextspotError
from textspot.io import files
from textspot.io.files import File
from textspot.io.inputs import image_source
from textspot.scene import Line, Record
from textspot.storage.fingerprints import CHANGED, HashedFile
from textspot.storage.keys import key_of_bytes
from textspot.tasks.stage_cache.cache import StageCache, StageCacheSettings, StageCacheStats
from textspot.tasks.worker.retries import telling_outages_apart


def read_image(
    spotter: ImageReader, content: str | bytes, page: int | None = None, *, cropped: bool = False
) -> Iterator[Record]:
    for each in pixels.pages(content, numbers=range(page, page + 1) if page else pixels.ALL_PAGES):
        yield spotter.read_page(each, "", cropped=cropped).to_record()


@dataclass(frozen=True)
class Method:
    """`function(spotter, content, **options)` gives an input's JSON records, stored under `stage`.

    Raise `version` whenever its results change. The function of a `streamed` method gets the file in place
    of its bytes. Next comes the item's `part`, if it has one.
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
    """A file or a part of one, and its result's key. `sources` are the files that the key was made from."""

    key: bytes
    sources: tuple[HashedFile, ...]
    part: object = None

    @property
    def file(self) -> File:
        return self.sources[0].file


# An item's key, and the item. One that only passes through the driver stays pickled.
Todo = tuple[bytes, Item | bytes]


class Bug(NamedTuple):
    """An exception that no input should cause. Those of one `cause` have one type and come from one line."""

    cause: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> "Bug":
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} in {frame.name}, line {frame.lineno} of {frame.filename}"
        return cls(cause, "".join(traceback.format_exception(error)).rstrip())


class ItemResult(NamedTuple):
    """`records` is their JSON. If there is an `error`, the last record holds it too.

    An error that `is_about_file` says nothing of the content that was hashed: the file has lost it since.
    """

    records: bytes
    error: str | None = None
    stats: StageCacheStats | None = None
    is_about_file: bool = False
    bug: Bug | None = None

    @classmethod
    def failure(cls, cause: str, *, is_about_file: bool = False) -> "ItemResult":
        return cls(json.dumps([{"error": cause}]).encode(), cause, is_about_file=is_about_file)


def item_of(todo: Todo) -> Item:
    return pickle.loads(todo[1]) if isinstance(todo[1], bytes) else todo[1]


def read_in_turn(
    spotter: ImageReader,
    method: Method,
    items: Sequence[tuple[Todo, StageCacheSettings | None]],
    timeout: int,
    seconds: float,
) -> Iterator[ItemResult]:
    """No item but the first is begun after `seconds`."""
    deadline = time.monotonic() + seconds
    for todo, caching in items:
        yield read_item(spotter, method, item_of(todo), caching, timeout)
        if time.monotonic() > deadline:
            return


def read_item(
    spotter: ImageReader, method: Method, item: Item, caching: StageCacheSettings | None, seconds: int
) -> ItemResult:
    """`seconds` is the time allowed for each record: a page, or a frame."""
    cache = StageCache(caching) if caching else None
    bugs: list[Bug] = []
    signal.alarm(seconds)
    try:
        with telling_outages_apart():
            content = (
                None if method.streamed else (_document if item.part else _small_content)(item.sources[0])
            )
        records = []
        with stages.observed_by(cache) if cache else nullcontext():
            for record in _records(spotter, method, item, content, bugs.append):
                records.append(record)
                signal.alarm(seconds)
        with telling_outages_apart():
            for source in item.sources if content is None else ():
                source.check_unchanged()
    except InputError as error:
        return ItemResult.failure(error.cause, is_about_file=True)
    cause = records[-1].get("error") if records else None
    encoded = json.dumps(records, separators=(",", ":")).encode()
    return ItemResult(encoded, cause, cache.stats if cache else None, bug=bugs[0] if bugs else None)


def _small_content(source: HashedFile) -> bytes | None:
    """The bytes that were hashed. None for a large file, which the decoder may refuse from its header."""
    if int(source.fingerprint.partition(":")[0]) > files.PIECE_BYTES:
        return None
    return _hashed_content(source)


def _hashed_content(source: HashedFile) -> bytes:
    content = source.file.read()
    if key_of_bytes(content) != source.key:
        raise InputError(source.file.location, CHANGED)
    return content


@lru_cache(maxsize=1)
def _document(source: HashedFile) -> bytes | None:
    """Kept, or a PDF in a bucket would be fetched for each of its pages."""
    return None if isinstance(source.file, files.LocalFile) else _hashed_content(source)


def _records(
    spotter: ImageReader, method: Method, item: Item, content: bytes | None, on_bug: Callable[[Bug], None]
) -> Iterator[Record]:
    """The last has an `error`, if the input failed."""
    try:
        with telling_outages_apart():
            if method.streamed:
                subject: object = item.file
            else:
                subject = image_source(item.file) if content is None else content
            parts = () if item.part is None else (item.part,)
            yield from method.function(spotter, subject, *parts, **method.options)
    except InputError as error:
        yield {"error": error.cause}
    except TextspotError:
        raise
    except Exception as error:
        on_bug(Bug.of(error))
        yield {"error": f"reading it failed ({' '.join(repr(error).split())[:200]})"}
