"""Reading a few frames a second. Each gives a sample: a JSON record of its times and its lines."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from textspot.base import ImageReader
from textspot.errors import InputError, UsageError
from textspot.io.files import File
from textspot.scene import Line, Record
from textspot.threads import map_in_order
from textspot.video.frames import WHOLE, Frame, Segment, frames, seekable_length

RATE = 5.0
# The first sample in each period of this many seconds is read even if nothing changed. Segments start on a
# period, which is what makes their samples the same as those of one pass.
PERIOD = 10
# The change in grey levels, in any 4×4 block, that has a frame read again.
CHANGE = 10
_MOST_SEGMENTS = 10_000


class _Chosen(NamedTuple):
    """`rgb` is None if the frame looks like the last one that was read."""

    start: float
    end: float
    rgb: np.ndarray | None


def plan(file: File, seconds: float = 30) -> list[Segment]:
    """Cut a video into segments that can be read apart, from its header alone.

    Parameters
    ----------
    file : File
        As `textspot.io.files.at` gives it.
    seconds : float
        About how long a segment is.

    Returns
    -------
    list of Segment

    Examples
    --------
    >>> plan(textspot.io.files.at("talk.mp4"))
    [Segment(start=0.0, end=None)]
    """
    try:
        length = seekable_length(file) or 0
    except InputError as error:
        if error.is_outage:
            raise
        return [WHOLE]
    step = PERIOD * math.ceil(max(seconds, length / _MOST_SEGMENTS) / PERIOD)
    starts = [float(index * step) for index in range(max(1, round(length / step)))]
    return [Segment(start, end) for start, end in pairwise([*starts, None])]  # type: ignore[arg-type]


def samples(
    spotter: ImageReader, file: File, segment: Segment = WHOLE, *, rate: float = RATE, threads: int = 1
) -> Iterator[Record]:
    """Read each frame that is on screen at a multiple of 1/`rate`.

    Parameters
    ----------
    spotter : Spotter or PlateSpotter
        What reads each frame.
    file : File
        As `textspot.io.files.at` gives it.
    segment : Segment
        One of `plan`'s. The default is the whole video.
    rate : float
        How many frames a second are read.
    threads : int
        How many frames are read side by side.

    Yields
    ------
    dict
        A frame's `start`, `end` and `lines`; last, `error` if the video is damaged.

    Examples
    --------
    >>> first = next(samples(textspot.Spotter(), textspot.io.files.at("talk.mp4")))
    >>> first["start"], first["lines"][0]["text"]
    (0.0, 'AB12 CDE')
    """
    try:
        yield from samples_until_fault(spotter, file, segment, rate=rate, threads=threads)
    except InputError as error:
        yield {"error": error.cause}


def samples_until_fault(
    spotter: ImageReader, file: File, segment: Segment = WHOLE, *, rate: float = RATE, threads: int = 1
) -> Iterator[Record]:
    """Every sample that can be read; then an `InputError`, if some could not."""
    if not 0 < rate <= 1000:
        raise UsageError(f"the rate must be above 0 and at most 1000 frames a second, not {rate}")
    faults: list[InputError] = []

    def chosen() -> Iterator[_Chosen]:
        try:
            yield from _choose(frames(file, segment), rate)
        except InputError as error:
            faults.append(error)

    def read(frame: _Chosen) -> Record:
        sample: Record = {"start": frame.start, "end": frame.end}
        if frame.rgb is not None:
            sample["lines"] = [_detection(line) for line in spotter.read_lines(frame.rgb)]
        return sample

    lines: list[Record] = []
    for sample in map_in_order(read, chosen(), threads):
        lines = sample.setdefault("lines", lines)
        yield sample
    if faults:
        raise faults[0]


def _choose(every_frame: Iterator[Frame], rate: float) -> Iterator[_Chosen]:
    last_read, last_period = np.zeros(0), None
    for frame in every_frame:
        # A millisecond's grace, for containers that round their times.
        is_due = math.ceil((frame.start - 1e-3) * rate) < math.ceil((frame.end - 1e-3) * rate)
        if not is_due and not frame.is_last:
            continue
        thumbnail, period = frame.thumbnail(), frame.start // PERIOD
        is_comparable = period == last_period and thumbnail.shape == last_read.shape
        if is_comparable and cv2.norm(thumbnail, last_read, cv2.NORM_INF) < CHANGE:
            yield _Chosen(frame.start, frame.end, None)
        else:
            last_read, last_period = thumbnail, period
            yield _Chosen(frame.start, frame.end, frame.rgb())


def _detection(line: Line) -> Record:
    """Stores name the characters' confidences `sureness`."""
    confidences: list[float] = []
    for word in line.words:
        if word.text:
            confidences += [0.5] * bool(confidences) + [round(char.score, 2) for char in word.each_char()]
    polygon = [list(point) for point in line.polygon]
    return {"text": line.text, "polygon": polygon, "score": line.score, "sureness": confidences}
