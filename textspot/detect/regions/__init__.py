"""What the classical detectors share: region proposals, features, boosted classifiers and grouping."""

from textspot.detect.regions.candidates import RegionProposer
from textspot.detect.regions.detector import RegionDetector

__all__ = ["RegionDetector", "RegionProposer"]
