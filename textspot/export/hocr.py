"""hOCR 1.2: one XHTML document with a page for each image."""

from collections.abc import Iterable, Iterator
from html import escape
from itertools import count
from typing import IO

from textspot import __version__
from textspot.export.records import blocks, bounds, encoded, images
from textspot.io.text import one_line
from textspot.scene import Record

_HEAD = f"""\
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<title>textspot</title>
<meta name="ocr-system" content="textspot {__version__}"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""


def write(records: Iterable[Record], stream: IO[bytes]) -> None:
    stream.write(encoded(_HEAD))
    for page, record in images(records, "hocr"):
        stream.write(encoded("".join(_page(page, record))))
    stream.write(b"</body>\n</html>\n")


def _page(page: int, image: Record) -> Iterator[str]:
    # Readers split a title at every semicolon, quoted or not.
    name = escape(one_line(image["source"]).replace(";", "%3B"))
    title = f"bbox 0 0 {image['width']} {image['height']}; ppageno {page - 1}; image &quot;{name}&quot;"
    yield f'<div class="ocr_page" id="page_{page}" title="{title}">\n'
    numbers = count(1)
    for block_number, lines in enumerate(blocks(image), 1):
        box = f"bbox {' '.join(map(str, bounds(lines, image)))}"
        yield f'<div class="ocr_carea" id="block_{page}_{block_number}" title="{box}">'
        yield f'<p class="ocr_par" id="par_{page}_{block_number}" title="{box}">\n'
        for line in lines:
            yield from _line(f"{page}_{next(numbers)}", line, image)
        yield "</p></div>\n"
    yield "</div>\n"


def _line(name: str, line: Record, image: Record) -> Iterator[str]:
    title = f"{_place(line, image)}; textangle {line['angle'] % 360:g}"
    yield f' <span class="ocr_line" id="line_{name}" title="{title}">\n'
    for number, word in enumerate(line["words"], 1):
        title = f"{_place(word, image)}; x_wconf {round(100 * word['score'])}"
        yield f'  <span class="ocrx_word" id="word_{name}_{number}" title="{title}">'
        yield f"{escape(one_line(word['text']))}</span>\n"
    yield " </span>\n"


def _place(part: Record, image: Record) -> str:
    # The grammar has no minus sign.
    corners = " ".join(
        f"{min(max(round(x), 0), image['width'])} {min(max(round(y), 0), image['height'])}"
        for x, y in part["polygon"]
    )
    return f"bbox {' '.join(map(str, bounds([part], image)))}; poly {corners}"
