"""Where a command's records go: standard output, or `--out`."""

import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import typer

from textspot import export
from textspot.cli.messages import complain
from textspot.errors import UsageError
from textspot.scene import Record


class Output:
    """Checked when it is made, so that a wrong output costs no work."""

    def __init__(
        self,
        path: Path | None,
        format: str | None,
        choices: Collection[str],
        default: str,
        rows: export.Rows = "word",
    ) -> None:
        self.path = None if path == Path("-") else path
        if format:
            export.check_format(format, choices)
        self.format = export.check_output(self.path, format) if self.path else format or default
        export.check_format(self.format, choices)
        export.check_rows(rows, self.format)
        self.rows = rows
        if not self.path and export.FORMATS[self.format].binary and sys.stdout.isatty():
            raise UsageError(f"{self.format} is not for a terminal; give --out FILE")
        self._has_failures = False

    def write(self, records: Iterable[Record]) -> None:
        """Each failure is said as it passes."""
        if self.path:
            export.save(self._watched(records), self.path, self.format, self.rows)
        else:
            export.write(self._watched(records), sys.stdout.buffer, self.format, self.rows)

    def finish(self) -> None:
        if self._has_failures:
            sys.stdout.flush()
            raise typer.Exit(1)

    def _watched(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            if "error" in record:
                self._has_failures = True
                complain(f"{record['source']}: {record['error']}")
            yield record
            sys.stdout.flush()
