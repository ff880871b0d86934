"""From a video's samples to its tracks, in order of start time."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, pairwise

from textspot.scene import Record
from textspot.video.clocks import with_clocks_apart
from textspot.video.detections import View
from textspot.video.tickers import Tickers
from textspot.video.tracking import Tracker
from textspot.video.tracks import Track


def join(name: str, samples: Iterable[Record]) -> Iterator[Record]:
    """Join a video's samples into tracks.

    Parameters
    ----------
    name : str
        The records' `source`.
    samples : iterable of dict
        As `video.samples` gives them, in time order.

    Yields
    ------
    dict
        A record for each track; then one with an `error`, if the samples had any.

    Examples
    --------
    >>> seen = textspot.video.samples(textspot.Spotter(), textspot.io.files.at("talk.mp4"))
    >>> [record["text"] for record in join("talk.mp4", seen)]
    ['AB12 CDE']
    """
    faults: list[str] = []

    def sound() -> Iterator[Record]:
        for sample in samples:
            if "error" in sample:
                faults.append(sample["error"])
            else:
                yield sample

    tickers, tracker = Tickers(), Tracker()
    with closing(_Queue(name)) as queue:
        for view in tickers.sift(with_clocks_apart(_views(sound()))):
            queue.add([*tracker.see(*view), *tickers.finished()])
            yield from queue.before(
                min(view.end, tickers.start, *(tracklet.start for tracklet in tracker.tracklets))
            )
        queue.add([*tracker.finish(), *tickers.finished()])
        yield from queue.before(math.inf)
    if faults:
        yield {"source": name, "error": faults[0]}


def _views(samples: Iterable[Record]) -> Iterator[View]:
    """Each sample stands for the time up to halfway to its neighbours."""
    start = None
    for sample, following in pairwise(chain(samples, [None])):
        assert sample is not None
        end = sample["end"] if following is None else (sample["end"] + following["start"]) / 2
        yield View(sample["lines"], sample["start"] if start is None else start, end)
        start = end


class _Queue:
    """Finished tracks wait for those that began earlier. A logo holds back all, so they wait on disk."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.execute("CREATE TABLE tracks (start, y, x, record)")
        self._database.execute("CREATE INDEX by_time ON tracks (start, y, x)")

    def add(self, tracks: Iterable[Track]) -> None:
        rows = [(track.start, *track.polygon[0][::-1], json.dumps(track.to_record())) for track in tracks]
        self._database.executemany("INSERT INTO tracks VALUES (?, ?, ?, ?)", rows)

    def before(self, time: float) -> Iterator[Record]:
        limit = [round(time, 3)]
        for (record,) in self._database.execute(
            "SELECT record FROM tracks WHERE start < ? ORDER BY start, y, x", limit
        ):
            yield json.loads(record) | {"source": self._name}
        self._database.execute("DELETE FROM tracks WHERE start < ?", limit)

    def close(self) -> None:
        self._database.close()
