"""The plan for any detector of regions.

scenes → maps → regions → characters → pairs → members → gaps → words, where each classifier is fitted on two
folds for each of its settings, side by side.
"""

from collections.abc import Iterator, Mapping, Sequence

from textspot.detect.regions import features
from textspot.detect.regions.boosting import Boosting
from textspot.detect.regions.candidates import RegionProposer
from textspot.detect.regions.grouping import CLASSIFIERS
from textspot.detect.regions.training import classifiers, feature_tables, scenes
from textspot.detect.regions.training.classifiers import FOLDS
from textspot.errors import UsageError
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step

_BATCH = 20
_SCENES, _QUICK_SCENES = 400, 60
_BACKGROUNDS_PER_BATCH = 8
_VARIED_COPIES = 2
# Rows of each class that one fit holds in memory.
_ROWS, _QUICK_ROWS = 150_000, 20_000

SEARCH: Mapping[str, Sequence[Boosting]] = {
    "characters": [Boosting(max_depth=6, n_estimators=130, learning_rate=0.2)],
    "pairs": [Boosting(max_depth=6, n_estimators=60, learning_rate=0.2)],
    "members": [Boosting(max_depth=6, n_estimators=80, learning_rate=0.2)],
    "gaps": [
        Boosting(max_depth=3, n_estimators=150, learning_rate=0.1),
        Boosting(max_depth=5, n_estimators=100, learning_rate=0.06),
    ],
    "words": [
        Boosting(max_depth=3, n_estimators=150, learning_rate=0.1),
        Boosting(max_depth=5, n_estimators=100, learning_rate=0.06),
    ],
}


def plan(
    request: Request,
    proposer: RegionProposer,
    learnt: Step | None = None,
    batches: Sequence[tuple[int, Step]] = (),
) -> Step:
    """`learnt` gives the arrays for a proposer that is itself trained; `batches` replace the usual scenes."""
    extra = {"learnt": learnt} if learnt else {}
    regions: list[list[Step]] = [[] for _ in range(FOLDS)]
    for fold, batch in batches or scene_batches(request):
        arguments = {"scenes": batch, "proposer": proposer, **extra}
        maps = Step(proposer.stage, feature_tables.find_maps, arguments, version=proposer.version)
        regions[fold].append(
            Step(
                "regions",
                feature_tables.measure_regions,
                arguments | {"maps": maps},
                dimensions={"features": ("region", "feature"), "label": ("region",)},
                version=features.VERSION,
            )
        )

    chosen = {"characters": _search(request, "characters", regions)}
    for name in CLASSIFIERS[1:]:
        rows = [
            [
                Step(
                    name,
                    feature_tables.later_examples,
                    {"name": name, "regions": batch, "fold": fold, **chosen},
                )
                for batch in own
            ]
            for fold, own in enumerate(regions)
        ]
        chosen[name] = _search(request, name, rows)
    return Step(
        "detector", classifiers.weights, {"feature_set": proposer.feature_set.number, **chosen, **extra}
    )


def _search(request: Request, name: str, rows: list[list[Step]]) -> Step:
    shared = {"limit": _QUICK_ROWS if request.quick else _ROWS, "seed": request.seed}
    fits = [
        Step(
            "adaboost",
            classifiers.fit,
            {"batches": rows[fold], "held_out": rows[1 - fold], "fold": fold, "setting": setting, **shared},
        )
        for setting in SEARCH[name]
        for fold in range(FOLDS)
    ]
    return Step("adaboost-search", classifiers.choose, {"fits": fits})


def scene_batches(request: Request) -> Iterator[tuple[int, Step]]:
    """Batches of scenes, each in one fold. A photo's varied copies stay in its fold."""
    backgrounds = request.samples("no-text")
    wanted = (_QUICK_SCENES if request.quick else _SCENES) if request.scenes is None else request.scenes
    if not wanted and not request.samples("scenes", "lines"):
        raise UsageError(
            "a detector needs rendered scenes or labelled photos; drop --scenes 0, or add --detector none"
        )
    size = max(1, min(_BATCH, -(-wanted // FOLDS)))
    for number, done in enumerate(range(0, wanted, size)):
        own = backgrounds[number % FOLDS :: FOLDS]
        turn = number // FOLDS * _BACKGROUNDS_PER_BATCH % max(len(own), 1)
        arguments = {
            "fonts": request.fonts,
            "backgrounds": (own[turn:] + own[:turn])[:_BACKGROUNDS_PER_BATCH],
            "count": min(size, wanted - done),
            "seed": (request.seed, number),
            "words": request.words,
        }
        yield number % FOLDS, Step("scenes", scenes.rendered, arguments, version=5)

    for spaced, copies, samples in (
        (True, _VARIED_COPIES, request.samples("scenes")),
        (False, _VARIED_COPIES + 1, request.samples("lines")),
        (False, 0, backgrounds),
    ):
        for fold in range(FOLDS):
            own = samples[fold::FOLDS]
            for start in range(0, len(own), _BATCH):
                photos = {"samples": own[start : start + _BATCH], "spaced": spaced}
                versions = [{"varied": copy > 0} for copy in range(1 if request.quick else 1 + copies)]
                if spaced and not request.quick:
                    versions += [{"varied": varied, "shaded": True} for varied in (False, False, True)]
                for copy, version in enumerate(versions):
                    seed = request.seed, fold, start, copy
                    yield (
                        fold,
                        Step("scenes", scenes.photographed, photos | version | {"seed": seed}, version=2),
                    )
