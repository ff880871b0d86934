"""The store: a Zarr hierarchy of `stage/config-hash/group`.

A config hash is the key of all that decides a stage's results apart from its inputs, and `stage/config-hash`
is a prefix. Every group has a name of its own, so no two writers ever meet and nothing is locked.
"""

import json
import os
import re
import socket
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textspot.errors import UsageError
from textspot.io.caches import cache_folder
from textspot.io.files import Location
from textspot.storage.groups import METADATA, Group, group_metadata, write_group
from textspot.storage.objects import Objects, StoreError

FORMAT = 1
HASHES = "hashes/sha256"
# The config hash of a cached stage starts so.
KEPT = "kept-"
GROUP_NAME = re.compile(r"[0-9a-f]{16}-[0-9a-f]{8}")


def default_location() -> str:
    return os.environ.get("TEXTSPOT_STORE") or str(cache_folder() / "store")


class Store:
    def __init__(self, location: Location | None = None) -> None:
        self.objects = Objects(default_location() if location is None else location)
        self.location = self.objects.location

    @classmethod
    def open(cls, location: Location | None = None, *, create: bool = True) -> "Store":
        """A store whose format has been checked. With `create`, an empty place becomes one."""
        store = cls(location)
        if not create and store.objects.is_local and not Path(store.location).is_dir():
            raise UsageError(f"{store.location}: there is no store here")
        try:
            store._check(create)
        except StoreError as error:
            raise error if error.transient else UsageError(str(error)) from None
        return store

    def check_seen(self) -> None:
        """A worker that joins late may lack the folder, and would then start a store of its own."""
        if self.objects.is_local and not self.objects.exists(METADATA):
            raise StoreError(f"{self.location}: the store is gone, or {socket.gethostname()} does not see it")

    def write(
        self,
        prefix: str,
        arrays: Mapping[str, np.ndarray],
        dimensions: Mapping[str, tuple[str, ...]] | None = None,
        attributes: Mapping[str, Any] | None = None,
        *,
        as_old_as: str | None = None,
    ) -> Group:
        """Add a group to a prefix. Names sort by age; one that replaces a group is `as_old_as` its path."""
        for parent in (prefix.partition("/")[0], prefix):
            if self.objects.get(f"{parent}/{METADATA}") is None:
                self.objects.put(f"{parent}/{METADATA}", group_metadata({}))
        age = as_old_as.rpartition("/")[2].partition("-")[0] if as_old_as else f"{time.time_ns():016x}"
        path = f"{prefix}/{age}-{uuid.uuid4().hex[:8]}"
        return write_group(self.objects, path, arrays, dimensions or {}, attributes or {})

    def groups(self, prefix: str) -> list[Group]:
        """The whole groups of a stage or a prefix, oldest first within each prefix."""
        parents = (entry.path.rpartition("/") for entry in self.objects.entries(prefix))
        paths = [parent for parent, _, name in parents if name == METADATA and parent.count("/") == 2]
        return [self.group(path) for path in sorted(paths)]

    def group(self, path: str) -> Group:
        return Group(self.objects, path)

    def has(self, path: str) -> bool:
        return self.objects.exists(f"{path}/{METADATA}")

    def drop(self, path: str) -> None:
        """Remove a group. Its metadata goes first, so that it is never half there."""
        self.objects.delete(f"{path}/{METADATA}")
        self.objects.delete_all(path)

    def drop_if_empty(self, prefix: str) -> None:
        if not self.objects.folders(prefix):
            self.objects.delete(f"{prefix}/{METADATA}")
            self.objects.remove_empty_folder(prefix)

    def _check(self, create: bool) -> None:
        metadata = self.objects.get(METADATA)
        try:
            found = json.loads(bytes(metadata or b""))["attributes"]["textspot_format"]
        except KeyError:
            raise UsageError(f"{self.location}: this Zarr hierarchy is not a textspot store") from None
        except (ValueError, TypeError):
            found = None
        if found is None:
            if not create:
                raise UsageError(f"{self.location}: there is no store here")
            self.objects.put(METADATA, group_metadata({"textspot_format": FORMAT}))
        elif found > FORMAT:
            raise UsageError(
                f"{self.location}: the store has format {found} and this textspot reads up to {FORMAT}; "
                "upgrade textspot"
            )
