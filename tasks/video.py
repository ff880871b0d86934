"""The two methods that read a video: one cuts it into segments, and the other samples a segment."""

from collections.abc import Iterator
from dataclasses import asdict

from textspot import video
from textspot.base import ImageReader
from textspot.io.files import File
from textspot.scene import Record
from textspot.tasks.worker.items import Method
from textspot.video.sampling import samples_until_fault


def _plan(spotter: ImageReader, file: File) -> Iterator[Record]:
    return map(asdict, video.plan(file))


CUTTING = Method("segments", _plan, version=video.VERSION, streamed=True)
SAMPLING = Method("samples", samples_until_fault, version=video.VERSION, streamed=True)
