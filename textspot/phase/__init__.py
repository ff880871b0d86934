"""Local phase: the monogenic signal, phase congruency and LUIFT, as functions on grey arrays."""

from textspot.phase.congruency import Congruency, phase_congruency
from textspot.phase.keypoints import Features, luift, luift_descriptors, luift_points
from textspot.phase.signal import Bands, Monogenic, monogenic, scale_space

__all__ = [
    "Bands",
    "Congruency",
    "Features",
    "Monogenic",
    "luift",
    "luift_descriptors",
    "luift_points",
    "monogenic",
    "phase_congruency",
    "scale_space",
]
