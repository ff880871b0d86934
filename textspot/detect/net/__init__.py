"""Detector `net`: a small fully convolutional network."""

from textspot.detect.net.detector import NetDetector

__all__ = ["NetDetector"]
