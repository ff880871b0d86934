"""`textspot search`."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from textspot.cli.messages import complain


def search(
    results: Annotated[
        str,
        Argument(
            metavar="RESULTS", help="JSON Lines or Parquet from read, batch or video, or a folder of them."
        ),
    ],
    phrase: Annotated[
        str, Argument(metavar="PHRASE", help="One or more words, in any case, with or without accents.")
    ],
    format: Annotated[Literal["text", "jsonl"], Option(help="jsonl gives the polygons too.")] = "text",
    report: Annotated[
        Path | None, Option(metavar="DIR", help="Write a page of cropped hits into this folder.")
    ] = None,
) -> None:
    """Find a phrase in results, despite a reader's slips. The best hit comes first."""
    from textspot import export
    from textspot.export.records import encoded
    from textspot.io.outputs import make_folder
    from textspot.io.text import one_line
    from textspot.search import search, write_report
    from textspot.search.report import place_of

    def printed(hits: Iterable[Any]) -> Iterator[Any]:
        for hit in hits:
            if format == "jsonl":
                export.write([hit.to_record()], sys.stdout.buffer, format)
            else:
                fields = map(one_line, (hit.source, place_of(hit), hit.context))
                sys.stdout.buffer.write(encoded("\t".join(fields) + "\n"))
            yield hit

    folder = report and make_folder(report)
    hits = printed(search(results, phrase))
    if folder:
        complain(f"the report is {write_report(hits, folder, phrase)}")
    elif not sum(1 for _ in hits):
        complain("no hits")
