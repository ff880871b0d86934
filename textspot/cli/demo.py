"""`textspot demo`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.flow_running import finish, run_flow


def demo(
    photos: Annotated[
        list[str] | None,
        Argument(metavar="[PHOTOS]...", help="Your own photos, in place of rendered scenes."),
    ] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the overlays and results go.")] = Path(
        "textspot-demo"
    ),
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    store: options.Store = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Watch the batch flow read a few scenes, and get the results drawn on them."""
    finish(run_flow("demo", locals()), json)
