"""`textspot batch`."""

from typing import Annotated

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.flow_running import finish, run_flow


def batch(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...",
            help="Images, PDFs and videos: files, folders, archives, globs, URLs or @LIST.",
        ),
    ],
    out: Annotated[
        str, Option(metavar="PATH_OR_URL", help="The file to write: .jsonl, .parquet, .csv and others.")
    ],
    format: Annotated[
        str | None, Option(metavar="NAME", help="A format of `read`, in place of what the extension says.")
    ] = None,
    rows: options.Rows = "word",
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    lexicon: options.Lexicon = None,
    correct: options.Correct = True,
    effort: options.Effort = "normal",
    lang: options.Lang = None,
    cropped: options.Cropped = False,
    plates: options.Plates = False,
    locator: options.Locator = "text",
    pattern: options.Pattern = None,
    keep: Annotated[
        list[str] | None, Option(metavar="STAGES", help="Store these stages too: phase,regions,descriptors.")
    ] = None,
    timeout: options.Timeout = None,
    store: options.Store = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Read many images and videos on a cluster. Run it again to resume."""
    finish(run_flow("batch", locals()), json)
