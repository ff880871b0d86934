"""How many labelled characters are among the candidates: phase regions against MSER on grey.

python -m benchmarks.candidates $TEXTSPOT_DATA/icdar2003
"""

import argparse
from functools import partial

import cv2
import numpy as np

from textspot import metrics, pixels
from textspot.datasets import degrade, open_dataset
from textspot.detect.phase import PhaseDetector
from textspot.detect.phase_masks import PhaseMaskDetector
from textspot.detect.regions.candidates import working_image
from textspot.detect.regions.detector import candidate_boxes
from textspot.threads import limit_threads

# Those of the thesis's Table 9.
CONDITIONS = {
    "clean": None,
    "shadows 0.1": (degrade.shadows, 0.1),
    "shadows 0.3": (degrade.shadows, 0.3),
    "uneven light 10": (degrade.uneven_light, 10),
    "contrast 0.2": (degrade.contrast, 0.2),
    "brightness 90": (degrade.brightness, 90),
}


def grey_mser(image: np.ndarray) -> np.ndarray:
    """OpenCV's, with the thesis's settings, at the size that the phase detectors work at."""
    working = working_image(image)
    grey = cv2.cvtColor(working, cv2.COLOR_RGB2GRAY)
    proposer = cv2.MSER.create(
        delta=4, min_area=10, max_area=grey.size // 2, max_variation=0.5, min_diversity=0.1
    )
    boxes = np.array(proposer.detectRegions(grey)[1], float).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes * image.shape[1] / working.shape[1]


FINDERS = {
    "grey MSER": grey_mser,
    "phase": partial(candidate_boxes, PhaseDetector.proposer),
    "phase-masks": partial(candidate_boxes, PhaseMaskDetector.proposer),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--only", help="a list of the photos to use")
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS))
    parser.add_argument("--finders", nargs="+", choices=FINDERS, default=list(FINDERS))
    options = parser.parse_args()
    limit_threads(1)
    samples = open_dataset(options.dataset, only=[options.only] if options.only else []).samples
    print("| condition | finder | found | by plain IoU | candidates per photo |\n|---|---|---|---|---|")
    for condition in options.conditions:
        found = {name: [] for name in options.finders}
        for seed, sample in enumerate(samples):
            image, labels = pixels.load(sample.file.read(), sample.name), sample.labels
            if CONDITIONS[condition]:
                change, level = CONDITIONS[condition]
                image, labels = change(image, labels, level, seed)
            for name, pairs in found.items():
                pairs.append((labels, metrics.Prediction((), (), candidates=FINDERS[name](image))))
        for name, pairs in found.items():
            trimmed, plain = (metrics.score(rule, pairs) for rule in ("candidates", "candidates-iou"))
            figures = f"{trimmed.recall:.1%} | {plain.recall:.1%} | {trimmed.results_per_image:,.0f}"
            print(f"| {condition} | {name} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
