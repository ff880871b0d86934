"""How exactly Cyrillic and Greek signs are read, and how often other scripts pass for text.

    python -m benchmarks.scripts [LANGUAGE...] --fonts DIR [--model DIR] [--seed N] [--show]

Each sign has one to three real words, drawn by Pillow in a font under DIR that has their letters: plain, or
straight on a photo of $TEXTSPOT_DATA/no-text that training left out.
"""

import argparse
import os
import random
import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from babel import Locale
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from wordfreq import top_n_list

import textspot
from textspot.datasets.synthetic.fonts import can_draw, find_fonts
from textspot.datasets.synthetic.languages import in_capitals
from textspot.threads import limit_threads

READ = {"en": "[a-z]+", "ru": "[а-яё]+", "uk": "[а-щьюяєіїґ]+", "bg": "[а-ъьюя]+", "el": "[ΐά-ώ]+"}
UNREAD = ["zh", "ja", "ko", "ar", "he", "hi", "bn", "ta", "te", "th", "km", "ka", "hy", "am"]
# Grey levels between 95% of the ink and a photo. White on a white patch is no test of reading.
LEAST_CONTRAST = 60
COLOURS = [("white", "black")] * 3 + [("black", "white"), ("navy", "gold"), ("ivory", "maroon")]


def words_of(language):
    if language in READ:
        # The list is case-folded, which takes Greek's final sigma.
        common = (re.sub("σ$", "ς", unicodedata.normalize("NFC", w)) for w in top_n_list(language, 5000))
        return [word for word in common if len(word) > 1 and re.fullmatch(READ[language], word)]
    locale = Locale(language)
    names = " ".join([*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()])
    return sorted(
        word
        for word in set(names.split())
        if 1 < len(word) < 13 and all(char > "ԯ" and unicodedata.category(char)[0] in "LM" for char in word)
    )


def held_out_photos():
    data = Path(os.environ["TEXTSPOT_DATA"])
    names = [name for listing in sorted(data.glob("held-out/*.txt")) for name in listing.read_text().split()]
    return [Image.open(data / name).convert("RGB") for name in names if name.startswith("no-text/")]


def sign(rng, text, path, photos):
    size = rng.randint(22, 60)
    font = ImageFont.truetype(path, size)
    left, top, right, bottom = font.getbbox(text)
    margin = round(size * rng.uniform(0.6, 1.5))
    shape = right - left + 2 * margin, bottom - top + 2 * margin
    ink = Image.new("L", shape)
    ImageDraw.Draw(ink).text((margin - left, margin - top), text, 255, font)
    if not photos:
        background, colour = rng.choice(COLOURS)
        return Image.composite(Image.new("RGB", shape, colour), Image.new("RGB", shape, background), ink)
    ink = ink.rotate(rng.uniform(-8, 8), Image.Resampling.BICUBIC, expand=True)
    photo = rng.choice(photos)
    scale = max(1.5, (ink.width + 1) / photo.width, (ink.height + 1) / photo.height)
    photo = photo.resize((round(scale * photo.width), round(scale * photo.height)))
    x, y = rng.randrange(photo.width - ink.width), rng.randrange(photo.height - ink.height)
    image = photo.crop((x, y, x + ink.width, y + ink.height))
    behind = np.asarray(image.convert("L"))[np.asarray(ink) > 64].astype(int)
    colour = tuple(rng.randrange(50) + (0 if behind.mean() > 128 else 206) for _ in range(3))
    if np.percentile(abs(behind - np.mean(colour)), 5) < LEAST_CONTRAST:
        return sign(rng, text, path, photos)
    image.paste(colour, mask=ink)
    return image.filter(ImageFilter.GaussianBlur(rng.uniform(0, 0.8)))


def signs(language, fonts, photos, count, seed):
    """Each sign's words, font and picture. A family of many styles counts as one."""
    rng, words = random.Random(f"{language}{seed}"), words_of(language)
    cases = (in_capitals, str.capitalize, str.lower) if language in READ else (str,)
    while count:
        text = rng.choice(cases)(" ".join(rng.choices(words, k=rng.randint(1, 3))))
        families = defaultdict(list)
        for font in fonts:
            if can_draw(font, text.replace(" ", "")):
                families[font.family.partition(" ")[0]].append(font)
        if not families:
            raise SystemExit(f"no font can draw {text}")
        font = rng.choice(rng.choice(list(families.values())))
        yield text.split(), font, sign(rng, text, font.path, photos)
        count -= 1


def percent_right(spotter, drawn, show):
    right = total = 0
    for words, font, image in drawn:
        read = spotter.read(image).text.split()
        missed = Counter(words) - Counter(read)
        right, total = right + len(words) - missed.total(), total + len(words)
        for word in missed if show else ():
            nearest = process.extractOne(word, read or [""], scorer=Levenshtein.distance)[0]
            print(f"{word!r} read as {nearest!r} in {Path(font.path).stem}")
    return 100 * right / total


def percent_misread(spotter, drawn, show):
    misread = total = 0
    for words, font, image in drawn:
        sure = [word for word in spotter.read(image).words if word.text and word.score > 0.5]
        misread, total = misread + min(len(sure), len(words)), total + len(words)
        if sure and show:
            print(f"{words} read as {[(word.text, word.score) for word in sure]} in {Path(font.path).stem}")
    return 100 * misread / total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=[*READ, *UNREAD])
    parser.add_argument("--fonts", default="/usr/share/fonts")
    parser.add_argument("--model")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="signs of each language and background")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    options = parser.parse_args()
    limit_threads(1)
    spotter, fonts = textspot.Spotter(model=options.model), find_fonts(options.fonts)
    print("| language | % of words | plain | on photos |\n|---|---|--:|--:|")
    for language in options.languages:
        name, measure = ("right", percent_right) if language in READ else ("misread", percent_misread)
        plain, on_photos = (
            measure(spotter, signs(language, fonts, photos, options.count, options.seed), options.show)
            for photos in (None, held_out_photos())
        )
        print(f"| {language} | {name} | {plain:.1f} | {on_photos:.1f} |", flush=True)


if __name__ == "__main__":
    main()
