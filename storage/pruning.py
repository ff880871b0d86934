"""Dropping from a store what no run has used for a while, and never what a running flow needs."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from textspot.errors import UsageError
from textspot.io.files import Location
from textspot.storage.compaction import rewrite
from textspot.storage.groups import Group
from textspot.storage.hashes import replaced_contents
from textspot.storage.index import key_list, read_each
from textspot.storage.inventory import Extent, extents
from textspot.storage.journal import Journal, RunNote
from textspot.storage.store import HASHES, KEPT, Store

Extents = Mapping[str, Mapping[str, Extent]]

_STEPS = ("train-", "checkpoints/")


@dataclass
class Pruned:
    """Groups dropped or thinned, and bytes, by stage. `spared` counts the prefixes that are in use."""

    groups: Counter[str] = field(default_factory=Counter)
    size: Counter[str] = field(default_factory=Counter)
    spared: int = 0


class _Cut(NamedTuple):
    """The share of a group's inputs that goes, and their keys if some stay."""

    share: float = 1
    keys: Set[bytes] = frozenset()


def prune(store: Location | None = None, *, older_than: float = 7, dry_run: bool = False) -> Pruned:
    """Drop intermediates and superseded results that no run has used for `older_than` days.

    A result is superseded when its file was replaced, or when a later run read it with another model.
    """
    if not older_than >= 0:
        raise UsageError(f"--older-than is a number of days, not {older_than}")
    opened = Store.open(store, create=False)
    journal = Journal(opened)
    # Listed before the journal is read: a run names a prefix there before it writes to it.
    held = extents(opened)
    runs = journal.runs()
    cutoff = time.time() - older_than * 86400
    used = _last_used(held, runs)
    doomed: dict[str, dict[str, _Cut]] = defaultdict(dict)
    for path, cut in (*_leftovers(held, used, cutoff), *_superseded(opened, held, used, cutoff)):
        doomed[path.rpartition("/")[0]][path] = cut

    pruned = Pruned()
    for prefix, cuts in doomed.items():
        if prefix in journal.in_use():
            pruned.spared += 1
            continue
        stage = prefix.partition("/")[0]
        pruned.groups[stage] += len(cuts)
        pruned.size[stage] += round(sum(held[prefix][path].size * cut.share for path, cut in cuts.items()))
        for path, cut in () if dry_run else cuts.items():
            if cut.share < 1:
                rewrite(opened, [path], without=cut.keys)
            else:
                opened.drop(path)
        if sum(cut.share == 1 for cut in cuts.values()) == len(held[prefix]) and not dry_run:
            opened.drop_if_empty(prefix)
            del used[prefix]
    for run in () if dry_run else runs:
        if run.seen < cutoff and not run.is_alive and all(used.get(s) != run.seen for s in run.series):
            journal.forget_run(run)
    return pruned


def _last_used(held: Extents, runs: list[RunNote]) -> dict[str, float]:
    used = {prefix: max(extent.written for extent in own.values()) for prefix, own in held.items()}
    for run in runs:
        for prefix in used.keys() & run.series:
            used[prefix] = max(used[prefix], run.seen)
    return used


def _is_intermediate(prefix: str) -> bool:
    return prefix.startswith(_STEPS) or prefix.partition("/")[2].startswith(KEPT)


def _leftovers(held: Extents, used: Mapping[str, float], cutoff: float) -> Iterator[tuple[str, _Cut]]:
    """Old intermediates, and groups that a kill left unfinished."""
    for prefix, own in held.items():
        is_old = _is_intermediate(prefix) and used[prefix] <= cutoff
        yield from ((path, _Cut()) for path, extent in own.items() if is_old or not extent.is_whole)


def _superseded(
    store: Store, held: Extents, used: Mapping[str, float], cutoff: float
) -> Iterator[tuple[str, _Cut]]:
    replaced = replaced_contents(store)
    answered: dict[str, set[bytes]] = defaultdict(set)
    for prefix in sorted(held, key=lambda prefix: -used[prefix]):
        if _is_intermediate(prefix) or prefix == HASHES:
            continue
        groups = [store.group(path) for path, extent in held[prefix].items() if extent.is_whole]
        newer: dict[str, set[bytes]] = defaultdict(set)
        for group, (question, keys) in read_each(store, groups, _question_and_keys, lambda path: None):
            outdated = answered[question] if used[prefix] <= cutoff else set()
            staying = keys - replaced - outdated if held[prefix][group.path].written <= cutoff else keys
            if staying != keys:
                yield group.path, _Cut(1 - len(staying) / len(keys), keys - staying) if staying else _Cut()
            newer[question] |= staying
        for question, keys in newer.items():
            answered[question] |= keys


def _question_and_keys(group: Group) -> tuple[str, set[bytes]]:
    keys = set(key_list(group["key"])) if "records" in group else set()
    return group.attributes.get("question", group.path), keys
