"""Licence plates: where each is, and its registration."""

from textspot.plates.spotter import LOCATORS, PlateSpotter, read, spotter_for

__all__ = ["LOCATORS", "PlateSpotter", "read", "spotter_for"]
