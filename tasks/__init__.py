"""Prefect tasks: load a batch, call the science, write to the store."""

import os

# Prefect reads this as it is imported, and would otherwise report that to its makers.
os.environ.setdefault("DO_NOT_TRACK", "1")
