"""The spotter that a command's options ask for."""

import os
from collections.abc import Iterable

from textspot.effort import Effort
from textspot.errors import UsageError
from textspot.io.lists import Lexicon
from textspot.languages import Codes
from textspot.models import Model
from textspot.plates import PlateSpotter
from textspot.protocols import Detector, Reader
from textspot.spotter import Spotter


def spotter_for(
    detector: str | Detector | None = None,
    reader: str | Reader | None = None,
    model: str | os.PathLike[str] | Model | None = None,
    *,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    effort: Effort = "normal",
    lang: Codes | None = None,
    plates: bool = False,
    locator: str = "text",
    patterns: Iterable[str] | None = None,
) -> Spotter | PlateSpotter:
    if not plates:
        if patterns or locator != "text":
            raise UsageError("--locator and --pattern need --plates")
        return Spotter(detector, reader, model, lexicon=lexicon, correct=correct, effort=effort, lang=lang)
    if lexicon is not None:
        raise UsageError("--lexicon does not go with --plates, which are never corrected; see --pattern")
    if lang:
        raise UsageError("--lang does not go with --plates, which are read in Latin letters")
    return PlateSpotter(detector, reader, model, locator=locator, patterns=patterns or (), effort=effort)
