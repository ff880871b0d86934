"""The two sides that a protocol compares, for one image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textspot.datasets.labels import Kind, Label
from textspot.scene import Char, Line, Scene, Word

Text = Label | Char | Word | Line


@dataclass(frozen=True, eq=False)
class GroundTruth:
    """`mask` is 0 for background. Text pixels are True, or else the number of their character."""

    labels: Sequence[Label]
    kind: Kind = "scenes"
    mask: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Prediction:
    """`mask` is as in `GroundTruth`. `candidates` are proposed boxes: rows of left, top, right, bottom."""

    words: Sequence[Text]
    lines: Sequence[Text]
    mask: np.ndarray | None = None
    candidates: np.ndarray | None = None

    @classmethod
    def of(cls, result: "Prediction | Scene | Sequence[Text]") -> "Prediction":
        if isinstance(result, Prediction):
            return result
        return cls(result.words, result.lines) if isinstance(result, Scene) else cls(result, result)

    def like(self, truth: GroundTruth) -> Sequence[Text]:
        """Lines or words, whichever the labels are."""
        return self.lines if truth.kind in ("lines", "plates") else self.words
