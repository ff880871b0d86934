"""How exactly cleanly rendered prices, times, codes, phrases and accented words are read.

    python -m benchmarks.clean_text [--model DIR] [--seed N] [--show]

The pictures are drawn by Pillow, not by the renderer that trains the networks.
"""

import argparse
import random
import string

from PIL import Image, ImageDraw, ImageFont

import textspot
from textspot.datasets.synthetic.fonts import can_draw, find_fonts
from textspot.threads import limit_threads

FAMILIES = ("DejaVu S", "Liberation", "Open Sans", "Roboto", "Lato", "FreeSans", "FreeSerif", "Carlito")
PHRASES = (
    "No Parking|Open daily|Mind the gap|Fresh fish, caught today|KEEP OUT!|Staff only.|Thank you|"
    "Gate 12 (closed)|Is it safe?|Buy 1, get 1 free|Don't walk|Tea & coffee|50% off|Exit: left|I am here|"
    "Push to exit|Sold out|Wet floor|"
    "Back in 5 minutes|Platform 9|Ring the bell|One way|Level 3 - East|a cup of tea"
)
ACCENTED = (
    "café Crème brûlée garçon Straße Müller größer mañana Señor jalapeño São coração città perché Noël naïve "
    "hôtel fenêtre déjà Göteborg Århus smørrebrød Zürich École ÉCOLE ESPAÑA Bäckerei façade Málaga über île"
)


def texts(rng):
    def drawn(characters, count):
        return "".join(rng.choices(characters, k=count))

    def digits(count):
        return drawn(string.digits, count)

    def capitals(count):
        return drawn(string.ascii_uppercase, count)

    def clock():
        return f"{rng.randrange(24):02}:{rng.randrange(60):02}"

    amount = rng.randrange(1, 10 ** rng.randint(1, 4))
    prices = [
        f"{rng.choice('$£€')}{amount:,}.{digits(2)}",
        f"{amount},{digits(2)} €",
        f"{rng.choice('$£€¥')}{amount}",
    ]
    times = [
        clock(),
        f"{clock()}:{digits(2)}",
        f"{clock()}-{clock()}",
        f"{rng.randint(1, 12)}:{clock()[3:]} PM",
    ]
    codes = [
        f"{capitals(2)}-{digits(4)}",
        f"{capitals(3)}{digits(3)}",
        f"#{digits(5)}",
        f"{capitals(1)}{digits(2)}/{digits(3)}",
    ]
    choices = {
        "prices": prices,
        "times": times,
        "codes": codes,
        "phrases": PHRASES.split("|"),
        "accented": ACCENTED.split(),
    }
    return {kind: rng.choice(options) for kind, options in choices.items()}


def picture(rng, text, fonts):
    size = rng.randint(20, 64)
    font = ImageFont.truetype(
        rng.choice([font for font in fonts if can_draw(font, text.replace(" ", ""))]).path, size
    )
    left, top, right, bottom = font.getbbox(text)
    margin = round(size * rng.uniform(0.2, 1.5))
    background, ink = rng.choice(
        [("white", "black")] * 3 + [("black", "white"), ("navy", "gold"), ("ivory", "maroon")]
    )
    image = Image.new("RGB", (right - left + 2 * margin, bottom - top + 2 * margin), background)
    ImageDraw.Draw(image).text((margin - left, margin - top), text, ink, font)
    return image


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="pictures of each kind")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    options = parser.parse_args()
    limit_threads(1)
    spotter, rng = textspot.Spotter(model=options.model), random.Random(options.seed)
    fonts = [
        font
        for font in find_fonts()
        if font.family.startswith(FAMILIES) and font.style in ("Regular", "Book", "Bold")
    ]
    right = {}
    for _ in range(options.count):
        for kind, text in texts(rng).items():
            image = picture(rng, text, fonts)
            for cropped in (False, True):
                read = spotter.read(image, cropped=cropped).text
                right.setdefault(kind, {False: 0, True: 0})[cropped] += read == text
                if options.show and read != text:
                    print(f"{text!r} read as {read!r}{' (cropped)' * cropped}")
    right["all"] = {
        cropped: sum(row[cropped] for row in right.values()) / len(right) for cropped in (False, True)
    }
    print("| % exactly right | found and read | `--cropped` |\n|---|---|---|")
    for kind, row in right.items():
        print(f"| {kind} | {100 * row[False] / options.count:.1f} | {100 * row[True] / options.count:.1f} |")


if __name__ == "__main__":
    main()
