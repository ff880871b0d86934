"""A model folder: `model.json` and one file of plain arrays for each trained part. It holds no code."""

import hashlib
import io
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from textspot.errors import UsageError
from textspot.io.atomic import replacing
from textspot.stages import Arrays

FORMAT = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).parent / "model"


@dataclass(frozen=True)
class Model:
    """The default detector and reader, each part's `.npz` bytes, and how it was trained and scored.

    All of it is in memory, so a model can be sent to a worker that cannot see its folder.
    """

    detector: str
    reader: str
    files: Mapping[str, bytes] = field(repr=False)
    training: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Model":
        """Open a model folder, or the shipped model."""
        folder = SHIPPED if folder is None else Path(folder)
        try:
            content = (folder / MANIFEST).read_bytes()
            manifest = json.loads(content)
            if manifest["format"] > FORMAT:
                raise UsageError(
                    f"{folder}: the model has format {manifest['format']} and this textspot reads "
                    f"up to {FORMAT}; upgrade textspot"
                )
            try:
                files = {part: _read_part(folder, part, digest) for part, digest in manifest["parts"].items()}
            except FileNotFoundError:
                # A training run may just have replaced the model.
                if (folder / MANIFEST).read_bytes() == content:
                    raise
                return cls.load(folder)
            return cls(manifest["detector"], manifest["reader"], files, manifest["training"])
        except OSError as error:
            missing = Path(error.filename).name
            raise UsageError(f"{folder}: not a model folder ({missing}: {error.strerror})") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{folder / MANIFEST}: the file is damaged ({error!r})") from error

    def weights(self, part: str) -> Arrays:
        with np.load(io.BytesIO(self.files[part]), allow_pickle=False) as arrays:
            return dict(arrays)

    def digest(self, part: str) -> str:
        return _digest(self.files[part])

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model. The manifest goes last, so the folder always holds the old or the new one."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        digests = {part: self.digest(part) for part in sorted(self.files)}
        for part, digest in digests.items():
            with replacing(folder / f"{part}-{digest}.npz") as file:
                file.write(self.files[part])
        manifest = {
            "format": FORMAT,
            "detector": self.detector,
            "reader": self.reader,
            "parts": digests,
            "training": self.training,
        }
        with replacing(folder / MANIFEST) as file:
            file.write((json.dumps(manifest, indent=2) + "\n").encode())
        for path in folder.glob("*-" + "[0-9a-f]" * 16 + ".npz"):
            part, digest = path.stem.rsplit("-", 1)
            if digests.get(part) != digest:
                path.unlink(missing_ok=True)


def pack(weights: Arrays) -> bytes:
    """A part's file. Equal arrays give equal bytes."""
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **{name: weights[name] for name in sorted(weights)})
    return packed.getvalue()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read_part(folder: Path, part: str, digest: str) -> bytes:
    path = folder / f"{part}-{digest}.npz"
    content = path.read_bytes()
    if _digest(content) != digest:
        raise UsageError(f"{path}: the file is damaged (its checksum differs)")
    return content
