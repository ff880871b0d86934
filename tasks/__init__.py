"""Prefect tasks: load a batch, call the science, write to the store."""

import os
from pathlib import Path

from textspot.io.caches import keep_out_of_home

# Prefect reads this as it is imported, and would otherwise report that to its makers.
os.environ.setdefault("DO_NOT_TRACK", "1")
keep_out_of_home("PREFECT_HOME", "prefect", Path("~/.prefect").expanduser())
