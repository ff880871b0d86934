"""Signs in Latin letters and in Chinese."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.ppocr_copies import wheel_folder
from textspot.io.typeface import dejavu


def _font(text):
    is_chinese = max(text) > "\u2e80"
    return ImageFont.truetype(wheel_folder() / "fonts/simfang.ttf", 40) if is_chinese else dejavu(40)


def sign(*lines):
    image = Image.new("RGB", (560, 80 + 70 * len(lines)), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(image).text((40, 45 + 70 * number), line, "black", _font(line))
    return np.asarray(image)


def scroll(*columns, pitch=43):
    """Vertical text, from the right."""
    image = Image.new("RGB", (320, 400), "white")
    for number, column in enumerate(columns):
        for row, char in enumerate(column):
            ImageDraw.Draw(image).text((220 - 95 * number, 40 + pitch * row), char, "black", _font(char))
    return np.asarray(image)
