"""`textspot train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.flow_running import finish, run_flow
from textspot.parts import DETECTORS, READERS


def train(
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    datasets: Annotated[
        list[str] | None,
        Argument(metavar="[DATASET]...", help="Labelled folders, zips or s3:// prefixes. None is needed."),
    ] = None,
    detector: Annotated[
        str | None,
        Option(metavar="NAME", help=f"What to train: {', '.join(DETECTORS)}. The default is phase."),
    ] = None,
    reader: Annotated[
        str | None, Option(metavar="NAME", help=f"What to train: {', '.join(READERS)}. The default is bof.")
    ] = None,
    model: Annotated[
        Path | None,
        Option(metavar="DIR", help="A model to go on from, or `shipped`. Its other parts are kept."),
    ] = None,
    fonts: Annotated[
        Path | None, Option(metavar="DIR", help="Render with these fonts, in place of the machine's.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Train a rough model in minutes.")] = False,
    seed: Annotated[int, Option(min=0, metavar="N", help="The seed of all rendering and sampling.")] = 0,
    scenes: Annotated[int | None, Option(min=0, metavar="N", help="How many scenes to render.")] = None,
    classes: Annotated[int, Option(metavar="62|49", help="For bof: 49 merges look-alike cases.")] = 62,
    alphabet: Annotated[str | None, Option(metavar="TEXT", help="For net: the characters to learn.")] = None,
    words: Annotated[
        Path | None, Option(metavar="FILE", help="Words to render, one on each line, in place of English.")
    ] = None,
    steps: Annotated[int | None, Option(min=0, metavar="N", help="For net: how many steps to fit.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="LIST", help="A list of images to leave out. May be repeated.")
    ] = None,
    validation: Annotated[
        list[str] | None,
        Option(metavar="LIST", help="A list of images to validate on, in place of a tenth. May be repeated."),
    ] = None,
    force: Annotated[
        bool, Option("--force", help="Replace the model in --out even if it validates better.")
    ] = False,
    store: options.Store = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Train a detector and a reader, on your data sets and on rendered scenes."""
    outcome = run_flow("train", locals())
    for name, score in outcome.scores.items():
        print(f"{name}: {100 * score:.1f}", file=sys.stderr)
    finish(outcome, json)
