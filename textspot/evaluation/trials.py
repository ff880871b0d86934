"""One system on one labelled image under one condition: degrade, read, and tally."""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from textspot import geometry, outlines, pixels
from textspot.base import ImageReader
from textspot.datasets.degrade import CLEAN, Condition
from textspot.datasets.formats.masks import load_mask
from textspot.datasets.labels import Kind, Label, Sample
from textspot.errors import InputError
from textspot.export.masks import ink_mask
from textspot.metrics import recognition
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.protocols import PROTOCOLS, Need
from textspot.metrics.verdicts import Verdict, verdicts
from textspot.protocols import SupportsCandidates
from textspot.scene import Line, Scene, Word

# Raise it when a protocol or a degradation changes, so that stores score again.
VERSION = 5
CROPS: tuple[Kind, ...] = ("words", "characters")


class Attempt(NamedTuple):
    image: np.ndarray
    labels: Sequence[Label]
    scene: Scene
    seconds: float


@dataclass(frozen=True)
class Trial:
    """With `cut_out`, each labelled word of a scene is read on its own, and the detector takes no part."""

    kind: Kind
    protocols: tuple[str, ...]
    condition: Condition = CLEAN
    cut_out: bool = False

    def run(self, system: ImageReader, sample: Sample) -> dict[str, Any]:
        """Plain data: each protocol's tally, each label's text beside what was read, verdicts, CPU time."""
        attempt = self.attempt(system, sample)
        needs_masks = self._needs("masks")
        return self.score(system, attempt, self._true_mask(sample, attempt.image) if needs_masks else None)

    def score(self, system: ImageReader, attempt: Attempt, mask: np.ndarray | None = None) -> dict[str, Any]:
        truth, found = GroundTruth(attempt.labels, self.kind, mask), Prediction.of(attempt.scene)
        if self._needs("masks"):
            found = replace(found, mask=ink_mask(attempt.image, attempt.scene))
        if self._needs("characters") and isinstance(system.detector, SupportsCandidates):
            found = replace(found, candidates=system.detector.candidates(attempt.image))
        return {
            "tallies": {name: PROTOCOLS[name].tally(truth, found) for name in self.protocols},
            "transcripts": recognition.transcripts(truth, found),
            "verdicts": self.judge(system, attempt),
            "seconds": attempt.seconds,
        }

    def judge(self, system: ImageReader, attempt: Attempt) -> list[Verdict]:
        """A page's text has no words whose places are known."""
        truth, found = GroundTruth(attempt.labels, self.kind), Prediction.of(attempt.scene)
        return [] if self.kind == "pages" else verdicts(truth, found, reads_text=system.reads_text)

    def attempt(self, system: ImageReader, sample: Sample) -> Attempt:
        content = sample.file.read()
        # Seeded by the file, so that every system meets the same noise and shadows.
        seed = int.from_bytes(hashlib.sha256(content).digest()[:8])
        image, labels = self.condition.apply(pixels.load(content, sample.file.location), sample.labels, seed)
        return self.read(system, image, labels)

    def read(self, system: ImageReader, image: np.ndarray, labels: Sequence[Label]) -> Attempt:
        started = time.process_time()
        if self.cut_out:
            lines = tuple(
                _read_alone(system, image, label) for label in labels if label.text and not label.ignore
            )
        else:
            lines = system.read_lines(image, cropped=self.kind in CROPS)
        seconds = time.process_time() - started
        return Attempt(
            image, labels, Scene(width=image.shape[1], height=image.shape[0], lines=lines), seconds
        )

    def _needs(self, need: Need) -> bool:
        return any(need in PROTOCOLS[name].needs for name in self.protocols)

    def _true_mask(self, sample: Sample, image: np.ndarray) -> np.ndarray:
        if sample.mask is None:
            raise InputError(sample.file.location, "it has no mask")
        mask = self.condition.apply_to_mask(load_mask(sample.mask))
        if mask.shape != image.shape[:2]:
            raise InputError(sample.file.location, "its mask has another size")
        return mask


def _read_alone(system: ImageReader, image: np.ndarray, label: Label) -> Line:
    quad = outlines.quad_of(label.polygon)
    width, height = (min(max(round(side), 1), 2 * max(image.shape)) for side in geometry.size_of(quad))
    lines = system.read_lines(geometry.rectify(image, quad, width, height), cropped=True)
    word = Word(text=" ".join(line.text for line in lines if line.text), polygon=label.polygon)
    return Line(text=word.text, polygon=word.polygon, words=(word,))
