"""Pixel and atom scores of the phase system's masks, on rendered scenes whose ink is exact."""

import numpy as np

from textspot import Spotter, metrics
from textspot.datasets.synthetic import Assets, render_scene
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.export.masks import ink_mask
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.threads import limit_threads

SCENES = 60


def main() -> None:
    limit_threads(1)
    assets, spotter, pairs = Assets(find_fonts()), Spotter("phase", "bof", correct=False), []
    for number in range(SCENES):
        scene = render_scene(np.random.default_rng([2019, number]), assets)
        mask = ink_mask(scene.image, spotter.read(scene.image))
        pairs.append((GroundTruth(scene.labels, mask=scene.char_map > 0), Prediction((), (), mask=mask)))
    for protocol in ("pixel", "atom"):
        score = metrics.score(protocol, pairs)
        print(f"{protocol}: precision {score.precision:.1%}, recall {score.recall:.1%}, F {score.hmean:.1%}")


if __name__ == "__main__":
    main()
