"""The method that lists a PDF's pages, each of which is then read as an item of its own."""

from collections.abc import Iterator

from textspot import pixels
from textspot.base import ImageReader
from textspot.scene import Record
from textspot.tasks.worker.items import Method


def _count(spotter: ImageReader, content: str | bytes) -> Iterator[Record]:
    yield {"pages": pixels.pdf_page_count(content, "")}


PAGING = Method("pages", _count)
