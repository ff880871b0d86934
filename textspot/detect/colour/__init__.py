"""Text from patches of one colour (Ikica 2013)."""

from textspot.detect.colour.reduction import Reduction, Voting, find_palette, reduce_colours

__all__ = ["Reduction", "Voting", "find_palette", "reduce_colours"]
