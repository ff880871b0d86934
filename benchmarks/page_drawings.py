"""Pages in columns, tables and receipts, with their words in reading order. Pillow draws them."""

import re
from pydoc_data.topics import topics

from PIL import Image, ImageDraw, ImageFont

from benchmarks.drawings import DISHES, GOODS, table

# Python's own manual is real prose that every machine has.
_SENTENCES = re.findall(r"[A-Z][a-z]*(?:,? [a-z]+){6,25}\.", " ".join(" ".join(topics.values()).split()))
WIDTH, HEIGHT, MARGIN = 1240, 1500, 90


class _Sheet:
    """`placed` holds each word with its box."""

    def __init__(self, font_path):
        self.image, self.font_path, self.placed = Image.new("RGB", (WIDTH, HEIGHT), "white"), font_path, []
        self.pen = ImageDraw.Draw(self.image)

    def write(self, words, size, left, width, y, bottom, *, leading=1.3, align="left", indent=0):
        """Wrap as many words as fit above `bottom`. Gives the next free place."""
        font, words = ImageFont.truetype(self.font_path, size), list(words)
        while words and y + size < bottom:
            line = [words.pop(0)]
            while words and font.getlength(" ".join([*line, words[0]])) < width - indent:
                line.append(words.pop(0))
            spare = width - indent - font.getlength(" ".join(line))
            x = left + indent + spare / 2 * (align == "centre")
            extra = min(spare / max(len(line) - 1, 1), size) if align == "justified" and words else 0
            for word in line:
                self.pen.text((round(x), round(y)), word, "black", font)
                self.placed.append((word, self.pen.textbbox((round(x), round(y)), word, font)))
                x += font.getlength(word + " ") + extra
            y, indent = y + leading * size, 0
        return y


def _prose(rng, sentences):
    return " ".join(rng.sample(_SENTENCES, sentences)).split()


def _title(rng, most):
    return [word.strip(",.").capitalize() for word in _prose(rng, 1)[: rng.randint(2, most)]]


def page(rng, font_path):
    """The picture, and each word with its box."""
    sheet, size, count = _Sheet(font_path), rng.randint(17, 24), rng.randint(1, 3)
    full, gutter = WIDTH - 2 * MARGIN, size * rng.uniform(1.2, 3)
    width = (full - gutter * (count - 1)) / count
    style = {"leading": rng.uniform(1.2, 1.55), "align": rng.choice(["left", "justified"])}
    indent, between = rng.choice([(0, size), (1.5 * size, 0)])
    y, ends = MARGIN, [HEIGHT - MARGIN] if rng.random() < 0.6 else [0.5 * HEIGHT, HEIGHT - MARGIN]
    for number, end in enumerate(ends):
        # A later title is centred, or else it would be the first column's own.
        align = "centre" if number else rng.choice(["left", "centre"])
        y = sheet.write(_title(rng, 7), round(size * rng.uniform(1.5, 2)), MARGIN, full, y, end, align=align)
        y += size * rng.uniform(0.6, 1.5)
        if rng.random() < 0.3:
            y = sheet.write(_prose(rng, 3), size, MARGIN, full, y, end, **style) + size
        for column in range(count):
            left, place = MARGIN + column * (width + gutter), y
            bottom = end if column < count - 1 or rng.random() < 0.6 else rng.uniform((y + end) / 2, end)
            while place < bottom - 2 * size:
                kind = rng.random()
                if kind < 0.2 and place < bottom - 7 * size:
                    place = sheet.write(
                        _title(rng, 4), round(1.2 * size), left, width, place + size / 2, bottom
                    )
                elif kind < 0.35 and place < bottom - 14 * size:
                    sheet.pen.rectangle((left, place + size / 2, left + width, place + 7 * size), "#b8c4d0")
                    caption = ["Figure", f"{rng.randint(1, 9)}.", *_prose(rng, 1)[:8]]
                    place = sheet.write(caption, size - 2, left, width, place + 7.5 * size, bottom) + size
                words = _prose(rng, rng.randint(2, 4))
                place = sheet.write(words, size, left, width, place, bottom, indent=indent, **style) + between
        y = end + 1.5 * size
    if rng.random() < 0.5:
        sheet.write([str(rng.randint(10, 99))], size, MARGIN, full, HEIGHT - 55, HEIGHT, align="centre")
    return sheet.image, sheet.placed


def report_table(rng, font_path):
    """Some of its cells are phrases, as a column's lines are."""
    cells = [
        lambda: rng.choice(GOODS.split("|")),
        lambda: " ".join(_prose(rng, 1)[: rng.randint(2, 5)]),
        lambda: f"{rng.uniform(1, 900):.2f}",
        lambda: str(rng.randint(10, 999)),
    ]
    kinds = rng.choices(cells, k=rng.randint(3, 5))
    rows = [[cell() for cell in kinds] for _ in range(rng.randint(5, 20))]
    return table(
        rng, font_path, rows, ["lr"[cells.index(cell) > 1] for cell in kinds], None, rng.random() < 0.5
    )


def receipt(rng, font_path):
    rows = [
        [str(rng.randint(1, 9)), rng.choice(DISHES.upper().split("|")), f"{rng.uniform(1, 40):.2f}"]
        for _ in range(rng.randint(5, 20))
    ]
    return table(rng, font_path, [*rows, ["", "TOTAL", f"{rng.uniform(40, 400):.2f}"]], "llr")
