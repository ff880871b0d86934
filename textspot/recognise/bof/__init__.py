"""Reader `bof`: a bag of LUIFT features and a support vector machine (Diaz-Escobar 2019, §6.3)."""

from textspot.recognise.bof.reader import BofReader

__all__ = ["BofReader"]
