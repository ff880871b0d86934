"""The plan for detector `sparse`.

scenes → patches → two dictionaries → pruned atoms → pooled responses → their classifier, and from
there the plan of any detector of regions.
"""

from textspot.detect.regions.boosting import Boosting
from textspot.detect.regions.training import classifiers
from textspot.detect.sparse import training
from textspot.detect.sparse.detector import SparseDetector
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step

_ROWS, _QUICK_ROWS = 60_000, 8_000
_CLASSIFIER = Boosting(max_depth=6, n_estimators=120, learning_rate=0.2)
_ATOMS = ("atom", "pixel")


def plan(request: Request) -> Step:
    batches = list(regions.scene_batches(request))
    shared = {"limit": _QUICK_ROWS if request.quick else _ROWS, "seed": request.seed}
    scenes = [{"scenes": batch, "seed": (request.seed, n)} for n, (_, batch) in enumerate(batches)]

    patches = [Step("patches", training.cut_patches, own, {"patch": ("sample", "pixel")}) for own in scenes]
    dictionaries = {
        name: Step(
            "dictionary",
            training.dictionary,
            {"batches": patches, "label": label, **shared},
            {"atoms": _ATOMS},
        )
        for label, name in enumerate(("background", "text"))
    }
    atoms = Step("atoms", training.prune, dictionaries, {"text": _ATOMS})
    responses = [Step("responses", training.sample_responses, own | {"atoms": atoms}) for own in scenes]
    settings = {"held_out": [], "fold": 0, "setting": _CLASSIFIER, **shared}
    trees = Step("adaboost", classifiers.fit, {"batches": responses, **settings})
    learnt = Step("sparse-coder", training.coder, {"atoms": atoms, "trees": trees, "responses": responses})
    return regions.plan(request, SparseDetector.proposer, learnt, batches)
