"""The arguments of `batch`, and their listing by the workers."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from pathlib import Path

from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture
from textspot.io import files
from textspot.io.files import File, Location
from textspot.io.inputs import Input, PassedOver, expand, is_pattern, listed_paths, lists_in, nothing_at
from textspot.io.lists import Lexicon
from textspot.io.outputs import check_apart
from textspot.tasks.listing import list_inputs

_PATHS_PER_TASK = 4096
_PATHS_TRIED = 50


class Arguments:
    """The driver reads `@list` files and standard input, which the workers need not reach."""

    def __init__(self, inputs: Location | Iterable[Location], out: Location, lexicon: Lexicon | None) -> None:
        given = [os.fspath(each) for each in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
        self.out = files.at(out).location
        # Paths for one task each, with the `@list` that they are from.
        self._shares: list[tuple[str | None, list[str | Input]]] = []
        for listing, run in groupby(given, lambda each: each if lists_in([each]) else None):
            paths = chain.from_iterable(map(_paths, run))
            self._shares.append((listing, list(islice(paths, _PATHS_PER_TASK))))
            while share := list(islice(paths, _PATHS_PER_TASK)):
                self._shares.append((listing, share))
        # The commonest mistakes are refused at once. The workers find the others.
        self._first = [
            path for _, paths in self._shares for path in paths[:_PATHS_TRIED] if isinstance(path, str)
        ]
        del self._first[_PATHS_TRIED:]
        expand(
            path
            for path in self._first
            if not (files.is_remote(path) or is_pattern(path) or os.path.lexists(path))
        )
        lexicons = [os.fspath(lexicon)] if isinstance(lexicon, str | os.PathLike) else []
        check_apart([*self._first, *lists_in(given), *lexicons], files=[out])

    def samples(self) -> Iterator[File]:
        """A file from each of the first paths, by which to tell whether a worker has the same folders."""
        for path in map(Path, self._first):
            inside = (each for each in path.rglob("*") if each.is_file())
            yield from map(files.at, islice(inside, 1) if path.is_dir() else [path] * path.is_file())

    def list_all(self, run: RunContext) -> list[TaskFuture]:
        """Finished tasks, in the order of the arguments. Nothing is read until all are known to be good."""
        futures = []
        for listing, paths in self._shares:
            run.cluster.wait_for_room()
            futures.append(
                run.cluster.watch(list_inputs.submit(run.store, paths, str(Path.cwd()), bool(listing)))
            )
        run.cluster.collect_all()
        passed_over, filled = PassedOver(), set()
        for (listing, _), future in zip(self._shares, futures, strict=True):
            passed_over.update(future.result().passed_over)
            filled.update([listing] if future.result().pages else [])
        for listing, _ in self._shares:
            if listing and listing not in filled:
                raise nothing_at(listing, True, passed_over)
        run.note_passed_over(passed_over)
        return futures


def _paths(argument: str) -> Iterable[str | Input]:
    if lists_in([argument]):
        return listed_paths(argument[1:])
    return expand([argument]) if argument == "-" else [argument]
