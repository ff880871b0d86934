"""From a batch of scenes to the `features` and `label` rows that each classifier learns from.

A later classifier learns from what the earlier ones do on a fold that they never saw.
"""

from collections.abc import Callable, Mapping

import numpy as np

from textspot.datasets.examples import pack, unpack
from textspot.detect import features
from textspot.detect.boosting import Trees, as_features
from textspot.detect.candidates import Finder, build_pyramid, taught
from textspot.detect.grouping import Grouping
from textspot.detect.learning.truth import label_regions
from textspot.stages import Arrays

_Rows = tuple[np.ndarray, np.ndarray]
_PER_REGION = ("features", "traits", "outline", "label", "word", "line")


def find_maps(scenes: Arrays, finder: Finder, learnt: Arrays | None = None) -> Arrays:
    finder = taught(finder, learnt)
    return pack([finder.maps(build_pyramid(scene["image"])) for scene in unpack(scenes, ["image"])])


def measure_regions(scenes: Arrays, maps: Arrays, finder: Finder, learnt: Arrays | None = None) -> Arrays:
    """Every region of every scene, in rows; `count` says how many each scene has."""
    finder, unpacked, measured = taught(finder, learnt), unpack(scenes), []
    for scene, own_maps in zip(unpacked, unpack(maps) or [{}] * len(unpacked), strict=True):
        pyramid = build_pyramid(scene["image"])
        layers = list(finder.layers(pyramid, own_maps))
        regions = features.measure(pyramid, layers)
        measured.append({**regions, **label_regions(scene, pyramid, layers, regions)})
    rows = {name: np.concatenate([regions[name] for regions in measured]) for name in _PER_REGION}
    return rows | {"count": np.array([len(regions["label"]) for regions in measured])}


def later_examples(name: str, regions: Arrays, fold: int, **earlier: Arrays) -> Arrays:
    """Rows for the classifier `name`, given the trees of those before it."""
    classifiers = {earlier_name: Trees(trees).unseen_by(fold) for earlier_name, trees in earlier.items()}
    bounds = np.cumsum(regions["count"])[:-1]
    columns = [np.split(regions[column], bounds) for column in _PER_REGION]
    scenes = [
        Grouping(dict(zip(_PER_REGION, scene, strict=True)), classifiers)
        for scene in zip(*columns, strict=True)
    ]
    rows = [_ROWS[name](scene) for scene in scenes if scene.seeds.any()]
    if not rows:
        return {"features": np.empty((0, 0), np.float16), "label": np.empty(0, np.int8)}
    values, label = (np.concatenate(column) for column in zip(*rows, strict=True))
    return {"features": as_features(values[label >= 0]), "label": label[label >= 0].astype(np.int8)}


def _pair_rows(scene: Grouping) -> _Rows:
    found, values = scene.neighbours
    label, line = scene.regions["label"][found], scene.regions["line"][found]
    together = line[:, 0] == line[:, 1]
    apart = (label == 0).any(1) | ((line >= 0).all(1) & ~together)
    return values, np.select([apart, together & (label == 1).all(1)], [0, 1], -1)


def _gap_rows(scene: Grouping) -> _Rows:
    """A space, or the step from text to something else, ends a word."""
    placed = scene.placed
    word, stray = (
        scene.regions["word"][placed.lines.members],
        scene.regions["label"][placed.lines.members] == 0,
    )
    word_before, stray_before = np.roll(word, 1), np.roll(stray, 1)
    known = ((word >= 0) | stray) & ((word_before >= 0) | stray_before) & ~(stray & stray_before)
    return placed.gap_features(), np.where(known & ~placed.first, word != word_before, -1)


def _word_rows(scene: Grouping) -> _Rows:
    placed, words = scene.placed, scene.words
    label, line = (scene.regions[name][placed.lines.members] for name in ("label", "line"))
    widths = placed.right - placed.left
    text, stray = (words.sum(widths * (label == value)) / words.sum(widths) for value in (1, 0))
    crosses_lines = words.max(line) > words.min(np.where(line < 0, line.max(), line))
    wrong = (stray > 0.5) | (crosses_lines & (text > 0.5) & (words.sizes < 6))
    return placed.word_features(words), np.select([wrong, text > 0.6], [0, 1], -1)


_ROWS: Mapping[str, Callable[[Grouping], _Rows]] = {
    "pairs": _pair_rows,
    "gaps": _gap_rows,
    "words": _word_rows,
}
