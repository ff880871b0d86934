"""A user's own detector and reader, which cost no CPU and misbehave on request, and photos for them.

Each photo is one flat colour that spells its number, so a record shows which photo it came from.
"""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from textspot import LocatedWord, Word

CRASHES, HANGS, RAISES = 60_001, 60_002, 60_003


def write_photo(path, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (24, 16), (number // 256, number % 256, 0)).save(path)
    return path


def write_photos(folder, numbers):
    for number in numbers:
        write_photo(folder / f"{number:05}.png", number)
    return folder


def number_of(image):
    return int(image[0, 0, 0]) * 256 + int(image[0, 0, 1])


class LoggingDetector:
    """Adds each photo's number to the file `log`."""

    version = 1

    def __init__(self, log, seconds=0.0):
        self.log, self.seconds = str(log), seconds

    def detect(self, image):
        number = number_of(image)
        with Path(self.log).open("a") as log:
            log.write(f"{number}\n")
        if number == CRASHES:
            os.kill(os.getpid(), signal.SIGKILL)
        if number == HANGS:
            sum(range(10**14))  # holds the GIL, as a stuck decoder may
        if number == RAISES:
            raise ZeroDivisionError("a bug")
        if self.seconds:
            time.sleep(self.seconds)
        return [LocatedWord(np.array([[1, 1], [20, 1], [20, 12], [1, 12]], float))]


class BrokenDetector(LoggingDetector):
    def detect(self, image):
        return {"words": super().detect(image)}["boxes"]


class NumberReader:
    version = 1

    def read(self, image, words):
        return [Word(text=str(number_of(image)), polygon=word.polygon) for word in words]


def logged(log):
    return [int(line) for line in Path(log).read_text().split()] if Path(log).exists() else []


def options(log, seconds=0.0):
    return {"detector": LoggingDetector(log, seconds), "reader": NumberReader(), "correct": False}


def command(log, seconds=0.0):
    """`textspot`, in a process of its own, with these parts in place of the model's."""
    return [sys.executable, "-m", "tests.flows.parts", str(log), str(seconds)]


if __name__ == "__main__":
    from tests.flows import parts
    from textspot import cli
    from textspot.cli import batch, flow_running

    own = parts.options(sys.argv[1], float(sys.argv[2]))
    batch.run_flow = lambda name, given: flow_running.run_flow(name, given | own)
    sys.exit(cli.main(sys.argv[3:]))
