"""`textspot`, of any version, with parts that cost nothing but a sleep.

python benchmarks/trivial_reader.py SECONDS batch ...
"""

import sys
import time

import numpy as np

from textspot import LocatedWord, Word, cli
from textspot.cli import batch, flow_running

# Laying a word out takes five times as long as all the rest, so only some images have one.
WORD_EVERY = 16


class Trivial:
    """It reads the colour of an image's first pixel."""

    version = 1

    def __init__(self, seconds):
        self.seconds = seconds

    def detect(self, image):
        if self.seconds:
            time.sleep(self.seconds)
        return (
            [] if image[0, 0, 1] % WORD_EVERY else [LocatedWord(np.array([[1, 1], [20, 1], [20, 9], [1, 9]]))]
        )

    def read(self, image, words):
        return [Word(text=image[0, 0].tobytes().hex(), polygon=word.polygon) for word in words]


def options(seconds=0.0):
    return {"detector": Trivial(seconds), "reader": Trivial(0), "correct": False}


if __name__ == "__main__":
    # Release 0.1.0 never reuses the results of a class that is in `__main__`.
    import trivial_reader

    own = trivial_reader.options(float(sys.argv[1]))
    batch.run_flow = lambda name, given: flow_running.run_flow(name, given | own)
    sys.exit(cli.main(sys.argv[2:]))
