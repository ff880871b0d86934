"""Pages and screens: prose, tables, receipts and interfaces, set at the very size that they are shown."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.random import Generator

from textspot import geometry
from textspot.datasets.labels import Label
from textspot.datasets.synthetic import backgrounds, camera, paint, text_sampler
from textspot.datasets.synthetic.assets import Assets, FontKind
from textspot.datasets.synthetic.fonts import Font, can_draw
from textspot.datasets.synthetic.languages import word_of
from textspot.datasets.synthetic.sampling import integer, log_uniform, pick
from textspot.datasets.synthetic.typeset import Lettering, Setting, set_line
from textspot.scene import as_polygon

_FONT_KINDS: tuple[FontKind, ...] = ("office",) * 5 + ("text",) * 4 + ("mono", "mono", "any")


@dataclass
class _Page:
    """A page, and the block that is being written on it: `room` wide, from `left`, and down to `y` so far."""

    rng: Generator
    assets: Assets
    image: np.ndarray
    colour: backgrounds.Colour
    font: Font
    setting: Setting
    em: int
    left: float = 0.0
    room: float = 0.0
    y: float = 0.0
    labels: list[Label] = field(default_factory=list)

    def typeset(self, tokens: list[str]) -> Lettering:
        """A font that cannot draw the text gives way to one that can."""
        text = "".join(tokens)
        if not self.assets.can_spell(text):
            tokens, self.font = self.assets.phrase(self.rng, 1, self.font)
        elif not can_draw(self.font, text):
            if font := self.assets.font_for(self.rng, text, "text"):
                self.font = font
            else:
                tokens, self.font = self.assets.phrase(self.rng, 1, self.font)
        return set_line(self.rng, tokens, self.font, self.em, self.setting)

    def words(self, count: int, language: str | None = None, case: str | None = None) -> Lettering:
        tokens, self.font = self.assets.phrase(self.rng, count, self.font, language, case, "text")
        return self.typeset(tokens)

    def write(self, line: Lettering, x: float, room: float = np.inf) -> float:
        """Put as many words as fit in `room` on the current baseline. Gives where they end."""
        x, y = round(x), round(self.y + line.to_ems[1, 2] * self.em)
        end, start = 0, 0
        for text in line.tokens:
            cells = line.cells[start : start + len(text)]
            start += len(text)
            (left, top), (right, bottom) = cells[:, :2].min(0), cells[:, 2:].max(0)
            if right > min(room, self.image.shape[1] - x) or not 0 <= y <= len(self.image) - len(line.ink):
                break
            end = int(right)
            box = geometry.upright_box(x + left, y + top, x + right, y + bottom)
            self.labels.append(Label(as_polygon(box), text))
        if end:
            cover = line.ink[:, :end].astype(np.float32) / 255
            paint.blend(self.image[y : y + len(cover), x : x + cover.shape[1]], self.colour, cover)
        return x + end

    def rule(self, left: float, top: float, right: float, bottom: float, strength: float = 1.0) -> None:
        """A line or a filled box."""
        area = self.image[
            max(round(top), 0) : max(round(bottom), -1) + 1, max(round(left), 0) : round(right) + 1
        ]
        if area.size:
            paint.blend(area, self.colour, np.full(area.shape[:2], strength, np.float32))


def render_page(
    rng: Generator,
    assets: Assets,
    width: int,
    height: int,
    em: int,
    sparseness: float = 1.0,
    *,
    is_tricky: bool = False,
) -> tuple[np.ndarray, list[Label]]:
    """`em` is the font size of most of the text, in pixels. `sparseness` widens the gaps between blocks.

    A page that `is_tricky` has only lines whose sense hangs on small marks.
    """
    # A scan of the smallest print leaves nothing to read.
    is_printed = rng.random() < (0.4 if em > 9 else 0.1)
    level = pick(rng, (255, 255, rng.uniform(215, 255)))
    paper = (level, level, level) if is_printed or rng.random() < 0.5 else backgrounds.random_colour(rng)
    image = np.full((height, width, 3), paper, np.uint8)
    page = _Page(rng, assets, image, paper, assets.fonts[0], Setting(), em)
    columns = max(min(integer(rng, 1, 3), width // (14 * em)), 1)
    sparseness *= pick(rng, (1, 1, 1, 3, 10))
    blocks = _BLOCKS if sparseness < 10 else (_lone_word, _lone_word, *_BLOCKS[:5])
    for column in range(columns):
        page.y = rng.uniform(0, min(2 * em * sparseness**0.7, height / 2))
        while page.y < height - em:
            indent = em * rng.uniform(0.2, 2.5)
            page.left, page.room = column * width / columns + indent, width / columns - indent - em
            _restyle(page, em, is_printed)
            pick(rng, (_tricky_lines,) if is_tricky else blocks)(page)
            page.y += em * rng.uniform(0.5, 2) * sparseness
    if is_printed:
        return camera.scan(rng, image, em), page.labels
    return camera.compress(rng, image) if rng.random() < 0.25 else image, page.labels


def _restyle(page: _Page, em: int, is_printed: bool) -> None:
    rng = page.rng
    page.em = em if rng.random() < 0.75 else max(round(em * log_uniform(rng, 0.8, 1.9)), min(em, 8))
    page.font = page.assets.font_for(rng, "", pick(rng, _FONT_KINDS)) or page.font
    page.setting = Setting(
        tracking=pick(rng, (0, 0, 0, rng.uniform(-0.03, 0.08))),
        word_gap=rng.uniform(0.22, pick(rng, (0.3, 0.4))),
        curly=rng.random() < 0.5,
        is_hinted=True,
        has_whole_steps=rng.random() < 0.4,
    )
    is_light = page.image[0, 0].mean() > 127
    tone = pick(rng, (0, rng.uniform(0, 70))) if is_light else rng.uniform(200, 255)
    page.colour = (tone, tone, tone)
    if not is_printed and rng.random() < 0.3:
        page.colour = paint.random_finish(rng, page.image[:2, :2], 0).colour


def _paragraph(page: _Page) -> None:
    rng = page.rng
    language, case = page.assets.language(rng), pick(rng, ("lower",) * 6 + ("title", "upper"))
    leading, is_underlined = rng.uniform(1.1, 1.7), rng.random() < 0.06
    if rng.random() < 0.2:
        page.setting = replace(page.setting, word_gap=rng.uniform(0.3, 0.8))
    for _ in range(integer(rng, 1, 12)):
        page.y += leading * page.em
        count = min(int(page.room / page.em / 3.2) + 1, 24)
        end = page.write(page.words(count, language, case), page.left, page.room)
        if is_underlined:
            page.rule(page.left, page.y + 0.12 * page.em, end, page.y + 0.12 * page.em)


def _table(page: _Page) -> None:
    rng, em = page.rng, page.em
    kinds = [text_sampler.column_kind(rng) for _ in range(integer(rng, 2, 9))]
    kinds = ["9"] * len(kinds) if rng.random() < 0.35 else kinds
    kinds[pick(rng, (0, 0, 1))] = "w"
    has_heading, height = rng.random() < 0.6, em * log_uniform(rng, 1.15, 2.4)
    rows = [
        [
            page.typeset(
                [
                    word_of(rng, "english")[: integer(rng, 3, 7)].capitalize()
                    for _ in range(pick(rng, (1, 1, 1, 2)) if number and kind == "w" else 1)
                ]
            )
            if kind == "w" or (has_heading and not number)
            else page.typeset(text_sampler.filled(rng, kind).split("~"))
            for kind in kinds
        ]
        for number in range(integer(rng, 2, 10))
    ]
    padding = em * log_uniform(rng, 0.35, 2)
    edges = page.left + np.cumsum(
        [0, *(np.max([[cell.ink.shape[1] for cell in row] for row in rows], 0) + 2 * padding)]
    )
    edges = edges[: max(np.searchsorted(edges, page.left + page.room), 1)]
    aligns = [0 if kind == "w" else pick(rng, (0, 0.5, 1)) for kind in kinds]
    look, strength, top = pick(rng, ("grid", "grid", "rows", "stripes", "", "")), rng.uniform(0.2, 1), page.y
    for number, row in enumerate(rows):
        start = page.y
        if look == "stripes" and number % 2:
            page.rule(edges[0], start, edges[-1], start + height, 0.1)
        page.y = start + height / 2 + 0.3 * em
        for cell, left, right, align in zip(row, edges, edges[1:], aligns, strict=False):
            if rng.random() < 0.95:
                page.write(cell, left + padding + align * (right - left - 2 * padding - cell.ink.shape[1]))
        page.y = start + height
        for y in (start, page.y) if look in ("grid", "rows") else ():
            page.rule(edges[0], y, edges[-1], y, strength)
    for x in edges if look == "grid" else ():
        page.rule(x, top, x, page.y, strength)


def _form(page: _Page) -> None:
    """Receipts and forms: a name at the left, and a value at the right or on a rule."""
    rng, em = page.rng, page.em
    case, leading = pick(rng, ("upper", "title")), rng.uniform(1.15, 2)
    kind, room, is_ruled = text_sampler.column_kind(rng), min(page.room, 28 * em), rng.random() < 0.3
    for _ in range(integer(rng, 2, 8)):
        page.y += leading * em
        if rng.random() < 0.1:
            for x in np.arange(page.left, page.left + room, 0.6 * em):
                page.rule(x, page.y - 0.3 * em, x + 0.35 * em, page.y - 0.3 * em)
            continue
        end = page.write(page.words(integer(rng, 1, 3), "english", case), page.left, 0.6 * room)
        value = page.words(1) if kind == "w" else page.typeset(text_sampler.filled(rng, kind).split("~"))
        start = page.left + room - value.ink.shape[1]
        if is_ruled:
            page.rule(end + 0.3 * em, page.y + 0.15 * em, page.left + room, page.y + 0.15 * em)
            start = min(start, end + em * rng.uniform(0.8, 4))
        if start > end + 0.5 * em:
            page.write(value, start)


def _toolbar(page: _Page) -> None:
    """Menus, buttons and icons."""
    rng, em = page.rng, page.em
    page.y += 1.8 * em
    x, look, gap = page.left, pick(rng, ("", "button", "frame", "icon")), em * rng.uniform(1.2, 3)
    while x < page.left + page.room - 6 * em and rng.random() < 0.9:
        if look == "icon":
            icon = page.image[
                max(round(page.y - em), 0) : round(page.y + 0.3 * em), round(x) : round(x + 1.3 * em)
            ]
            if min(icon.shape[:2]) > 3:
                paint.paint_pictogram(rng, icon, page.assets, 0.65 * em, 0.65 * em, 1.1 * em)
            x += 1.7 * em
        end = page.write(page.words(pick(rng, (1, 1, 2)), "english", "title"), x, page.left + page.room - x)
        left, top, right, bottom = x - 0.45 * em, page.y - 1.15 * em, end + 0.45 * em, page.y + 0.5 * em
        if look == "button":
            page.rule(left, top, right, bottom, 0.15)
        elif look == "frame":
            cv2.rectangle(page.image, (round(left), round(top)), (round(right), round(bottom)), page.colour)
        x = end + gap
    page.y += 0.5 * em


def _picture(page: _Page) -> None:
    top, left = round(page.y), round(page.left)
    area = page.image[
        top : top + integer(page.rng, 30, 150), left : left + integer(page.rng, 1, max(round(page.room), 1))
    ]
    if min(area.shape[:2]) > 8:
        area[:] = backgrounds.background(page.rng, page.assets.photos, *area.shape[1::-1])
    page.y += len(area)


def _lone_word(page: _Page) -> None:
    rng = page.rng
    page.y += 1.2 * page.em
    number = text_sampler.filled(rng, pick(rng, ("9", "n", text_sampler.column_kind(rng))))
    line = page.typeset(number.split("~")) if rng.random() < 0.4 else page.words(pick(rng, (1, 1, 2, 3)))
    page.write(line, page.left + rng.uniform(0, max(page.room - line.ink.shape[1], 0)), page.room)


def _tricky_lines(page: _Page) -> None:
    for _ in range(integer(page.rng, 1, 3)):
        page.y += page.rng.uniform(1.4, 2.5) * page.em
        if phrase := page.assets.tricky_phrase(page.rng):
            tokens, page.font = phrase
            line = page.typeset(tokens)
            page.write(
                line, page.left + page.rng.uniform(0, max(page.room - line.ink.shape[1], 0)), page.room
            )


_BLOCKS: tuple[Callable[[_Page], None], ...] = (
    *(_paragraph, _table, _form, _toolbar, _tricky_lines),
    *(_paragraph, _paragraph, _table, _table, _tricky_lines, _tricky_lines, _lone_word, _picture),
)
