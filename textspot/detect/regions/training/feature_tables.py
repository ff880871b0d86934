"""From a batch of scenes to the `features` and `label` rows that each classifier learns from.

A later classifier learns from what the earlier ones do on a fold that they never saw.
"""

from collections.abc import Callable, Mapping

import numpy as np

from textspot.datasets.examples import pack, unpack
from textspot.detect.regions import features
from textspot.detect.regions.boosting import Trees, as_features
from textspot.detect.regions.candidates import RegionProposer, build_pyramid, with_weights
from textspot.detect.regions.grouping import Grouping
from textspot.detect.regions.training.ground_truth import label_regions
from textspot.stages import Arrays

_MAX_SKEW = 0.35  # the sine of 20°
_Rows = tuple[np.ndarray, np.ndarray]
_PER_REGION = ("features", "traits", "outline", "label", "member", "word", "line", "upright")


def find_maps(scenes: Arrays, proposer: RegionProposer, learnt: Arrays | None = None) -> Arrays:
    proposer = with_weights(proposer, learnt)
    return pack([proposer.maps(build_pyramid(scene["image"])) for scene in unpack(scenes, ["image"])])


def measure_regions(
    scenes: Arrays, maps: Arrays, proposer: RegionProposer, learnt: Arrays | None = None
) -> Arrays:
    """Every region of every scene, in rows; `count` says how many each scene has."""
    proposer, unpacked, measured = with_weights(proposer, learnt), unpack(scenes), []
    for scene, own_maps in zip(unpacked, unpack(maps) or [{}] * len(unpacked), strict=True):
        pyramid = build_pyramid(scene["image"])
        layers = list(proposer.layers(pyramid, own_maps))
        regions = features.measure(pyramid, layers, proposer.feature_set)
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
    rows = [_ROWS[name](scene) for scene in scenes if name in ("pairs", "members") or scene.has_lines]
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


def _member_rows(scene: Grouping) -> _Rows:
    """A chain stands for the true line that most of its text lies on. One with no text teaches little."""
    (rows, values), chains = scene.candidates, scene.chains
    true_line = np.full(len(chains.along), -1)
    for chain, regions in enumerate(np.split(chains.members, chains.starts[1:])[:-1]):
        if (on_text := scene.regions["line"][regions[scene.regions["label"][regions] == 1]]).size:
            true_line[chain] = np.bincount(on_text).argmax()
    member, line, meant = (
        scene.regions["member"][rows[:, 1]],
        scene.regions["line"][rows[:, 1]],
        true_line[rows[:, 0]],
    )
    label = np.where((line >= 0) & (line != meant), 0, member)
    return values, np.where((meant < 0) & (np.arange(len(rows)) % 4 > 0), -1, label)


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
    """A word is right if it lies on text, runs the text's way and is as tall as the text."""
    placed, words = scene.placed, scene.words
    label, line, upright = (
        scene.regions[name][placed.lines.members] for name in ("label", "line", "upright")
    )
    widths = placed.right - placed.left
    text, stray = (words.sum(widths * (label == value)) / words.sum(widths) for value in (1, 0))
    true_heights = np.hypot(*upright.T)
    askew = np.abs((upright * placed.along).sum(1)) > _MAX_SKEW * true_heights
    height = (words.max(placed.bottom) - words.min(placed.top)) / (words.max(true_heights) + 1e-3)
    on_text = words.max(line) >= 0
    misfit = on_text & (
        (height < 0.45) | (height > 1.5) | ((words.mean(askew * 1.0) > 0.5) & (words.sizes > 1))
    )
    return placed.word_features(words), np.select([(stray > 0.5) | misfit, text > 0.6], [0, 1], -1)


_ROWS: Mapping[str, Callable[[Grouping], _Rows]] = {
    "pairs": _pair_rows,
    "members": _member_rows,
    "gaps": _gap_rows,
    "words": _word_rows,
}
