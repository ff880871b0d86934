"""One Zarr group: written whole or not at all, and never read with a part missing."""

import json
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import zarr
from zarr.buffer.cpu import Buffer
from zarr.codecs import ZstdCodec
from zarr.storage import MemoryStore

from textspot.errors import TextspotError
from textspot.storage.objects import Objects, StoreError

METADATA = "zarr.json"
_CHUNK_BYTES = 16 * 2**20


class DamagedGroup(TextspotError):
    """A part of a group is missing or fails its checksum. The cure is to drop it and compute it again."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.path = path

    def __str__(self) -> str:
        return f"{self.path}: this group of the store is damaged"


class Group(Mapping[str, np.ndarray]):
    """A stored group's arrays by name. Each is read when asked for, and not kept."""

    def __init__(self, objects: Objects, path: str) -> None:
        self.objects = objects
        self.path = path

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def attributes(self) -> dict[str, Any]:
        with self._noticing_damage():
            attributes = json.loads(bytes(self._get(METADATA)))["attributes"]
            return {**attributes, "arrays": list(attributes["arrays"])}

    def __iter__(self) -> Iterator[str]:
        return iter(self.attributes["arrays"])

    def __len__(self) -> int:
        return len(self.attributes["arrays"])

    def __contains__(self, name: object) -> bool:
        return name in self.attributes["arrays"]

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self:
            raise KeyError(name)
        # Zarr would fill in a missing chunk, so every chunk is fetched here first.
        with self._noticing_damage():
            files: dict[str, Any] = {}
            array, chunks = self._open(name, files)
            for chunk in chunks:
                files[chunk] = Buffer.from_bytes(self._get(f"{name}/{chunk}"))
            return np.asarray(array[...], array.dtype)

    def dtype(self, name: str) -> np.dtype:
        with self._noticing_damage():
            return self._open(name, {})[0].dtype

    def check_complete(self, listed: Container[str]) -> None:
        """Raise `DamagedGroup` unless every chunk is `listed`, by its path within the group."""
        with self._noticing_damage():
            if not all(f"{name}/{chunk}" in listed for name in self for chunk in self._open(name, {})[1]):
                raise DamagedGroup(self.path)

    def _open(self, name: str, files: dict[str, Any]) -> tuple[Any, list[str]]:
        """An array that reads from `files`, and the names of the chunks that it needs there."""
        files[METADATA] = Buffer.from_bytes(self._get(f"{name}/{METADATA}"))
        array = zarr.open_array(MemoryStore(files, read_only=True), mode="r", zarr_format=3)
        places = np.ndindex(array.cdata_shape if array.ndim else ())
        return array, ["/".join(["c", *map(str, place)]) for place in places]

    def _get(self, name: str) -> Any:
        if content := self.objects.get(f"{self.path}/{name}"):
            return content
        raise DamagedGroup(self.path)

    @contextmanager
    def _noticing_damage(self) -> Iterator[None]:
        try:
            yield
        except (StoreError, DamagedGroup, MemoryError):
            raise
        except Exception as error:
            raise DamagedGroup(self.path) from error


def write_group(
    objects: Objects,
    path: str,
    arrays: Mapping[str, np.ndarray],
    dimensions: Mapping[str, tuple[str, ...]],
    attributes: Mapping[str, Any],
) -> Group:
    """The group's own metadata goes last: until it is there, the group does not exist."""
    for name, array in arrays.items():
        for key, content in _encode(name, np.asarray(array), dimensions.get(name)).items():
            objects.put(f"{path}/{name}/{key}", content.as_numpy_array().data)
    objects.put(f"{path}/{METADATA}", group_metadata({**attributes, "arrays": list(arrays)}))
    return Group(objects, path)


def group_metadata(attributes: Mapping[str, Any]) -> bytes:
    return json.dumps({"zarr_format": 3, "node_type": "group", "attributes": attributes}).encode()


def _encode(name: str, array: np.ndarray, dimensions: tuple[str, ...] | None) -> dict[str, Any]:
    if array.dtype.kind == "U":
        # Zarr has no specification for strings of fixed width, so a later version might not open them.
        array = array.astype(np.dtypes.StringDType())
    files: dict[str, Any] = {}
    chunks = [max(size, 1) for size in array.shape]
    if chunks:
        chunks[0] = -(-chunks[0] // max(-(-array.nbytes // _CHUNK_BYTES), 1))
    stored = zarr.create_array(
        MemoryStore(files),
        shape=array.shape,
        dtype=array.dtype,
        chunks=tuple(chunks),
        compressors=ZstdCodec(level=1, checksum=True),
        dimension_names=dimensions or [f"{name}_{axis}" for axis in range(array.ndim)],
        config={"write_empty_chunks": True},
    )
    stored[...] = array
    return files
