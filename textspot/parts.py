"""The one table of built-in detectors and readers."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Part:
    """`factory` is "module:class". `weights` names the model's array file that the class is built from,
    and the module in `textspot.flows.plans` that trains it; None if the part learns nothing.
    `pretrained` names a published model, whose arrays the class takes after those.
    Raise `version` whenever the part's results change, so that stores redo them.
    """

    factory: str
    weights: str | None
    version: int = 1
    pretrained: str | None = None

    @property
    def files(self) -> list[str]:
        return [name for name in (self.weights, self.pretrained) if name]


def _ppocr(factory: str, task: str) -> dict[str, Part]:
    sizes = {"ppocr": "small", "ppocr-tiny": "tiny", "ppocr-medium": "medium"}
    return {name: Part(factory, None, 1, f"PP-OCRv6_{size}_{task}_onnx") for name, size in sizes.items()}


DETECTORS = {
    "net": Part("textspot.detect.net:NetDetector", "net_detector", 6),
    "phase": Part("textspot.detect.phase:PhaseDetector", "phase", 2),
    "phase-masks": Part("textspot.detect.phase_masks:PhaseMaskDetector", "phase_masks", 2),
    "swt": Part("textspot.detect.swt.detector:SwtDetector", "swt", 2),
    "colour": Part("textspot.detect.colour.detector:ColourDetector", "colour", 2),
    "sparse": Part("textspot.detect.sparse.detector:SparseDetector", "sparse", 2),
    **_ppocr("textspot.detect.ppocr:PpOcrDetector", "det"),
    "none": Part("textspot.detect.none:NoDetector", None),
}

READERS = {
    "net": Part("textspot.recognise.net:NetReader", "net_reader", 10),
    "bof": Part("textspot.recognise.bof:BofReader", "bof", 2),
    **_ppocr("textspot.recognise.ppocr:PpOcrReader", "rec"),
    "none": Part("textspot.recognise.none:NoReader", None),
}
# It has the weights and the version of `net`, so that it is redone whenever that is.
READERS["cascade"] = replace(
    READERS["net"], factory="textspot.recognise.cascade:CascadeReader", pretrained=READERS["ppocr"].pretrained
)
