"""labelme files that a model drafted. One counts as labels only once a person has changed or checked it."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from textspot.datasets.formats.text import IGNORE

_DRAFT = "modelLabelled"


def as_draft(document: Mapping[str, Any]) -> dict[str, Any]:
    """labelme shows the flag as a tick box, and keeps keys that it does not know."""
    shapes = [{**shape, "label": shape["label"] or IGNORE} for shape in document["shapes"]]
    return {**document, "shapes": shapes, "flags": {"checked": False}, _DRAFT: _digest(shapes)}


def is_untouched(document: Mapping[str, Any]) -> bool:
    is_checked = (document.get("flags") or {}).get("checked")
    return _DRAFT in document and not is_checked and document[_DRAFT] == _digest(document["shapes"])


def clear_untouched(folder: Path) -> set[Path]:
    """Delete the drafts that nobody has worked on. Gives the images of the files that stay."""
    corrected = set()
    for path in folder.glob("*.json"):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            if is_untouched(document := json.loads(path.read_bytes())):
                path.unlink()
            else:
                corrected.add((folder / document["imagePath"].replace("\\", "/")).resolve())
    return corrected


def _digest(shapes: Any) -> str:
    content = [
        (
            shape["label"],
            [[round(float(x), 1) for x in point] for point in shape["points"]],
            shape.get("flags") or {},
        )
        for shape in shapes
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]
