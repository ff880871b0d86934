"""textspot as OCRmyPDF's engine: `ocrmypdf --plugin textspot.ocrmypdf in.pdf out.pdf`."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from ocrmypdf import Baseline, BoundingBox, OcrClass, OcrElement, OcrEngine, OrientationConfidence, hookimpl
from ocrmypdf.builtin_plugins import tesseract_ocr
from ocrmypdf.exceptions import BadArgsError
from PIL import Image

from textspot import __version__, export
from textspot.scene import Line, Scene, Word
from textspot.spotter import Spotter
from textspot.threads import limit_threads

# ISO 639-2, as OCRmyPDF names them. The reader needs no hint, so these only pass OCRmyPDF's check.
_LANGUAGES = (
    "bel bos bul cat ces cym dan deu ell eng epo est eus fin fra gle glg hrv hun isl ita lat lav lit mkd mlt "
    "nld nor pol por ron rus slk slv spa sqi srp swe tur ukr vie"
)
# The share of a line's height that lies below its baseline.
_DESCENT = 0.2
_LEVEL_DEGREES = 1.0
# OCRmyPDF turns a page at a confidence of 14.
_FULL_CONFIDENCE = 20


@hookimpl
def initialize(plugin_manager: Any) -> None:
    # It would stop the run if Tesseract were not installed.
    plugin_manager.set_blocked(tesseract_ocr.__name__)


# OCRmyPDF looks at Tesseract's options whatever its engine.
add_options, register_options = tesseract_ocr.add_options, tesseract_ocr.register_options


@hookimpl
def check_options(options: Any) -> None:
    if options.pdf_renderer == "sandwich":
        raise BadArgsError("textspot draws no PDF of its own; leave out --pdf-renderer sandwich")


@hookimpl
def get_ocr_engine(options: Any) -> OcrEngine | None:
    return _Engine() if getattr(options, "ocr_engine", "auto") == "auto" else None


class _Engine(OcrEngine):
    def __str__(self) -> str:
        return f"textspot {__version__}"

    @staticmethod
    def version() -> str:
        return __version__

    @staticmethod
    def creator_tag(options: Any) -> str:
        return str(_Engine())

    @staticmethod
    def languages(options: Any) -> set[str]:
        return set(_LANGUAGES.split())

    @staticmethod
    def get_orientation(input_file: Path, options: Any) -> OrientationConfidence:
        angles, weights = _angles(_spotter().read(input_file))
        votes = np.bincount(np.round(-angles / 90).astype(int) % 4, weights, 4)
        return OrientationConfidence(
            90 * int(votes.argmax()), _FULL_CONFIDENCE * votes.max() / (votes.sum() + 5)
        )

    @staticmethod
    def get_deskew(input_file: Path, options: Any) -> float:
        angles, weights = _angles(_spotter().read(input_file))
        tilts = np.repeat((angles + 45) % 90 - 45, weights)
        return -float(np.median(tilts)) if len(tilts) else 0.0

    @staticmethod
    def supports_generate_ocr() -> bool:
        return True

    @staticmethod
    def generate_ocr(input_file: Path, options: Any, page_number: int = 0) -> tuple[OcrElement, str]:
        scene = _spotter().read(input_file)
        with Image.open(input_file) as image:
            dpi = float(image.info.get("dpi", (72,))[0])
        blocks = [
            OcrElement(
                OcrClass.PARAGRAPH, _box(lines), children=[part for line in lines for part in _lines(line)]
            )
            for lines in scene.blocks
        ]
        whole = BoundingBox(0, 0, scene.width, scene.height)
        return OcrElement(
            OcrClass.PAGE, whole, children=blocks, dpi=dpi, page_number=page_number
        ), scene.text + "\n"

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: Any) -> None:
        record = _spotter().read(input_file).to_record()
        export.save([record], output_hocr, "hocr")
        export.save([record], output_text, "text")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: Any) -> None:
        raise BadArgsError("textspot draws no PDF of its own")


@cache
def _spotter() -> Spotter:
    # OCRmyPDF reads several pages side by side.
    limit_threads(1)
    return Spotter()


def _angles(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    return np.array([line.angle for line in scene.lines]), np.array(
        [len(line.text) for line in scene.lines], int
    )


def _lines(line: Line) -> Iterator[OcrElement]:
    """PDF readers break sloping words apart, so each is set level, as a line of its own."""
    words, turn = [word for word in line.words if word.text], 90 * round(line.angle / 90)
    for own in [words] if abs(line.angle - turn) < _LEVEL_DEGREES and words else [[word] for word in words]:
        box, children = (
            _box(own),
            [OcrElement(OcrClass.WORD, _box([w]), text=w.text, confidence=w.score) for w in own],
        )
        baseline = Baseline(0, -_DESCENT * (box.width if turn % 180 else box.height))
        yield OcrElement(OcrClass.LINE, box, children=children, baseline=baseline, textangle=float(turn))


def _box(parts: Sequence[Word | Line]) -> BoundingBox:
    corners = np.concatenate([part.polygon for part in parts])
    return BoundingBox(*corners.min(0).tolist(), *corners.max(0).tolist())
