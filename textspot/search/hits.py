"""The places where a phrase is, best first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow
from pyarrow import compute

from textspot.geometry import Polygon
from textspot.io.files import Location
from textspot.scene import Record, as_polygon
from textspot.search import results
from textspot.search.matching import SAME_LINE, Phrase, Words
from textspot.threads import map_in_order, thread_count

# Rows of its line that are shown on each side of a hit.
_CONTEXT = 8


@dataclass(frozen=True, kw_only=True)
class Hit:
    """One place where the phrase is.

    Parameters
    ----------
    source : str
        The file, as the results name it.
    page : int, optional
        From 1. A video has none.
    start, end : float, optional
        When it is on screen in a video, in seconds.
    text : str
        The words that match, as they were read.
    context : str
        Those words with their neighbours in the line.
    score : float
        From 0 to 1: how well they match.
    polygons : tuple of polygon
        One for each word, or for a video's track.

    Examples
    --------
    >>> Hit(source="shop.jpg", page=1, text="MARKET", context="FISH MARKET", score=1.0).to_record()["page"]
    1
    """

    source: str
    page: int | None = None
    start: float | None = None
    end: float | None = None
    text: str
    context: str
    score: float
    polygons: tuple[Polygon, ...] = ()

    def to_record(self) -> Record:
        polygons = [list(map(list, polygon)) for polygon in self.polygons]
        return {name: value for name, value in vars(self).items() if value is not None} | {
            "polygons": polygons
        }


def search(location: Location, phrase: str) -> Iterator[Hit]:
    """Find a phrase in results, whatever its case, accents and line ends, and despite a reader's slips.

    Parameters
    ----------
    location : path or URL
        JSON Lines or Parquet from `read`, `batch` or `video`, or a folder of them.
    phrase : str
        One or more words.

    Returns
    -------
    iterator of Hit
        Best first.

    Raises
    ------
    UsageError
        If the results cannot be read, or the phrase has no letter or digit.

    Examples
    --------
    >>> textspot.export.save([textspot.read("shop.jpg").to_record()], "results.parquet")
    >>> [(hit.source, hit.text) for hit in search("results.parquet", "märket")]
    [('shop.jpg', 'MARKET')]
    """
    wanted = Phrase(phrase)
    searched = map_in_order(partial(_hits, wanted), results.tables(location), min(thread_count(), 2))
    found = [hits for hits in searched if hits is not None]
    if not found:
        return iter(())
    hits = pyarrow.concat_tables(found).sort_by([("score", "descending")])
    return (_as_hit(row) for batch in hits.to_batches(1000) for row in batch.to_pylist())


def words_of(rows: pyarrow.Table) -> Words:
    texts = rows["text"].fill_null("").combine_chunks()
    whole = compute.binary_join(pyarrow.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_py()
    scores = rows["score"].fill_null(0.8).to_numpy()
    return Words(whole, compute.utf8_length(texts).to_numpy(), scores, results.breaks(rows))


def _hits(phrase: Phrase, rows: pyarrow.Table) -> pyarrow.Table | None:
    """In columns, since a common word may have millions."""
    words = words_of(rows)
    firsts, lasts, scores = phrase.matches(words)
    if not len(firsts):
        return None
    lines = np.cumsum(words.breaks != SAME_LINE)
    before = np.maximum(lines.searchsorted(lines[firsts]), firsts - _CONTEXT)
    after = np.minimum(lines.searchsorted(lines[lasts], "right") - 1, lasts + _CONTEXT)
    texts = rows["text"].fill_null("")
    return pyarrow.table(
        {
            **{name: rows[name].take(firsts) for name in ("source", "page", "start", "end")},
            "text": compute.binary_join(_spans(texts, firsts, lasts), " "),
            "context": compute.binary_join(_spans(texts, before, after), " "),
            "score": scores.round(4),
            **{name: _spans(rows[name], firsts, lasts) for name in results.CORNERS},
        }
    )


def _spans(column: pyarrow.ChunkedArray, firsts: np.ndarray, lasts: np.ndarray) -> pyarrow.ListArray:
    counts = lasts + 1 - firsts
    offsets = np.append(0, counts.cumsum())
    rows = np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], counts)
    return pyarrow.ListArray.from_arrays(offsets.astype(np.int32), column.take(rows).combine_chunks())


def _as_hit(row: Record) -> Hit:
    words = zip(*(row.pop(name) for name in results.CORNERS), strict=True)
    polygons = (as_polygon(zip(each[::2], each[1::2], strict=True)) for each in words if None not in each)
    return Hit(**row, polygons=tuple(polygons))
