"""The learning curves of a model's networks: their record in its manifest, and their picture."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textspot.io.atomic import replacing
from textspot.stages import CURVE

PICTURE = "training.png"
_MEASURES = "step", "loss", "held-out loss"


def to_record(curve: np.ndarray) -> dict[str, list[float | None]]:
    return {
        name: [round(value, 4) if math.isfinite(value) else None for value in column]
        for name, column in zip(_MEASURES, curve.T.tolist(), strict=True)
    }


def save(training: Mapping[str, Any], folder: Path) -> None:
    """Draw each part of a model's account of its training that has a curve."""
    from matplotlib.figure import Figure

    curves = {part: account[CURVE] for part, account in training.items() if CURVE in account}
    if not curves:
        return (folder / PICTURE).unlink(missing_ok=True)
    figure = Figure((5 * len(curves), 3.5), layout="constrained")
    for axes, (part, curve) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        for name in _MEASURES[1:]:
            if any(curve[name]):
                axes.plot(curve["step"], np.array(curve[name], float), marker="o", label=name)
                axes.legend()
        axes.set(title=part, xlabel="step")
    with replacing(folder / PICTURE) as file:
        figure.savefig(file, format="png")
