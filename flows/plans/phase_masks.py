"""The plan for detector `phase-masks`."""

from textspot.detect.phase_masks import PhaseMaskDetector
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step


def plan(request: Request) -> Step:
    return regions.plan(request, PhaseMaskDetector.proposer)
