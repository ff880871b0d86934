"""`textspot label`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.flow_running import finish, run_flow


def label(
    inputs: Annotated[
        list[str],
        Argument(metavar="PHOTO...", help="Images: files, folders, archives, globs, s3:// URLs or @LIST."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The data set's folder.")],
    review: Annotated[
        int, Option(min=0, metavar="N", help="How many doubtful photos get a labelme file to correct.")
    ] = 20,
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    lexicon: options.Lexicon = None,
    correct: options.Correct = True,
    lang: options.Lang = None,
    timeout: options.Timeout = None,
    store: options.Store = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Turn photos without labels into a model-labelled data set for train."""
    finish(run_flow("label", locals()), json)
