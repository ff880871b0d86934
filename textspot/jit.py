"""numba's compiler, with its cache wherever one can be written."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

from textspot.io.caches import private_cache_folder


def njit(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """As `numba.njit(cache=True)`, which would refuse to work without a cache, or make one in the home."""

    def compiled(function: Callable[..., Any]) -> Any:
        config: Any = numba.config
        chosen = config.CACHE_DIR
        if not chosen and not _can_cache_beside(Path(function.__code__.co_filename)):
            config.CACHE_DIR = str(private_cache_folder() / "numba")
        try:
            with suppress(RuntimeError):
                return numba.njit(cache=True, **options)(function)
            return numba.njit(**options)(function)
        finally:
            config.CACHE_DIR = chosen

    return compiled


def _can_cache_beside(source: Path) -> bool:
    folder = source.with_name("__pycache__")
    if not folder.exists():
        folder = source.parent
    return folder.is_dir() and os.access(folder, os.W_OK)
