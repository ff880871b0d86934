"""`textspot plates`."""

from typing import Annotated

from typer import Option

from textspot.cli import options


def plates(
    images: options.Images,
    format: options.ImageFormat = None,
    out: options.Out = None,
    rows: options.Rows = "word",
    draw: options.Draw = None,
    locator: options.Locator = "text",
    clustering: Annotated[
        str, Option(metavar="NAME", help="For the locator sift: mean-shift, k-means, fuzzy-c-means.")
    ] = "mean-shift",
    pattern: options.Pattern = None,
    cropped: Annotated[bool, Option("--cropped", help="Each image is one plate.")] = False,
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    effort: options.Effort = "normal",
    threads: options.Threads = None,
) -> None:
    """Read the licence plates in images, best first."""
    from textspot.cli.images import ImageJob
    from textspot.plates import PlateSpotter

    job = ImageJob(images, format=format, out=out, rows=rows, draw=draw, threads=threads)
    spotter = PlateSpotter(
        detector, reader, model, locator=locator, patterns=pattern or (), clustering=clustering, effort=effort
    )
    job.run(spotter, cropped=cropped)
