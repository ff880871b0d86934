"""Prefect tasks: load a batch, call the science, write to the store."""

import os
from pathlib import Path

from textspot.io.caches import keep_in_cache

# Prefect reads this as it is imported, and would otherwise report that to its makers.
os.environ.setdefault("DO_NOT_TRACK", "1")
keep_in_cache("PREFECT_HOME", "prefect", Path("~/.prefect").expanduser())
keep_in_cache(
    "MPLCONFIGDIR",
    "matplotlib",
    Path("~/.matplotlib").expanduser(),
    Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "matplotlib").expanduser(),
)
keep_in_cache("TORCHINDUCTOR_CACHE_DIR", "torch")
