"""From any input to scenes and records, for whatever finds lines in pixels: text or plates."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager

import cv2
import numpy as np

from textspot import pixels
from textspot.errors import InputError
from textspot.languages import NEEDING_A_MODEL
from textspot.protocols import Detector
from textspot.scene import Line, Origin, Record, Scene


class ImageReader(ABC):
    # The detector whose words are the results, if one is; and whether those words are then read.
    detector: Detector | None = None
    reads_text = True

    @abstractmethod
    def read_lines(self, rgb: np.ndarray, *, cropped: bool = False) -> tuple[Line, ...]:
        """Read an RGB uint8 array."""

    @abstractmethod
    def identity(self) -> tuple[object, ...]:
        """All that decides a result apart from the image, for a store to hash."""

    def read(self, image: pixels.Source, *, cropped: bool = False) -> Scene:
        """Read one image, or the first page of a file.

        Parameters
        ----------
        image : path, bytes, binary file, PIL image or ndarray
            An array is height × width, with 1 to 4 channels in RGB order.
        cropped : bool
            The whole image is one word, so no detector runs.

        Returns
        -------
        Scene
            The lines, in reading order.

        Raises
        ------
        InputError
            If the image cannot be decoded.

        Examples
        --------
        >>> [word.text for word in textspot.Spotter().read("shop.jpg").words]
        ['MARKET']
        """
        with closing(self.read_pages(image, cropped=cropped)) as scenes:
            scene = next(scenes)
        if scene.page:
            name = scene.source or "the image"
            warnings.warn(f"{name} has several pages; `read_pages` reads them all", stacklevel=2)
        if scene.frames > 1:
            warn_of_unread_frames(scene.source or "the image", scene.to_record())
        return scene

    __call__ = read

    def read_pages(
        self, image: pixels.Source, *, name: str | None = None, cropped: bool = False
    ) -> Generator[Scene, None, None]:
        """Read every page of a file, each as it is asked for.

        Parameters
        ----------
        image : path, bytes, binary file, PIL image or ndarray
            An array is height × width, with 1 to 4 channels in RGB order.
        name : str, optional
            The scenes' `source`. The default is the path.
        cropped : bool
            The whole image is one word, so no detector runs.

        Yields
        ------
        Scene
            Its `page` counts from 1, and is None if the file has one page.

        Examples
        --------
        >>> [scene.page for scene in textspot.Spotter().read_pages("fax.tif")]
        [1, 2]
        """
        name = pixels.name_of(image) if name is None else name
        for page in pixels.pages(image, name):
            yield self.read_page(page, name, cropped=cropped, origin=Origin(image))

    def records(
        self,
        fetch: Callable[[], pixels.Source],
        name: str,
        *,
        cropped: bool = False,
        on_page: Callable[[np.ndarray, Scene], None] | None = None,
    ) -> list[Record]:
        """One for each page that was read, and then one for the input's fault, if it has one."""
        records = []
        try:
            for page in pixels.pages(fetch(), name):
                with _failing_alone(name):
                    scene = self.read_page(page, name, cropped=cropped)
                records.append(scene.to_record())
                if on_page:
                    on_page(page.rgb, scene)
        except InputError as error:
            records.append(error_record(name, error))
        return records

    def read_page(
        self, page: pixels.Page, name: str, *, cropped: bool = False, origin: Origin | None = None
    ) -> Scene:
        height, width = page.rgb.shape[:2]
        lines = self.read_lines(page.rgb, cropped=cropped)
        return Scene(
            source=name,
            page=page.number,
            width=width,
            height=height,
            lines=lines,
            frames=page.frames,
            origin=origin,
        )


class ForeignText:
    """True once a run's records have shown another script; as a string, what to tell the user."""

    def __init__(self) -> None:
        self._is_seen = False

    def watch(self, records: Iterable[Record]) -> Iterator[Record]:
        """Hand on the records of images, or a video's samples, whose lines have no words."""
        for record in records:
            pieces = (piece for line in record.get("lines", ()) for piece in line.get("words", [line]))
            self._is_seen = self._is_seen or any("foreign" in piece for piece in pieces)
            yield record

    def __bool__(self) -> bool:
        return self._is_seen

    def __str__(self) -> str:
        codes = ", ".join(NEEDING_A_MODEL)
        return f"some text seems to be in another script, and was left blank; --lang reads {codes}"


@contextmanager
def _failing_alone(name: str) -> Iterator[None]:
    try:
        yield
    except (MemoryError, cv2.error) as error:
        if isinstance(error, cv2.error) and error.code != cv2.Error.StsNoMem:
            raise
        raise InputError(name, "there is not enough memory to read the image") from error


def error_record(name: str, error: InputError) -> Record:
    return {"source": name, "error": error.cause}


def warn_of_unread_frames(name: str, record: Record) -> None:
    if "frames" in record:
        warnings.warn(f"{name}: only the first of its {record['frames']} frames was read", stacklevel=2)
