"""The plan for detector `colour`: the usual scenes, and some of them again in hue alone."""

from textspot.detect.colour.detector import ColourDetector
from textspot.detect.colour.isoluminant import isoluminant_scenes
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step

# One batch in this many is repeated in hue. It is odd, so that both folds get some.
_EVERY = 7


def plan(request: Request) -> Step:
    batches = list(regions.scene_batches(request))
    in_hue = [
        (fold, Step("scenes", isoluminant_scenes, {"scenes": batch, "seed": (request.seed, number)}))
        for number, (fold, batch) in enumerate(batches)
        if number % _EVERY == 0 or number == 1
    ]
    return regions.plan(request, ColourDetector.proposer, batches=batches + in_hue)
