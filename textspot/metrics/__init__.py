"""The scoring protocols."""

from textspot.metrics.annotations import Found, Truth
from textspot.metrics.protocols import PROTOCOLS, Protocol, protocol_named, score, tally
from textspot.metrics.totals import Score, Tally, Totals

__all__ = [
    "PROTOCOLS",
    "Found",
    "Protocol",
    "Score",
    "Tally",
    "Totals",
    "Truth",
    "protocol_named",
    "score",
    "tally",
]
