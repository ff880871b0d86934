"""Search the results of a run for a phrase."""

from textspot.search.hits import Hit, search
from textspot.search.report import write_report

__all__ = ["Hit", "search", "write_report"]
