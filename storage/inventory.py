"""What a store holds."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from typing import Any

from textspot.io.files import Location
from textspot.storage import journal
from textspot.storage.groups import METADATA, Group
from textspot.storage.index import read_each
from textspot.storage.store import GROUP_NAME, Store


@dataclass
class Extent:
    """A group's objects, as a listing shows them. `written` is in seconds since 1970.

    `filled` has those that are not empty, by their paths within the group.
    """

    size: int = 0
    key_bytes: int = 0
    written: float = 0.0
    is_whole: bool = False
    filled: set[str] = field(default_factory=set)


@dataclass
class Stage:
    """`inputs` is None for a stage whose groups are steps of training, and not batches of inputs."""

    recipes: int = 0
    groups: int = 0
    inputs: int | None = None
    size: int = 0


@dataclass
class Status:
    store: str
    stages: dict[str, Stage]
    runs: list[dict[str, Any]]
    failed: list[dict[str, Any]] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)


def extents(store: Store, under: str = "") -> dict[str, dict[str, Extent]]:
    """Every group's extent by prefix and path, whole or not, from one listing."""
    found: dict[str, dict[str, Extent]] = defaultdict(lambda: defaultdict(Extent))
    for entry in store.objects.entries(under):
        parts = entry.path.split("/")
        if len(parts) > 3 and GROUP_NAME.fullmatch(parts[2]):
            extent = found["/".join(parts[:2])]["/".join(parts[:3])]
            extent.size += entry.size
            extent.key_bytes += entry.size if parts[3:5] == ["key", "c"] else 0
            extent.written = max(extent.written, entry.modified.timestamp())
            extent.is_whole |= parts[3] == METADATA
            if entry.size:
                extent.filled.add("/".join(parts[3:]))
    return found


def status(store: Location | None = None, *, verify: bool = False) -> Status:
    """A store's stages with their counts and sizes, its last runs, its failed inputs and damaged groups.

    A missing chunk is noticed from the listing. With `verify`, every chunk is read and its checksum tested.
    """
    opened = Store.open(store, create=False)
    stages: dict[str, Stage] = defaultdict(Stage)
    groups: list[Group] = []
    held, damaged = extents(opened), list[str]()

    def count_inputs(group: Group) -> int | None:
        group.check_complete(held[group.path.rpartition("/")[0]][group.path].filled)
        for name in group if verify else ():
            _ = group[name]
        return len(group["key"]) if "key" in group else None

    for prefix, own in sorted(held.items()):
        stage = stages[prefix.partition("/")[0]]
        stage.recipes += 1
        stage.size += sum(extent.size for extent in own.values())
        groups += [opened.group(path) for path, extent in own.items() if extent.is_whole]
    for group, inputs in read_each(opened, groups, count_inputs, damaged.append):
        stage = stages[group.path.partition("/")[0]]
        stage.groups += 1
        if inputs is not None:
            stage.inputs = (stage.inputs or 0) + inputs
    notes = journal.Journal(opened)
    runs = [
        {"flow": run.flow, "started": run.started, "state": _state(run), **run.counts}
        for run in notes.runs()[-journal.RUNS_KEPT :]
    ]
    # A group that was dropped since the listing is no damage.
    damaged = [path for path in damaged if opened.has(path)]
    return Status(opened.location, dict(stages), runs, [asdict(each) for each in notes.failures()], damaged)


def _state(run: journal.RunNote) -> str:
    return "crashed" if run.state == "running" and not run.is_alive else run.state
