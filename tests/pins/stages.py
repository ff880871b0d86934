"""Each stored stage on one small input: its key in the store, and a summary of its output.

A summary is rows of a label and some numbers. It is compared with a tolerance, as CPUs round differently.
"""

import json
import math
import os
import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from PIL import features

from benchmarks import ppocr_copies
from textspot import Char, Spotter, Word, geometry, metrics, pixels, stages, video
from textspot.datasets import Dataset, Label, Sample, degrade
from textspot.datasets.synthetic.fonts import BUNDLED, find_fonts
from textspot.evaluation import trials
from textspot.flows.plans.request import Request
from textspot.flows.training.dag import step_hasher, upstream_first
from textspot.io import files
from textspot.parts import DETECTORS, READERS
from textspot.plates import LOCATORS, PlateSpotter
from textspot.scene import as_polygon
from textspot.storage.keys import Hasher, key_of
from textspot.tasks.step import Step, substitute
from textspot.tasks.video import CUTTING, SAMPLING
from textspot.tasks.worker.items import Method

PINS = Path(__file__).with_name("pins.json")
IMAGE = Path(__file__).with_name("signs.png")
LABELS = tuple(
    Label(as_polygon(geometry.upright_box(*box)), text)
    for text, box in {
        "Garden": (31, 27, 176, 55),
        "Market": (191, 27, 332, 55),
        "open": (33, 110, 88, 130),
    }.items()
)
# The training steps that prepare examples. What a fit makes of them differs between CPUs.
PREPARING = {
    *("scenes", "phase", "swt", "colour", "regions", "patches", "characters", "descriptors"),
    *("backgrounds", "rendered-tiles", "cut-tiles", "rendered-patches", "cut-patches"),
}
_MOST_RENDERED = 4
_SMALL_ARRAY = 10_000


class Stage(NamedTuple):
    """`pins()` gives a key and a summary by name. Numbers may be off by `absolute`, or by `relative`."""

    pins: Callable[[], dict[str, tuple[str, list]]]
    absolute: float = 0.0
    relative: float = 0.0
    needs: tuple[str, ...] = ()
    renders: bool = False

    def agree(self, rows, pinned):
        return len(rows) == len(pinned) and all(map(self._agree, rows, pinned))

    def _agree(self, row, old):
        # One region more or less moves the statistics of a small array a long way.
        is_small_array = self.relative >= 0.01 and math.prod(old[1:-3]) < _SMALL_ARRAY
        relative = 0.1 if is_small_array else self.relative
        return (
            row[0] == old[0]
            and len(row) == len(old)
            and np.allclose(row[1:], old[1:], relative, self.absolute)
        )


def recorded():
    return json.loads(PINS.read_text(encoding="utf-8"))


def renderer():
    """What draws synthetic text and supplies its fonts and words. Another version draws other pixels."""
    libraries = {name: version(name) for name in ("pillow", "matplotlib", "pyspellchecker")}
    return libraries | {"raqm": features.check("raqm")}


class FixedWords:
    """A detector and a reader of doubtful words, which tests correction and layout without weights."""

    version = 1

    def detect(self, image):
        return []

    def read(self, image, words):
        read = []
        for number, text in enumerate(
            ["0PEN", "dai1y", "rnarket", "gardem", "10am", "Zeeland", "thestation", "exlt"]
        ):
            left, top = 10 + 110 * (number % 3), 10 + 32 * (number // 3)
            word = Word(text=text, polygon=geometry.upright_box(left, top, left + 90, top + 20))
            chars = [replace(char, score=0.5 if char.text in "mrnl" else 0.98) for char in word.each_char()]
            read.append(replace(word, chars=tuple(chars)))
        return read[::-1]


def _key(spotter, method):
    hasher = Hasher(lambda value: "fixed" if isinstance(value, FixedWords) else value)
    return hasher.key((spotter.identity(), method.identity())).hex()


def _located(part):
    """Scores are scaled, so that 0.02 counts as a pixel."""
    return [part["text"], *np.ravel(part["polygon"]).tolist(), round(50 * part["score"], 1)]


def _arrays(arrays):
    rows = []
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        values = np.abs(np.nan_to_num(array.astype(float))).ravel() if array.size else np.zeros(1)
        moments = values.mean(), np.sqrt(np.mean(values**2)), np.mean(values * np.linspace(0, 1, values.size))
        rows.append([f"{name} {array.dtype}", *array.shape, *(float(f"{each:.4g}") for each in moments)])
    return rows


def _results(build, **options):
    spotter, method = build(), Method(options=options)
    (record,) = method.function(spotter, IMAGE.read_bytes(), **options)
    rows = [_located(part) for line in record["lines"] for part in (line, *line["words"])]
    return {"results": (_key(spotter, method), rows)}


def _kept(detector):
    pins = {}

    class Recorder(stages.Observer):
        def stage(self, name, depends_on, compute):
            arrays = compute()
            pins[name] = key_of(depends_on), _arrays(arrays)
            return arrays

    with stages.observed_by(Recorder()):
        Spotter(detector, "none").read(IMAGE)
    return pins


def _video():
    import av

    spotter, image = Spotter(), pixels.load(IMAGE)
    with tempfile.TemporaryDirectory() as folder:
        with av.open(f"{folder}/clip.mkv", "w") as container:
            stream = container.add_stream("ffv1", rate=10, width=480, height=80, pix_fmt="bgr0")
            frames = [av.VideoFrame.from_ndarray(image[top : top + 80]) for top in [0] * 6 + [200] * 6]
            for frame in [*frames, None]:
                container.mux(stream.encode(frame))
        file = files.at(f"{folder}/clip.mkv")
        cuts = list(CUTTING.function(spotter, file))
        samples = [each for cut in cuts for each in SAMPLING.function(spotter, file, video.Segment(**cut))]
    rows = [row for each in samples for row in ([f"{each['start']:.2f} s"], *map(_located, each["lines"]))]
    return {
        "segments": (_key(spotter, CUTTING), [[json.dumps(cut)] for cut in cuts]),
        "samples": (_key(spotter, SAMPLING), rows),
    }


def _tallies():
    image, rows = pixels.load(IMAGE), []
    for name, sweep in degrade.SWEEPS.items():
        degraded, labels = sweep.degrade(image, LABELS, sweep.levels[0], 0)
        rows += _arrays({name: degraded, f"{name} labels": [label.polygon for label in labels]})
    split = [
        Label(as_polygon(geometry.portion(LABELS[1].polygon, start, start + 0.5)), text)
        for start, text in ((0, "Mar"), (0.5, "ket"))
    ]
    words = [
        replace(LABELS[0], text="GARDEN."),
        *split,
        Label(as_polygon(geometry.upright_box(0, 200, 50, 220)), "x"),
    ]
    labels = [replace(label, chars=(Char(text=label.text[0], polygon=label.polygon),)) for label in LABELS]
    ink = image[..., 1] > 150
    truth = metrics.GroundTruth(labels, mask=ink)
    found = metrics.Prediction(words, words, np.roll(ink, 1, 1), np.array([[31, 30, 176, 55]]))
    rows += [
        [name, *(round(float(count), 3) for count in metrics.tally(name, truth, found))]
        for name in metrics.PROTOCOLS
    ]
    return {"tallies": (key_of(trials.VERSION), rows)}


@cache
def _request():
    file = files.at(IMAGE)
    datasets = (
        Dataset("scenes", "scenes", (Sample("signs", file, LABELS),)),
        Dataset("characters", "characters", (Sample("crop", file, (Label((), "K"),)),)),
    )
    return Request(datasets, find_fonts(BUNDLED), quick=True, scenes=2)


def _training(part):
    """The first step of each function that prepares examples, with few of them."""
    hasher, pins = step_hasher({files.at(IMAGE).location: b"signs"}), {}

    @cache
    def computed(step):
        arguments = substitute(dict(step.arguments), Step, computed)
        if "count" in arguments:
            arguments["count"] = min(arguments["count"], _MOST_RENDERED)
        return step.function(**arguments)

    for step in upstream_first([import_module(f"textspot.flows.plans.{part}").plan(_request())]):
        name = f"{step.stage} {step.function.__name__}"
        if name not in pins and {each.stage for each in upstream_first([step])} <= PREPARING:
            pins[name] = hasher.key(step).hex(), _arrays(computed(step))
    return pins


def _reading(build, **options):
    return Stage(partial(_results, build, **options), absolute=2.0)


def _pretrained(**options):
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TEXTSPOT_MODELS=folder):
        ppocr_copies.lay_out(Path(folder))
        return Spotter(correct=False, **options)


_TRAINED = [
    {name: part for name, part in table.items() if part.weights and not part.pretrained}
    for table in (DETECTORS, READERS)
]
_DETECTORS, _READERS = _TRAINED
STAGES = {
    **{f"detector {name}": _reading(partial(Spotter, name, "none")) for name in _DETECTORS},
    **{f"reader {name}": _reading(partial(Spotter, reader=name, correct=False)) for name in _READERS},
    "detector ppocr": _reading(partial(_pretrained, detector="ppocr", reader="none")),
    **{f"reader {name}": _reading(partial(_pretrained, reader=name)) for name in ("ppocr", "cascade")},
    "lang": _reading(partial(_pretrained, lang="zh")),
    "correction and layout": _reading(partial(Spotter, FixedWords(), FixedWords())),
    **{f"plates {name}": _reading(partial(PlateSpotter, locator=name)) for name in LOCATORS},
    **{f"kept {name}": Stage(partial(_kept, name), relative=0.01) for name in _DETECTORS if name != "net"},
    "video": Stage(_video, absolute=2.0, needs=("av",)),
    "evaluate": Stage(_tallies, relative=0.001),
    **{
        f"train {part.weights}": Stage(
            partial(_training, part.weights),
            relative=0.02,
            needs=("torch", "onnx") * (name == "net"),
            renders=True,
        )
        for table in _TRAINED
        for name, part in table.items()
    },
}
