"""A video's frames with the times they are on screen, decoded by PyAV."""

import math
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from textspot.errors import InputError, UsageError
from textspot.io import files
from textspot.io.files import File
from textspot.pixels import MAX_PIXELS
from textspot.video.display import displayed

# No playlists: FFmpeg would fetch whatever they name.
_CONTAINERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,gif,apng,h264,hevc,m4v,mxf,nut,ivf,yuv4mpegpipe"
)
# How far the last packet may fall short of the length that the header gives, in seconds.
_SLACK = 0.5
_TRANSPORT_PACKET_BYTES = (188, 192, 204)


@dataclass(frozen=True)
class Segment:
    """The frames that appear from `start` seconds up to `end`; None is the end of the video."""

    start: float = 0.0
    end: float | None = None


WHOLE = Segment()


@dataclass(frozen=True)
class Frame:
    """On screen from `start` to `end` seconds. `stretch` is the width of its pixels over their height."""

    source: str
    start: float
    end: float
    picture: Any
    stretch: float
    is_last: bool = False

    def rgb(self) -> np.ndarray:
        """As a player shows it."""
        try:
            return displayed(self.picture, self.stretch)
        except require_av().FFmpegError as error:
            cause = f"its pixel format, {self.picture.format.name}, cannot be turned into RGB"
            raise InputError(self.source, cause) from error


def require_av() -> Any:
    try:
        import av
    except ImportError as error:
        raise UsageError("video needs PyAV, the extra `video`: pip install '.[video]'") from error
    return av


def seekable_length(file: File) -> float | None:
    """The length in seconds that the header gives, if a time finds one place in the file."""
    with _opened(file) as (container, _):
        # Broadcast streams may start their clock again anywhere.
        return None if container.format.name in ("mpegts", "mpeg") else _declared_length(container)


def frame_times(file: File) -> Iterator[float]:
    """When each frame appears, as far as the file is sound, in the order in which they are stored."""
    with _opened(file) as (container, stream), suppress(require_av().FFmpegError):
        origin = (container.start_time or 0) / 1e6
        yield from (float(p.pts * p.time_base) - origin for p in container.demux(stream) if p.pts is not None)


def frames(file: File, segment: Segment = WHOLE) -> Generator[Frame, None, None]:
    """Every frame of the segment that can be decoded; then an `InputError`, if some could not."""
    end = math.inf if segment.end is None else segment.end
    # In some containers a seek overshoots, so try from further back until it does not.
    for lead in (0, 4, 20, math.inf):
        seek_to = max(0.0, segment.start - lead)
        with _opened(file) as (container, stream):
            decoder = _Decoder(file.location, container, stream)
            has_begun = not seek_to
            for frame in decoder.frames(seek_to):
                has_begun = has_begun or frame.start <= segment.start
                if not has_begun or frame.start >= end:
                    break
                if frame.start >= segment.start:
                    yield frame
            if has_begun:
                if fault := decoder.fault(segment.start, end):
                    raise InputError(file.location, fault)
                return


class _Decoder:
    """Goes on past a damaged packet, and remembers it."""

    def __init__(self, source: str, container: Any, stream: Any) -> None:
        self.source, self.container, self.stream = source, container, stream
        self.origin = (container.start_time or 0) / 1e6
        self.damaged_at: list[float] = []
        self.reached = 0.0
        self.is_at_end = False
        self.has_frames = False

    def frames(self, seek_to: float) -> Iterator[Frame]:
        stretch = min(max(float(self.stream.sample_aspect_ratio or 1), 0.25), 4)
        usual_length = 1 / float(self.stream.guessed_rate or 25)
        held, start, shift = None, -usual_length, 0.0
        for picture in self._pictures(seek_to):
            time = start + usual_length if picture.time is None else picture.time - self.origin + shift
            if held is not None and time < start - 1:  # recordings joined end to end start their clocks again
                shift += start + usual_length - time
                time = start + usual_length
            time = round(max(time, start, 0.0), 6)
            if held is not None:
                yield Frame(self.source, start, time, held, stretch)
            held, start, self.has_frames = picture, time, True
        self.is_at_end = True
        if held is not None:
            length = float(held.duration * self.stream.time_base) if held.duration else usual_length
            self.reached = max(self.reached, start + length)
            yield Frame(self.source, start, start + length, held, stretch, is_last=True)

    def fault(self, start: float, end: float) -> str | None:
        declared = _declared_length(self.container)
        if self.is_at_end and declared and self.reached < declared - _SLACK:
            return f"the video is cut short: it ends after {self.reached:.1f} s of {declared:.1f} s"
        if (
            self.is_at_end
            and self.container.format.name == "mpegts"
            and _ends_inside_a_packet(self.container)
        ):
            return f"the video is cut short: it ends after {self.reached:.1f} s, inside a packet"
        if not self.has_frames:
            return "the video has no frame that can be decoded"
        damaged = [time for time in self.damaged_at if start <= time < end]
        return f"the video is damaged or cut short at {damaged[0]:.1f} s" if damaged else None

    def _pictures(self, seek_to: float) -> Iterator[Any]:
        av = require_av()
        try:
            if seek_to:
                self.container.seek(int((seek_to + self.origin) / self.stream.time_base), stream=self.stream)
            # Every stream, since the sound may outlast the picture.
            for packet in self.container.demux():
                if packet.pts is not None:
                    packet_end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self.reached = max(self.reached, packet_end - self.origin)
                if packet.size and packet.stream.index == self.stream.index:
                    yield from self._decode(packet)
        except av.FFmpegError:
            self._note_damage()
        yield from self._decode(None)

    def _decode(self, packet: Any) -> list[Any]:
        try:
            pictures = self.stream.decode(packet)
        except require_av().FFmpegError:
            self._note_damage()
            return []
        if (packet is not None and packet.is_corrupt) or any(picture.is_corrupt for picture in pictures):
            self._note_damage()
        for picture in pictures:
            picture.time_base = self.stream.time_base
        return pictures

    def _note_damage(self) -> None:
        if not self.damaged_at or self.reached > self.damaged_at[-1] + 1:
            self.damaged_at.append(self.reached)


def _ends_inside_a_packet(container: Any) -> bool:
    return all(container.size % length for length in _TRANSPORT_PACKET_BYTES)


def _declared_length(container: Any) -> float | None:
    if not container.duration or container.duration <= 0:
        return None
    # Matroska counts its length from 0, and the others from their first frame.
    late_start = container.start_time or 0 if "matroska" in container.format.name else 0
    return (container.duration - late_start) / 1e6


@contextmanager
def _opened(file: File) -> Iterator[tuple[Any, Any]]:
    av = require_av()
    if not files.size_of(file):
        raise InputError(file.location, "the file is empty")
    with ExitStack() as stack:
        try:
            content = stack.enter_context(files.seekable(file))
            options = {"format_whitelist": _CONTAINERS}
            # From version 19 PyAV takes any bytes in metadata, and no longer takes this keyword.
            lenience = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
            container = stack.enter_context(av.open(content, "r", container_options=options, **lenience))
        except av.FFmpegError as error:
            cause = "the file is not a video, or is cut short before its index"
            raise InputError(file.location, cause) from error
        except OSError as error:
            raise InputError(file.location, str(error.strerror or error).lower()) from error
        stream = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise InputError(file.location, "the file has no picture that can be decoded")
        if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
            raise InputError(file.location, f"its frames have more than {MAX_PIXELS // 10**6} megapixels")
        stream.codec_context.thread_count = 1
        yield container, stream
