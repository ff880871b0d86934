"""A copy of a video with what was read drawn on it."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import cv2

from textspot import overlay
from textspot.errors import InputError, UsageError
from textspot.io.atomic import replacing
from textspot.io.files import File, Location
from textspot.io.outputs import check_writable
from textspot.scene import Record, Word
from textspot.video.frames import frames, require_av

_CONTAINERS = {".mp4": "mp4", ".mov": "mov", ".mkv": "matroska"}
_TICK = Fraction(1, 90_000)


def check_annotated(path: Location) -> None:
    if Path(path).suffix.lower() not in _CONTAINERS:
        raise UsageError(f"{path}: an annotated video must end in {', '.join(_CONTAINERS)}")
    check_writable(path)


def annotate(file: File, samples: Iterable[Record], path: Location) -> None:
    """Write H.264 without sound. Each frame shows the lines of the sample nearest to it."""
    av = require_av()
    samples = (sample for sample in samples if "error" not in sample)
    nearest, following = next(samples, None), next(samples, None)
    if nearest is None:
        return
    with replacing(path) as stream, av.open(stream, "w", _CONTAINERS[Path(path).suffix.lower()]) as container:
        video = container.add_stream("h264", options={"preset": "veryfast", "bf": "0"})
        video.codec_context.time_base = _TICK
        last_tick = -1
        # The samples have already said what is wrong with a damaged video.
        with suppress(InputError):
            for frame in frames(file):
                while following and frame.start > (nearest["start"] + following["start"]) / 2:
                    nearest, following = following, next(samples, None)
                rgb = overlay.draw(frame.rgb(), [Word.from_record(line) for line in nearest["lines"]])
                # H.264 takes only even sizes.
                rgb = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
                if last_tick < 0:
                    video.codec_context.height, video.codec_context.width = rgb.shape[:2]
                picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
                last_tick = max(last_tick + 1, round(frame.start / _TICK))
                picture.pts, picture.time_base = last_tick, _TICK
                container.mux(video.encode(picture))
        container.mux(video.encode(None))
