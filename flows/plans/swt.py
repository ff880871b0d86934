"""The plan for detector `swt`."""

from textspot.detect.swt.detector import SwtDetector
from textspot.flows.plans import regions
from textspot.flows.plans.request import Request
from textspot.tasks.step import Step


def plan(request: Request) -> Step:
    return regions.plan(request, SwtDetector.proposer)
