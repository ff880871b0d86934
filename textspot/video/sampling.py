"""Reading a few frames a second. Each gives a sample: a JSON record of its times and its lines."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textspot.base import ImageReader
from textspot.errors import InputError, UsageError
from textspot.io.files import File, size_of
from textspot.scene import Record
from textspot.threads import map_in_order
from textspot.video import changes, detections
from textspot.video.frames import WHOLE, Frame, Segment, frame_times, frames, seekable_length

RATE = 5.0
# The first sample in each period of this many seconds is read even if nothing changed. Segments start on a
# period, which is what makes their samples the same as those of one pass.
PERIOD = 10
# Just after a change the encoder has not caught up, and noise can hide dim text, so one look is too few.
_LOOKS = 3
_MOST_SEGMENTS = 10_000
# With fewer bytes than this to a segment, many may hold no frame, and counting the frames is quick.
_SPARSE_BYTES, _LEAST_FRAMES = 2**18, 50


class _Chosen(NamedTuple):
    """`rgb` is None if the frame looks like the last one that was read."""

    start: float
    end: float
    rgb: np.ndarray | None


def plan(file: File, seconds: float = 30) -> list[Segment]:
    """Cut a video into segments that can be read apart, without decoding it.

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
        step = PERIOD * math.ceil(max(seconds, length / _MOST_SEGMENTS) / PERIOD)
        count = max(1, round(length / step))
        is_sparse = count > 1 and size_of(file) < count * _SPARSE_BYTES
        firsts = _filled(file, step, count) if is_sparse else range(count)
    except InputError as error:
        if error.is_outage:
            raise
        return [WHOLE]
    starts = [float(index * step) for index in firsts]
    return [Segment(start, end) for start, end in pairwise([*starts, None])]  # type: ignore[arg-type]


def _filled(file: File, step: int, count: int) -> Sequence[int]:
    """The steps at which segments start, if each is to have enough frames to be worth a task."""
    counts = Counter(min(max(int(time // step), 0), count - 1) for time in frame_times(file))
    firsts, held = [0], 0
    for index in sorted(counts):
        if held >= _LEAST_FRAMES:
            firsts, held = [*firsts, index], 0
        held += counts[index]
    return firsts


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
            sample["lines"] = [detections.of_line(line) for line in spotter.read_lines(frame.rgb)]
        return sample

    lines: list[Record] = []
    for sample in map_in_order(read, chosen(), threads):
        lines = sample.setdefault("lines", lines)
        yield sample
    if faults:
        raise faults[0]


def _choose(every_frame: Iterator[Frame], rate: float) -> Iterator[_Chosen]:
    last_read, last_period, looks = np.zeros(0), None, 0
    for frame in every_frame:
        # A millisecond's grace, for containers that round their times.
        is_due = math.ceil((frame.start - 1e-3) * rate) < math.ceil((frame.end - 1e-3) * rate)
        if not is_due and not frame.is_last:
            continue
        rgb, period = frame.rgb(), frame.start // PERIOD
        thumbnail = changes.thumbnail(rgb)
        if period != last_period or changes.has_changed(last_read, thumbnail):
            looks = 0
        elif looks >= _LOOKS or changes.is_same(last_read, thumbnail):
            yield _Chosen(frame.start, frame.end, None)
            continue
        last_read, last_period, looks = thumbnail, period, looks + 1
        yield _Chosen(frame.start, frame.end, rgb)
