"""Licence plates: where each is, and its registration."""

from textspot.plates.spotter import LOCATORS, PlateSpotter, read

__all__ = ["LOCATORS", "PlateSpotter", "read"]
