"""`textspot evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.flow_running import finish, run_flow
from textspot.parts import DETECTORS, READERS

if TYPE_CHECKING:
    from textspot.evaluation.comparison import Comparison
    from textspot.flows.evaluate_flow import Evaluation

Several = list[str] | None


def evaluate(
    dataset: Annotated[
        str, Argument(help="A labelled folder, zip, file or s3:// prefix, as it was published.")
    ],
    detector: Annotated[
        Several, Option(metavar="NAMES", help=f"One or more to compare: {', '.join(DETECTORS)}.")
    ] = None,
    reader: Annotated[
        Several, Option(metavar="NAMES", help=f"One or more to compare: {', '.join(READERS)}.")
    ] = None,
    model: options.Model = None,
    lexicon: options.Lexicon = None,
    correct: options.Correct = True,
    effort: options.Effort = "normal",
    lang: options.Lang = None,
    protocol: Annotated[
        Several, Option(metavar="NAMES", help="Such as deteval,end-to-end. The default suits the labels.")
    ] = None,
    sweep: Annotated[
        Several,
        Option(
            metavar="NAME[=LEVELS]",
            help="Score degraded copies too: light, shadows, brightness, contrast, noise, blur, rotation, "
            "shear, scale or all. Levels are optional, as in rotation=-45,45. May be repeated.",
        ),
    ] = None,
    cropped: Annotated[
        bool, Option("--cropped", help="Cut each labelled word out, and score the reader alone.")
    ] = False,
    plates: options.Plates = False,
    locator: options.Locator = "text",
    pattern: options.Pattern = None,
    only: Annotated[
        Several, Option(metavar="LIST", help="A list of the images to score. May be repeated.")
    ] = None,
    exclude: Annotated[
        Several, Option(metavar="LIST", help="A list of images to leave out. May be repeated.")
    ] = None,
    report: Annotated[
        Path | None, Option(metavar="DIR", help="Write an HTML report into this folder.")
    ] = None,
    timeout: options.Timeout = None,
    store: options.Store = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    json: options.Json = False,
) -> None:
    """Score detectors and readers on a labelled data set."""
    outcome = cast("Evaluation", run_flow("evaluate", locals()))
    print(_table(outcome.comparison), file=sys.stderr if json else sys.stdout)
    finish(outcome, json)


def _table(comparison: "Comparison") -> str:
    from textspot.metrics import PROTOCOLS

    rows: list[tuple[str, ...]] = [
        ("system", "condition", "protocol", "score", "95% interval", "precision", "recall", "per image")
    ]
    for system, condition, scores in comparison.rows():
        for name, score in zip(comparison.protocols, scores, strict=True):
            rules = PROTOCOLS[name]
            digits = 2 if rules.headline == "results_per_image" else 1
            value, low, high = (f"{number:.{digits}f}" for number in rules.quote(score))
            shares = [
                f"{100 * share:.1f}" * (rules.headline == "hmean")
                for share in (score.precision, score.recall)
            ]
            count = f"{score.results_per_image:.1f}" * (rules.needs not in (("text",), ()))
            rows.append(
                (system, str(condition), f"{name} {rules.title}", value, f"{low} to {high}", *shares, count)
            )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<<>>>>>", widths, strict=True)
        ).rstrip()
        for row in rows
    )
