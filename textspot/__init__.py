"""Find and read text in photos and video."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textspot.dataframe import read_many
    from textspot.errors import InputError, TextspotError, UsageError
    from textspot.protocols import Detector, LocatedWord, Reader
    from textspot.scene import Char, Line, Scene, Word
    from textspot.spotter import Spotter, read

# onnxruntime reads this as it is imported, and would otherwise keep a device id and report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__version__ = "0.1.0"

__all__ = [
    "Char",
    "Detector",
    "InputError",
    "Line",
    "LocatedWord",
    "Reader",
    "Scene",
    "Spotter",
    "TextspotError",
    "UsageError",
    "Word",
    "read",
    "read_many",
]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `textspot --help` does not wait for NumPy.
    if name in __all__:
        for home in ("errors", "scene", "protocols", "spotter", "dataframe"):
            module = import_module(f"textspot.{home}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'textspot' has no attribute {name!r}")
