"""What the classical detectors share: region proposals, features, boosted classifiers and grouping."""

from textspot.detect.regions.candidates import Finder
from textspot.detect.regions.detector import RegionDetector

__all__ = ["Finder", "RegionDetector"]
