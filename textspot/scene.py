"""The result tree, and its JSON record.

Coordinates are pixels of the image as a viewer shows it: pixel (0, 0) covers the square from (0, 0)
to (1, 1). A polygon starts at the text's top left and runs clockwise.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from textspot import geometry
from textspot.errors import InputError
from textspot.geometry import Polygon

if TYPE_CHECKING:
    from PIL.Image import Image

    from textspot.pixels import Source


Record = dict[str, Any]


def as_polygon(points: Iterable[Iterable[float]]) -> Polygon:
    """Round corners to a tenth of a pixel, so that a result equals its own record."""
    listed = points.tolist() if isinstance(points, np.ndarray) else points
    return tuple([(round(10 * float(x)) / 10, round(10 * float(y)) / 10) for x, y in listed])


@dataclass(frozen=True, kw_only=True)
class _Located:
    text: str
    polygon: Polygon
    score: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "polygon", as_polygon(self.polygon))
        object.__setattr__(self, "score", round(float(self.score), 4))

    def __str__(self) -> str:
        return self.text

    def to_record(self) -> Record:
        return {"text": self.text, "polygon": [list(point) for point in self.polygon], "score": self.score}


@dataclass(frozen=True, kw_only=True)
class Char(_Located):
    """One recognised character.

    Parameters
    ----------
    text : str
        What was read.
    polygon : tuple of (x, y)
        Its oriented bounding box in pixels, clockwise from the text's top left.
    score : float
        The confidence, from 0 to 1.
    alternatives : tuple of (str, float)
        The reader's next best guesses, and their probabilities.

    Examples
    --------
    >>> box = [(0, 0), (40, 0), (40, 10), (0, 10)]
    >>> Char(text="O", polygon=box, score=0.6, alternatives=(("0", 0.4),)).to_record()["score"]
    0.6
    """

    alternatives: tuple[tuple[str, float], ...] = field(default=(), repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class Glyph:
    """The ink of one character: a boolean `mask` whose corner lies at (`left`, `top`) in the image.

    `scale` is image pixels per mask pixel, so that large letters keep small masks.
    """

    left: float
    top: float
    mask: np.ndarray
    scale: float = 1.0


@dataclass(frozen=True, kw_only=True)
class Word(_Located):
    """One word. Its `text` is empty if it cannot be read.

    Parameters
    ----------
    text : str
        What was read.
    polygon : tuple of (x, y)
        Its oriented bounding box in pixels, clockwise from the text's top left.
    score : float
        The confidence, from 0 to 1.
    raw : str
        The text before dictionary correction.
    outline : tuple of (x, y)
        For a curved word: n points along its top from its start, then n back along its bottom.
    chars : tuple of Char
        Its characters, if the reader gives them.
    glyphs : tuple of Glyph
        Each character's mask, if the detector segments them.
    foreign : bool
        It seems to be in a script that the reader does not know, which `lang` may read.

    Examples
    --------
    >>> box = [(0, 0), (40, 0), (40, 10), (0, 10)]
    >>> Word(text="OPEN", polygon=box).each_char()[1].polygon
    ((10.0, 0.0), (20.0, 0.0), (20.0, 10.0), (10.0, 10.0))
    """

    raw: str = ""
    outline: Polygon = field(default=(), repr=False)
    chars: tuple[Char, ...] = field(default=(), repr=False)
    glyphs: tuple[Glyph, ...] = field(default=(), repr=False, compare=False)
    foreign: bool = field(default=False, repr=False)

    def each_char(self) -> tuple[Char, ...]:
        """`chars`; or, if they do not spell the text, equal shares of the word, each as sure as the whole."""
        if [char.text for char in self.chars] == list(self.text):
            return self.chars
        share = 1 / max(len(self.text), 1)
        quads = [geometry.portion(self.polygon, n * share, (n + 1) * share) for n in range(len(self.text))]
        return tuple(
            Char(text=text, polygon=as_polygon(quad), score=self.score)
            for text, quad in zip(self.text, quads, strict=True)
        )

    def to_record(self) -> Record:
        outline = {"outline": [list(point) for point in self.outline]} if self.outline else {}
        return (
            super().to_record()
            | outline
            | ({"foreign": True} if self.foreign else {})
            | {"raw": self.raw, "chars": [char.to_record() for char in self.chars]}
        )

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Word:
        chars = tuple(Char(**_located_fields(char)) for char in record.get("chars", ()))
        return cls(
            **_located_fields(record),
            raw=record.get("raw", ""),
            outline=as_polygon(record.get("outline", ())),
            chars=chars,
            foreign=record.get("foreign", False),
        )


@dataclass(frozen=True, kw_only=True)
class Line(_Located):
    """Words on one baseline.

    Parameters
    ----------
    text : str
        What was read.
    polygon : tuple of (x, y)
        Its oriented bounding box in pixels, clockwise from the text's top left.
    score : float
        The confidence, from 0 to 1.
    angle : float
        Degrees counter-clockwise.
    words : tuple of Word
        In reading order.
    block : int
        The number, from 1, of the paragraph, table or sign that it is in.

    Examples
    --------
    >>> (line,) = textspot.read("shop.jpg").lines
    >>> line.text, abs(line.angle) < 3
    ('MARKET', True)
    """

    angle: float = 0.0
    words: tuple[Word, ...] = field(default=(), repr=False)
    block: int = 1

    def to_record(self) -> Record:
        words = [word.to_record() for word in self.words]
        return super().to_record() | {"angle": self.angle, "block": self.block, "words": words}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Line:
        words = tuple(Word.from_record(word) for word in record.get("words", ()))
        return cls(
            **_located_fields(record),
            angle=record.get("angle", 0.0),
            words=words,
            block=record.get("block", 1),
        )


class Origin:
    """The way back to a scene's image. It holds no pixels, so a list of scenes stays small."""

    def __init__(self, source: object) -> None:
        self._path = Path(source).absolute() if isinstance(source, str | os.PathLike) else None
        self._in_memory = None
        with suppress(TypeError):
            self._in_memory = weakref.ref(source)

    def source(self) -> Any:
        return self._path or (self._in_memory and self._in_memory())

    def __reduce__(self) -> tuple[Any, ...]:
        return Origin, (self._path,)


@dataclass(frozen=True, kw_only=True)
class Scene:
    """The text of one image.

    Parameters
    ----------
    source : str
        The image's path or name.
    page : int, optional
        From 1, if the file has several.
    width, height : int
        In pixels, as a viewer shows the image.
    lines : tuple of Line
        In reading order.
    frames : int
        More than 1 for an animation, of which only the first frame was read.
    origin : Origin, optional
        Where `draw` finds the image again.

    Examples
    --------
    >>> scene = textspot.read("shop.jpg")
    >>> scene.text, scene.width, len(scene.words)
    ('MARKET', 360, 1)
    """

    source: str = ""
    page: int | None = None
    width: int
    height: int
    lines: tuple[Line, ...] = ()
    frames: int = 1
    origin: Origin | None = field(default=None, repr=False, compare=False)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines if line.text)

    @property
    def words(self) -> tuple[Word, ...]:
        return tuple(word for line in self.lines for word in line.words)

    @property
    def blocks(self) -> tuple[tuple[Line, ...], ...]:
        return tuple(tuple(lines) for _, lines in groupby(self.lines, lambda line: line.block))

    def __str__(self) -> str:
        return self.text

    def draw(self, image: Source | None = None) -> Image:
        """Draw each word's bounding box and text on the image.

        Parameters
        ----------
        image : path, bytes, PIL image or ndarray, optional
            The default is the image that was read, or grey if that is gone.

        Returns
        -------
        PIL.Image.Image

        Examples
        --------
        >>> textspot.read("shop.jpg").draw().size
        (360, 160)
        """
        from PIL.Image import fromarray

        from textspot import overlay, pixels

        rgb = np.full((self.height, self.width, 3), 64, np.uint8)
        if image is not None:
            rgb = pixels.load_page(image, self.page)
        elif self.origin and (source := self.origin.source()) is not None:
            with suppress(InputError):
                rgb = pixels.load_page(source, self.page)
        return fromarray(overlay.draw(rgb, self.words))

    def _repr_png_(self) -> bytes | None:
        picture = self.draw()
        picture.thumbnail((1024, 1024))
        return picture._repr_png_()

    def to_record(self) -> Record:
        """The scene as plain data: one line of the JSON Lines output.

        Examples
        --------
        >>> Scene(source="blank.png", width=4, height=3).to_record()
        {'source': 'blank.png', 'width': 4, 'height': 3, 'lines': []}
        """

        page = {} if self.page is None else {"page": self.page}
        page |= {"frames": self.frames} if self.frames > 1 else {}
        lines = [line.to_record() for line in self.lines]
        return {"source": self.source, **page, "width": self.width, "height": self.height, "lines": lines}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Scene:
        """The scene of a JSON record.

        Parameters
        ----------
        record : mapping
            As `to_record` gives it.

        Raises
        ------
        InputError
            If it is the record of an input that failed.

        Examples
        --------
        >>> scene = textspot.read("shop.jpg")
        >>> Scene.from_record(scene.to_record()) == scene
        True
        """
        if "error" in record:
            raise InputError(record.get("source", ""), record["error"])
        return cls(
            source=record.get("source", ""),
            page=record.get("page"),
            frames=record.get("frames", 1),
            width=record["width"],
            height=record["height"],
            lines=tuple(Line.from_record(line) for line in record["lines"]),
        )


def _located_fields(record: Mapping[str, Any]) -> Record:
    return {"text": record.get("text", ""), "polygon": record["polygon"], "score": record.get("score", 1.0)}
