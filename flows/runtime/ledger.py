"""A run's bookkeeping: its outcome, and its notes in the store's journal."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property

from textspot.flows.runtime import reporting
from textspot.flows.runtime.outcome import Outcome
from textspot.storage.journal import HEARTBEAT_SECONDS, Journal, RunNote
from textspot.storage.objects import StoreError
from textspot.storage.store import Store


class Ledger:
    def __init__(self, name: str, store: Store) -> None:
        self.name = name
        self.store = store
        self.journal = Journal(store)
        self.outcome = Outcome()
        self._note = RunNote(name)
        self._saving = threading.Lock()
        self._failed_now: set[str] = set()

    def uses(self, series: Iterable[str]) -> None:
        """Say which series this run needs, before it reads them, so that pruning leaves them alone."""
        if new := set(series).difference(self._note.series):
            self._note.series = [*self._note.series, *sorted(new)]
            self._save_note()

    def borrows(self, series: Sequence[str]) -> None:
        """As `uses`, but it does not count as a use once the run is over."""
        if series:
            self._note.borrowed = [*self._note.borrowed, *series]
            self._save_note()

    def count_input(self, name: str, location: str, *, computed: bool, error: str | None) -> None:
        """Count an input into the outcome, and bring the store's list of failures up to date."""
        if error is not None:
            self.outcome.failed += 1
            self.outcome.failures[name] = error
            self.note_failure(location, error)
            return
        if location in self._failed_before:
            self.journal.forget_failure(location)
        if computed:
            self.outcome.computed += 1
        else:
            self.outcome.reused += 1

    def note_failure(self, location: str, reason: str) -> None:
        if location not in self._failed_now:
            with suppress(StoreError):
                self.journal.record_failure(location, reason)
                self._failed_now.add(location)

    @cached_property
    def _failed_before(self) -> set[str]:
        return {failure.location for failure in self.journal.failures()}

    @contextmanager
    def _noted(self) -> Iterator[None]:
        """Keep the run's note fresh while the block runs, and say there how it ended."""
        ended = threading.Event()

        def beat() -> None:
            while not ended.wait(HEARTBEAT_SECONDS):
                with suppress(StoreError):
                    self._save_note()

        threading.Thread(target=beat, daemon=True).start()
        state = "failed"
        try:
            yield
            state = "completed"
        finally:
            ended.set()
            counts = {name: getattr(self.outcome, name) for name in ("computed", "reused", "failed")}
            self._note.state, self._note.counts = state, counts
            # The store may be out of reach, and that must not hold up Ctrl-C.
            reporting.briefly(self._save_note)

    def _save_note(self) -> None:
        with self._saving:
            self.journal.save(self._note)
