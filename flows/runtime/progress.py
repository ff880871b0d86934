"""What a run says on stderr: a bar for each stage on a terminal, and a line now and then in a log."""

import time

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn, TimeRemainingColumn
from rich.progress import Progress as Bars

_LOG_SECONDS = 15


class Progress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        self._bars = Bars(
            *columns,
            console=self._console,
            disable=not self._console.is_terminal,
            refresh_per_second=4,
            redirect_stdout=False,
        )
        self._ids: dict[str, TaskID] = {}
        self._logged = time.monotonic()

    def say(self, line: str) -> None:
        self._console.print(line)

    def expect(self, stage: str, total: int, done: int = 0) -> None:
        self._bars.start()
        if stage in self._ids:
            self._bars.reset(self._ids[stage], total=total, completed=done)
        else:
            self._ids[stage] = self._bars.add_task(stage, total=total, completed=done)

    def expect_more(self, stage: str, count: int) -> None:
        if stage in self._ids:
            bar = next(bar for bar in self._bars.tasks if bar.id == self._ids[stage])
            self._bars.update(bar.id, total=(bar.total or 0) + count)
        elif count:
            self.expect(stage, count)

    def stages(self) -> dict[str, tuple[int, int]]:
        """How much of each is done, and of how much."""
        return {bar.description: (int(bar.completed), int(bar.total or 0)) for bar in self._bars.tasks}

    def advance(self, stage: str, count: int = 1) -> None:
        if not count:
            return
        self._bars.advance(self._ids[stage], count)
        if not self._console.is_terminal and time.monotonic() > self._logged + _LOG_SECONDS:
            self._logged = time.monotonic()
            stages = self.stages().items()
            if line := ", ".join(
                f"{name} {done}/{total}" for name, (done, total) in stages if 0 < done < total
            ):
                self.say(line)

    def close(self) -> None:
        if self._console.is_terminal:
            self._bars.stop()
