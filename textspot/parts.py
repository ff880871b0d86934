"""The one table of built-in detectors and readers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Part:
    """`factory` is "module:class". `weights` names the model's array file that the class is built from,
    and the module in `textspot.flows.plans` that trains it; None if the part learns nothing.
    Raise `version` whenever the part's results change, so that stores redo them.
    """

    factory: str
    weights: str | None
    version: int = 1


DETECTORS = {
    "net": Part("textspot.detect.net:NetDetector", "net_detector", 5),
    "phase": Part("textspot.detect.phase:PhaseDetector", "phase", 2),
    "phase-masks": Part("textspot.detect.phase_masks:PhaseMaskDetector", "phase_masks", 2),
    "swt": Part("textspot.detect.swt.detector:SwtDetector", "swt", 2),
    "colour": Part("textspot.detect.colour.detector:ColourDetector", "colour", 2),
    "sparse": Part("textspot.detect.sparse.detector:SparseDetector", "sparse", 2),
    "none": Part("textspot.detect.none:NoDetector", None),
}

READERS = {
    "net": Part("textspot.recognise.net:NetReader", "net_reader", 4),
    "bof": Part("textspot.recognise.bof:BofReader", "bof", 2),
    "none": Part("textspot.recognise.none:NoReader", None),
}
