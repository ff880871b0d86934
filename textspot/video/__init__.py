"""Text in video: each piece once, with when it was on screen.

Frames are sampled and read (`samples`), and the samples are joined into tracks (`join`). A sample
depends only on the video, so segments that were read apart give the same tracks as one pass.
"""

from collections.abc import Iterator

from textspot.base import ImageReader
from textspot.errors import InputError
from textspot.io import files
from textspot.spotter import Spotter
from textspot.video.frames import Segment, require_av
from textspot.video.sampling import RATE, plan, samples
from textspot.video.timeline import join
from textspot.video.tracks import Track

__all__ = [
    "RATE",
    "VERSION",
    "Segment",
    "Track",
    "join",
    "plan",
    "read",
    "require_av",
    "samples",
]

# Raise it whenever samples change, so that stores redo them.
VERSION = 3


def read(
    path: files.Location, spotter: ImageReader | None = None, *, rate: float = RATE, threads: int = 1
) -> Iterator[Track]:
    """Track the text in a video.

    Parameters
    ----------
    path : path or URL
        A local file, or an `s3://` object.
    spotter : Spotter or PlateSpotter, optional
        What reads each frame.
    rate : float
        How many frames a second are read.
    threads : int
        How many frames are read side by side.

    Yields
    ------
    Track
        By start time.

    Raises
    ------
    InputError
        If the video is damaged, after the tracks that could be read.

    Examples
    --------
    >>> [(track.start, track.end, track.text) for track in read("talk.mp4")]
    [(0.0, 1.0, 'AB12 CDE')]
    """
    seen = samples(spotter or Spotter(), files.at(path), rate=rate, threads=threads)
    for record in join(str(path), seen):
        if "error" in record:
            raise InputError(record["source"], record["error"])
        yield Track.from_record(record)
