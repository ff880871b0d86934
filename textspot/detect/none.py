"""Detector `none`: for a model that only reads cropped words."""

import numpy as np

from textspot.errors import UsageError
from textspot.protocols import LocatedWord


class NoDetector:
    def detect(self, image: np.ndarray) -> list[LocatedWord]:
        raise UsageError(
            "there is no detector to find the words; name one, or give words cut out and --cropped"
        )
