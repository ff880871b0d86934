"""Steps that score a model on held-out samples or on rendered scenes."""

from collections.abc import Iterable, Sequence

import numpy as np

from textspot.datasets.labels import Kind, Label, Sample
from textspot.datasets.synthetic import Assets, render_scene
from textspot.evaluation.trials import Trial
from textspot.models import Model
from textspot.protocols import LocatedWord
from textspot.spotter import Spotter
from textspot.stages import Arrays

# Far from any seed that a plan draws its training scenes from.
_SEED = 0x7A11DA7E


class _LabelledPlaces:
    """Stands in for the detector of a model that has none."""

    version = 1
    labels: Sequence[Label] = ()

    def detect(self, image: np.ndarray) -> list[LocatedWord]:
        return [LocatedWord(np.array(label.polygon)) for label in self.labels if not label.ignore]


def tally_samples(model: Model, protocols: Sequence[str], kind: Kind, samples: Sequence[Sample]) -> Arrays:
    images = ((sample.pixels(), sample.labels) for sample in samples)
    return _tally(model, protocols, kind, images)


def tally_rendered(model: Model, protocols: Sequence[str], assets: Assets, numbers: range) -> Arrays:
    scenes = (render_scene(np.random.default_rng([_SEED, number]), assets) for number in numbers)
    return _tally(model, protocols, "scenes", ((scene.image, scene.labels) for scene in scenes))


def spotter_of(model: Model, places: _LabelledPlaces | None = None) -> Spotter:
    """The dictionary is left out, since it is no part of the model."""
    detector = (places or _LabelledPlaces()) if model.detector == "none" else None
    return Spotter(detector, model=model, correct=False)


def _tally(
    model: Model, protocols: Sequence[str], kind: Kind, images: Iterable[tuple[np.ndarray, Sequence[Label]]]
) -> Arrays:
    """For each protocol, a row of `metrics.MatchCounts` for each image."""
    places = _LabelledPlaces()
    spotter = spotter_of(model, places)
    trial, tallies = Trial(kind, tuple(protocols)), []
    for image, labels in images:
        places.labels = labels
        tallies.append(trial.score(spotter, trial.read(spotter, image, labels))["tallies"])
    return {protocol: np.array([each[protocol] for each in tallies], float) for protocol in protocols}
