"""A report's pictures: an image's boxes by cause, its words and each stage on the way, and errors cut out."""

import base64
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from textspot import geometry, outlines, overlay, stages
from textspot.base import ImageReader
from textspot.datasets import degrade
from textspot.datasets.labels import Label, Sample
from textspot.evaluation.trials import CROPS, Trial
from textspot.metrics import recognition
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.verdicts import Verdict
from textspot.scene import Word, as_polygon

_SIDE, _STAGE_SIDE, _CROP_SIDE = 640, 480, 200
_MOST_WORDS = 60
# Okabe and Ito's colours, which the colour-blind tell apart.
COLOURS = {
    "right": "#009e73",
    "missed": "#d55e00",
    "false": "#cc79a7",
    "misread": "#e69f00",
    "split": "#0072b2",
    "joined": "#56b4e9",
}
_ERROR_HEIGHT, _ERROR_WIDTH = 56, 400


def exhibit(trial: Trial, system: ImageReader, sample: Sample) -> dict[str, Any]:
    """Plain data: named JPEG pictures in base64, and each label's text beside what was read."""
    with stages.observed_by(camera := _Camera()):
        image, labels, scene, _ = attempt = trial.attempt(system, sample)
    if trial.kind in CROPS:
        pictures = [("image", _encoded(_fitted(image, _CROP_SIDE)))]
    else:
        found = [Label(word.outline or word.polygon, word.text) for word in scene.words]
        pictures = [
            ("causes", _by_cause(image, trial.judge(system, attempt))),
            ("words", _drawn(image, found)),
        ]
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
    small, labels = degrade.scale(image, labels, _scale(image))
    words = tuple(
        Word(
            text=each.text,
            polygon=as_polygon(outlines.quad_of(each.polygon)),
            outline=each.polygon if each.polygon[4:] else (),
        )
        for each in labels
    )

    return _encoded(overlay.draw(small, words))


def _by_cause(image: np.ndarray, verdicts: Sequence[Verdict]) -> str:
    """Errors are filled as well as outlined."""
    small = Image.fromarray(degrade.scale(image, (), scale := _scale(image))[0])
    pen = ImageDraw.Draw(small, "RGBA")
    for cause, *_, polygon in (each for each in verdicts if each.polygon):
        colour, is_error = COLOURS[cause], cause != "right"
        pen.polygon(
            (scale * np.ravel(polygon)).tolist(), colour + "50" if is_error else None, colour, 1 + is_error
        )
    return _encoded(np.asarray(small))


def error_crop(image: np.ndarray, polygon: geometry.Polygon) -> str:
    """The text upright, with a little of what is round it; or the whole image, if it has no polygon."""
    quad = np.array(polygon or geometry.upright_box(0, 0, *image.shape[1::-1]), np.float32)
    length, height = (max(side, 1) for side in geometry.size_of(quad))
    if polygon:
        quad = geometry.portion(quad, -0.6 * height / length, 1 + 0.6 * height / length, -0.3, 1.3)
        length, height = length + 1.2 * height, 1.6 * height
    scale = min(_ERROR_HEIGHT / height, _ERROR_WIDTH / length)
    return _encoded(
        geometry.rectify(image, quad, max(round(scale * length), 1), max(round(scale * height), 1))
    )


def _scale(image: np.ndarray) -> float:
    """A receipt may be much taller than it is wide."""
    return min(_SIDE / image.shape[1], 2 * _SIDE / image.shape[0])


def _fitted(image: np.ndarray, side: int) -> np.ndarray:
    return degrade.scale(image, (), side / max(image.shape[:2]))[0]


def _encoded(image: np.ndarray) -> str:
    stored = image[..., ::-1] if image.ndim == 3 else image
    return base64.b64encode(cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, 70])[1]).decode()
