"""The pictures of one image for a report: labels against results, and each stage on the way."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from textspot import overlay, stages
from textspot.base import ImageReader
from textspot.datasets import degrade
from textspot.datasets.labels import Label, Sample
from textspot.evaluation.trials import CROPS, Trial
from textspot.metrics import recognition
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.scene import Word

_SIDE, _STAGE_SIDE, _CROP_SIDE = 640, 480, 200
_MOST_WORDS = 60


def exhibit(trial: Trial, system: ImageReader, sample: Sample) -> dict[str, Any]:
    """Plain data: named JPEG pictures in base64, and each label's text beside what was read."""
    with stages.observed_by(camera := _Camera()):
        image, labels, scene, _ = trial.attempt(system, sample)
    if trial.kind in CROPS:
        pictures = [("image", _encoded(_fitted(image, _CROP_SIDE)))]
    else:
        found = [Label(word.outline or word.polygon, word.text) for word in scene.words]
        pictures = [("labels", _drawn(image, labels)), ("words", _drawn(image, found))]
        pictures += [] if trial.cut_out else camera.pictures.items()
    transcripts = recognition.transcripts(GroundTruth(labels, trial.kind), Prediction.of(scene))
    return {"pictures": pictures, "transcripts": transcripts[:_MOST_WORDS]}


class _Camera(stages.Observer):
    def __init__(self) -> None:
        self.pictures: dict[str, str] = {}

    def picture(self, name: str, draw: Callable[[], np.ndarray]) -> None:
        self.pictures[name] = _encoded(_fitted(draw(), _STAGE_SIDE))


def _drawn(image: np.ndarray, labels: Sequence[Label]) -> str:
    """Drawn after shrinking, so that the lettering stays legible."""
    small, labels = degrade.scale(image, labels, _SIDE / max(image.shape[:2]))
    words = tuple(Word(text=label.text, polygon=label.polygon) for label in labels)

    return _encoded(overlay.draw(small, words))


def _fitted(image: np.ndarray, side: int) -> np.ndarray:
    return degrade.scale(image, (), side / max(image.shape[:2]))[0]


def _encoded(image: np.ndarray) -> str:
    stored = image[..., ::-1] if image.ndim == 3 else image
    return base64.b64encode(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]).decode()
