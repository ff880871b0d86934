"""Kinds of plain input that OCR tools get wrong. Pillow draws them, not the training's renderer.

Each function takes a `random.Random` and a font's path, and gives a picture and its text.
"""

import string

import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

COLOURS = [("white", "black")] * 3 + [("#202025", "#f0f0f0"), ("#eae8da", "#202020"), ("#15508c", "white")]
GOODS = "Tape|Wire|Screws|Paint|Rope|Nails|Hinges|Brush|Filter|Cable|Valve|Spring"
DISHES = "Black tea|Lemon cake|Onion soup|Fruit salad|White rice|Fish stew|Flat bread|Espresso|Ice cream"
ACCENTED = (
    "Proszę nie palić|Dzień dobry|Książka zażaleń|Ulica Długa|Źródło ciepła|Nouzový východ|"
    "Děkujeme za návštěvu|Pozor, křižovatka|Žlutý kůň|Mulțumim frumos|Gară și piață|Închis astăzi|"
    "Gyalogos átkelő|Hűtött ital|Çıkış kapısı|Değerli müşteri|Ljekarna je otvorena|Željeznička postaja|"
    "Įėjimas į kiemą|Rīgas pilsēta|Phở bò tái|Cà phê sữa đá|Đường một chiều|Þjónusta opið|"
    "Vänligen stäng dörren"
)
SPACED = (
    "Sizes M / L / XL|A + B = C|Mon - Fri|Yes / No|2 x 4 = 8|Bed & Breakfast|Floor 1 / 2|Zone A / B / C|"
    "In - Out"
)
STACKED = "HOTEL BAR CAFE OPEN SUSHI MOTEL DELI PIZZA CINEMA GRILL BIKINI EXIT SALE"
NAMES = "data final user config backup sensor main test value max log index scan"


def sign(rng, font_path, text, sizes=(22, 56), colours=None):
    size = rng.randint(*sizes)
    font, (background, ink) = ImageFont.truetype(font_path, size), colours or rng.choice(COLOURS)
    style = {"font": font, "align": "center", "spacing": round(size * rng.uniform(0.1, 0.35))}
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox((0, 0), text, **style)
    margin = round(size * rng.uniform(0.6, 1.8))
    image = Image.new("RGB", (round(right - left) + 2 * margin, round(bottom - top) + 2 * margin), background)
    ImageDraw.Draw(image).text((margin - left, margin - top), text, ink, **style)
    return image, text


def table(rng, font_path, rows, aligns, size=None, is_ruled=False):
    """`aligns` has Pillow's l, m or r for each column."""
    size = size or rng.randint(16, 28)
    font, pad, height = (
        ImageFont.truetype(font_path, size),
        size * rng.uniform(0.6, 1.4),
        size * rng.uniform(1.35, 2),
    )
    edges = size + np.cumsum(
        [0, *(max(map(font.getlength, column)) + 2 * pad for column in zip(*rows, strict=True))]
    )
    image = Image.new("RGB", (round(edges[-1] + size), round(len(rows) * height + 2 * size)), "white")
    pen = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        top = size + number * height
        for text, align, left, right in zip(row, aligns, edges, edges[1:], strict=False):
            x = {"l": left + pad, "m": (left + right) / 2, "r": right - pad}[align]
            pen.text((round(x), round(top + height / 2)), text, "black", font, anchor=align + "m")
            if is_ruled:
                pen.rectangle((left, top, right, top + height), outline="#505050")
    return image, "\n".join(map(" ".join, rows))


def table_of(rng, font_path, low, high, size=None):
    names = rng.sample(GOODS.split("|"), rng.randint(3, 6))
    rows = [
        ["Part", "Sold", "Left", "Row"],
        *([name, *(str(rng.randint(low, high)) for _ in "abc")] for name in names),
    ]
    return table(rng, font_path, rows, rng.choice(["mmmm", "lmmm", "lrrr"]), size, rng.random() < 0.5)


def quantities(rng, font_path):
    dishes = rng.sample(DISHES.split("|"), rng.randint(3, 6))
    return table(
        rng,
        font_path,
        [[str(rng.randint(1, 9)), dish, f"{rng.uniform(1, 40):.2f}"] for dish in dishes],
        "llr",
    )


def serial(rng, font_path):
    letters = string.ascii_uppercase + "OOOII" if rng.random() < 0.75 else "abcdefl"
    return sign(
        rng, font_path, "".join(rng.choice(rng.choice([letters, string.digits + "0001"])) for _ in range(10))
    )


def underscore(rng, font_path):
    a, b, c = rng.sample(NAMES.split(), 3)
    number = rng.randint(1, 2030)
    forms = [
        f"{a}_{number}_{b}.csv",
        f"{a}_{b}_{c}".upper(),
        f"__{a}__.py",
        f"DSC_{number:04}.PNG",
        f"{a}_{b}",
    ]
    return sign(rng, font_path, rng.choice(forms))


def diacritics(rng, font_path):
    known = FT2Font(str(font_path)).get_charmap()
    return sign(
        rng,
        font_path,
        rng.choice([text for text in ACCENTED.split("|") if all(ord(char) in known for char in text)]),
    )


def minus(rng, font_path):
    amount = rng.uniform(1, 10 ** rng.randint(1, 4))
    text = rng.choice([f"- {amount:,.2f}", f"- {amount:.2f}", f"-{amount:.1f}", f"-{rng.randint(1, 40)} °C"])
    image, _ = sign(rng, font_path, text.replace("-", rng.choice("--\N{MINUS SIGN}")))
    return image, text


def stacked(rng, font_path):
    word = rng.choice(STACKED.split())
    return sign(rng, font_path, "\n".join(word))[0], word


def seven_segment(rng, font_path):
    """The font is one of DSEG7."""
    text = rng.choice(
        [f"{rng.uniform(10, 99):.1f}", f"{rng.uniform(1, 99):.2f}", str(rng.randint(100, 9999))]
    )
    colours = rng.choice([("#aab8a0", "#202820"), ("#140808", "#ff3020"), ("#08140a", "#40ff70")])
    return sign(rng, font_path, text, (30, 70), colours)


def dot_matrix(rng, _):
    """A dot for each pixel of Pillow's own bitmap font."""
    date = ".".join(f"{rng.randint(1, most):02}" for most in (28, 12, 35))
    text, font = f"{rng.choice(['EXP', 'LOT', 'MFG', 'BB'])} {date}", ImageFont.load_default_imagefont()
    grid = Image.new("1", (6 * len(text) + 8, 19))
    ImageDraw.Draw(grid).text((4, 4), text, 1, font)
    (background, ink), fill = rng.choice(COLOURS), rng.uniform(5, 7.5)
    image = Image.new("RGB", (16 * grid.width, 16 * grid.height), background)
    for y, x in np.argwhere(np.array(grid)).tolist():
        ImageDraw.Draw(image).circle((16 * x + 8, 16 * y + 8), fill, ink)
    return image.reduce(rng.randint(3, 5)), text


KINDS = {
    "table-digits": lambda rng, font: table_of(rng, font, 0, 9),
    "table-numbers": lambda rng, font: table_of(rng, font, 10, 999),
    "qty-column": quantities,
    "serial": serial,
    "underscore": underscore,
    "diacritics": diacritics,
    "minus": minus,
    "spaces": lambda rng, font: sign(rng, font, rng.choice(SPACED.split("|"))),
    "stacked": stacked,
    "seven-segment": seven_segment,
    "dot-matrix": dot_matrix,
}
