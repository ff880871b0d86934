"""The plan for detector `phase`."""

from textspot.detect.phase import PhaseDetector
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step


def plan(request: Request) -> Step:
    return regions.plan(request, PhaseDetector.proposer)
