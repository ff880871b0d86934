"""RapidOCR and Tesseract as textspot detectors and readers.

Each finds and reads in one call, so its detector carries the text along and one reader hands it on.
"""

import csv
import io
import os
import subprocess
from dataclasses import dataclass

import cv2
import numpy as np

from textspot import LocatedWord, Word, geometry


@dataclass(frozen=True, eq=False)
class ReadWord(LocatedWord):
    text: str = ""


class AlreadyRead:
    def read(self, image, words):
        return [Word(text=word.text, polygon=word.polygon, score=word.score) for word in words]


@dataclass(frozen=True)
class RapidOcr:
    """`by_line` gives its line boxes, which suit line labels better than its word boxes do."""

    by_line: bool = False

    def detect(self, image):
        from benchmarks.rapidocr_alone import engine

        result = engine()(cv2.cvtColor(image, cv2.COLOR_RGB2BGR), return_word_box=not self.by_line)
        if not result.txts:
            return []
        if self.by_line:
            found = zip(result.txts, result.scores, result.boxes, strict=True)
        else:
            found = (word for line in result.word_results for word in line)
        return [
            ReadWord(np.array(box, np.float32), score, text=text)
            for text, score, box in found
            if box is not None
        ]


class Tesseract:
    def detect(self, image):
        picture = cv2.imencode(".ppm", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
        command = ["tesseract", "-", "-", "--psm", "11", "tsv"]
        one_thread = {**os.environ, "OMP_THREAD_LIMIT": "1"}
        table = subprocess.run(command, input=picture, capture_output=True, check=True, env=one_thread).stdout
        words = []
        for row in csv.DictReader(io.StringIO(table.decode()), delimiter="\t", quoting=csv.QUOTE_NONE):
            left, top, width, height = (int(row[name]) for name in ("left", "top", "width", "height"))
            if row["text"].strip() and float(row["conf"]) >= 50:
                box = geometry.upright_box(left, top, left + width, top + height)
                words.append(ReadWord(box, float(row["conf"]) / 100, text=row["text"]))
        return words
