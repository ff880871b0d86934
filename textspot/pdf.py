"""A PDF's pages as pixels, through PDFium, each at a size that suits its text."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from typing import IO, Any

import numpy as np

from textspot.errors import Unusable

MAX_PAGES = 100_000
# Scales are pixels for each point, of which an inch has 72.
_OUTLINED_TEXT_SCALE, _MIN_SCALE, _MAX_SCALE = 200 / 72, 1.0, 600 / 72
# The font size in pixels that a page's small print is brought to.
_SMALL_PRINT = 24
# A page is not enlarged past this many pixels, though a scan keeps all that it has.
_AMPLE_PIXELS = 40e6
# A scan covers this share of its page. A smaller picture counts, but not a logo.
_SCAN_COVER, _PICTURE_COVER = 0.9, 0.05
# PDFium is not thread-safe, even between documents.
_PDFIUM = threading.RLock()

SizeCheck = Callable[[int, int], None]


def is_pdf(file: IO[bytes]) -> bool:
    start = file.read(32)
    file.seek(0)
    return start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF")


class Document:
    def __init__(self, file: IO[bytes]) -> None:
        import pypdfium2
        from pypdfium2 import raw

        file.seek(max(file.seek(0, os.SEEK_END) - 1024, 0))
        has_end = b"%%EOF" in file.read()
        with _PDFIUM:
            try:
                self._document = pypdfium2.PdfDocument(file)
            except pypdfium2.PdfiumError as error:
                is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
                cause = "is encrypted, and needs a password" if is_locked else "is damaged or cut short"
                raise Unusable(f"the PDF {cause}") from error
            self._count = len(self._document)
            # PDFium pieces together what is left of such a file, and leaves the rest of it blank.
            self._is_cut = not has_end and not raw.FPDF_DocumentHasValidCrossReferenceTable(self._document)
            if self._count > MAX_PAGES:
                self.close()
                raise Unusable(f"the PDF has {self._count:,} pages, more than {MAX_PAGES:,}")
            self._document.init_forms()

    def __len__(self) -> int:
        return self._count

    def close(self) -> None:
        with _PDFIUM:
            self._document.close()

    def rendered(self, numbers: range, check_size: SizeCheck) -> Iterator[tuple[int, np.ndarray]]:
        """Each of those pages that can be drawn; then an `Unusable`, if some could not."""
        from pypdfium2 import PdfiumError

        faults = {}
        for number in range(numbers.start, min(numbers.stop, len(self) + 1)):
            try:
                with _PDFIUM, closing(self._document[number - 1]) as page:
                    rgb = _drawn(page, check_size)
            except (PdfiumError, Unusable) as error:
                faults[number] = str(error) if isinstance(error, Unusable) else "it is damaged"
            else:
                yield number, rgb
        if self._is_cut and numbers.stop > len(self):
            faults[len(self)] = "the PDF is cut short, so text may be missing"
        if faults:
            raise Unusable(summary(faults))


def summary(faults: Mapping[int, str]) -> str:
    """One cause for all the pages that failed, by their numbers."""
    (number, cause), *others = faults.items()
    return f"page {number}: {cause}" + f" ({len(others)} more pages failed)" * bool(others)


def _drawn(page: Any, check_size: SizeCheck) -> np.ndarray:
    # PDFium rounds sides up, and a scan that is one pixel off is resampled.
    scale = _scale(page, check_size) * (1 - 2e-5)
    check_size(*(math.ceil(side * scale) for side in page.get_size()))
    with closing(page.render(scale, rev_byteorder=True)) as bitmap:
        return np.ascontiguousarray(bitmap.to_numpy())


def _scale(page: Any, check_size: SizeCheck) -> float:
    """A scan's own resolution; or else the least that keeps the small print and the pictures legible."""
    from pypdfium2 import raw

    area = max(math.prod(page.get_size()), 1)
    font_sizes, scans, pictures = list[float](), list[float](), list[float]()
    for part in page.get_objects([raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE]):
        across, down = _extent(part)
        if part.type == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = part.get_px_size()
            check_size(max(width, 1), max(height, 1))
            if across * down > _PICTURE_COVER * area:
                (scans if across * down > _SCAN_COVER * area else pictures).append(
                    max(width / across, height / down)
                )
        elif raw.FPDFTextObj_GetTextRenderMode(part) != raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            font_sizes.append(abs(part.get_font_size()) * down)
    if scans and not font_sizes and not pictures and min(page.get_size()) * max(scans) > 16:
        return max(scans)
    for_text = _SMALL_PRINT / max(np.percentile(font_sizes, 5), 1) if font_sizes else _OUTLINED_TEXT_SCALE
    wanted = min(max([for_text, *scans, *pictures]), _MAX_SCALE, math.sqrt(_AMPLE_PIXELS / area))
    return max(float(wanted), _MIN_SCALE)


def _extent(part: Any) -> tuple[float, float]:
    """The sides, in points on the page, of a part's unit square."""
    matrix = part.get_matrix()
    while part := part.container:
        matrix = matrix.multiply(part.get_matrix())
    return math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
