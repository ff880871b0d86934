"""The scoring protocols."""

from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.protocols import PROTOCOLS, Protocol, protocol_named, score, tally
from textspot.metrics.totals import MatchCounts, Score, Totals

__all__ = [
    "PROTOCOLS",
    "GroundTruth",
    "MatchCounts",
    "Prediction",
    "Protocol",
    "Score",
    "Totals",
    "protocol_named",
    "score",
    "tally",
]
