"""SWT voting against plain colour reduction, by CVL's character detection rate on rendered scenes.

python -m benchmarks.colour_voting $TEXTSPOT_DATA
"""

import sys
from pathlib import Path

import numpy as np

from textspot import metrics, pixels
from textspot.datasets import open_dataset
from textspot.datasets.degrade import conditions
from textspot.datasets.synthetic import Assets, render_scene
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.detect.colour import find_palette, reduce_colours
from textspot.detect.swt.polarity import text_strokes

SCENES = 60


def main(data: Path) -> None:
    backgrounds = open_dataset(data / "no-text", only=data / "held-out/validation.txt").samples
    assets = Assets(find_fonts(), [pixels.load(sample.file.read()) for sample in backgrounds])
    scenes = [render_scene(np.random.default_rng([78, number]), assets) for number in range(SCENES)]
    for condition in conditions("blur,noise"):
        totals = {"plain": metrics.Totals(), "voting": metrics.Totals()}
        for number, scene in enumerate(scenes):
            image, _ = condition.apply(scene.image, (), number)
            for name, widths in ("plain", None), ("voting", text_strokes(image)):
                found = metrics.Prediction((), (), reduce_colours(image, find_palette(image, widths)) + 1)
                totals[name].add(
                    str(number), metrics.tally("cvl", metrics.GroundTruth((), mask=scene.char_map), found)
                )
        quotes = {name: metrics.PROTOCOLS["cvl"].quote(total.score()) for name, total in totals.items()}
        print(
            f"{condition!s:9}",
            *("{} {:.1f} ({:.1f} to {:.1f})".format(name, *quotes[name]) for name in totals),
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
