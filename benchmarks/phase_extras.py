"""Whether stroke width or colour improves the phase detector: as extra candidates, or as features.

    python -m benchmarks.phase_extras $TEXTSPOT_DATA [--workers N]

Each variant is trained alike, on the ICDAR 2013 training photos and 80 rendered scenes, and scored on
the validation photos.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.metrics import average_precision_score

from tests.flows.harness import in_a_flow
from textspot import Spotter, metrics, pixels
from textspot.datasets import Sample, SampleList, open_dataset
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.detect.colour.detector import ColourRegions
from textspot.detect.phase import PhaseRegions
from textspot.detect.regions.boosting import Boosting, fit_classifier
from textspot.detect.regions.candidates import Layer, Pyramid, RegionProposer
from textspot.detect.regions.detector import RegionDetector
from textspot.detect.regions.features import FEATURES
from textspot.detect.regions.training import feature_tables, scenes
from textspot.detect.swt.detector import StrokeRegions
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.flows.training.dag import run_steps
from textspot.stages import Arrays

PHASE = PhaseRegions(colour=False)
LEFT_OUT = {
    "all features": (),
    "without stroke width": [name for name in FEATURES if name.startswith(("stroke", "skeleton"))],
    "without colour": ["colour_contrast", "ink_saturation"],
}


@dataclass(frozen=True)
class PhaseAnd:
    """Phase candidates and another proposer's, whose first cue is shifted so that the trees can tell."""

    stage: ClassVar[str] = "phase-and"
    version: ClassVar[int] = 1

    other: RegionProposer

    def maps(self, pyramid: Pyramid) -> Arrays:
        return {**PHASE.maps(pyramid), **self.other.maps(pyramid)}

    def layers(self, pyramid: Pyramid, maps: Arrays) -> Iterator[Layer]:
        yield from PHASE.layers(pyramid, maps)
        for layer in self.other.layers(pyramid, maps):
            yield replace(layer, extra_features=np.add(layer.extra_features, [-20, 0]))

    def picture(self, maps: Arrays) -> np.ndarray:
        return PHASE.picture(maps)


def candidates(request: Request, validation: Sequence[Sample], workers: int) -> None:
    finders = {
        "phase": PHASE,
        "with swt": PhaseAnd(StrokeRegions()),
        "with colour": PhaseAnd(ColourRegions()),
    }
    plans = [regions.plan(request, proposer) for proposer in finders.values()]
    (weights, _), _ = in_a_flow(lambda run: run_steps(run, plans), workers=workers)
    photos = [pixels.load(sample.file.read()) for sample in validation]
    for (name, proposer), own in zip(finders.items(), weights, strict=True):
        spotter = Spotter(type("Detector", (RegionDetector,), {"proposer": proposer})(own), "bof")
        spotter.read(photos[0])
        started = time.process_time()
        pairs = [
            (sample.labels, spotter.read(photo)) for sample, photo in zip(validation, photos, strict=True)
        ]
        print(f"{name}: {1000 * (time.process_time() - started) / len(photos):.0f} ms")
        for protocol in ("deteval", "end-to-end"):
            quote = metrics.PROTOCOLS[protocol].quote(metrics.score(protocol, pairs))
            print("  {} F {:.1f} ({:.1f} to {:.1f})".format(protocol, *quote))


def features(training: Sequence[Sample], validation: Sequence[Sample]) -> None:
    (values, labels), (new_values, new_labels) = _regions(training), _regions(validation)
    for name, left_out in LEFT_OUT.items():
        columns = [column for column, feature in enumerate(FEATURES) if feature not in left_out]
        classifier = fit_classifier(values[:, columns], labels, Boosting())
        precision = average_precision_score(new_labels, classifier.decision_function(new_values[:, columns]))
        print(f"{name}: the character classifier's average precision is {100 * precision:.1f}")


def _regions(samples: Sequence[Sample]) -> tuple[np.ndarray, np.ndarray]:
    batches = (scenes.photographed([sample], spaced=True, varied=False, seed=[0]) for sample in samples)
    rows = [
        feature_tables.measure_regions(batch, feature_tables.find_maps(batch, PHASE), PHASE)
        for batch in batches
    ]
    values, labels = (np.concatenate([own[name] for own in rows]) for name in ("features", "label"))
    return values[labels >= 0].astype(np.float32), labels[labels >= 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    listed = SampleList.read(arguments.data / "held-out/validation.txt")
    validation, training = listed.split(open_dataset(arguments.data / "icdar2013/train"))
    features(training.samples, validation.samples)
    candidates(Request((training,), find_fonts(), scenes=80), validation.samples, arguments.workers)


if __name__ == "__main__":
    main()
