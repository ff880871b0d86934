"""Where textspot keeps what it can make again."""

import os
from contextlib import suppress
from pathlib import Path


def cache_folder() -> Path:
    if chosen := os.environ.get("TEXTSPOT_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "textspot")


def private_cache_folder() -> Path:
    """The same, made if it can be. It holds results, so a new one is closed to other users."""
    folder = cache_folder()
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder


def keep_in_cache(variable: str, name: str, *usual: Path) -> None:
    """Have a library that is yet to be imported keep its files in the cache, unless it has a folder."""
    if variable not in os.environ and not any(os.path.lexists(folder) for folder in usual):
        folder = private_cache_folder() / name
        with suppress(OSError):
            folder.mkdir(0o700, exist_ok=True)
            os.environ[variable] = str(folder)
