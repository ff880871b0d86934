"""`textspot read`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from textspot.cli import options


def read(
    images: options.Images,
    format: options.ImageFormat = None,
    out: options.Out = None,
    rows: options.Rows = "word",
    draw: options.Draw = None,
    masks: Annotated[
        Path | None, Option(metavar="DIR", help="Write each image's ink, white on black, into this folder.")
    ] = None,
    cropped: options.Cropped = False,
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    lexicon: options.Lexicon = None,
    correct: options.Correct = True,
    effort: options.Effort = "normal",
    lang: options.Lang = None,
    threads: options.Threads = None,
) -> None:
    """Read the text in images, in this process."""
    from textspot.cli.images import ImageJob
    from textspot.spotter import Spotter

    job = ImageJob(
        images, format=format, out=out, rows=rows, draw=draw, masks=masks, lexicon=lexicon, threads=threads
    )
    spotter = Spotter(detector, reader, model, lexicon=lexicon, correct=correct, effort=effort, lang=lang)
    job.run(spotter, cropped=cropped)
