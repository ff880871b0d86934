"""`textspot video`."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Argument, Option

from textspot.cli import options
from textspot.cli.messages import complain
from textspot.errors import UsageError
from textspot.export import VIDEO_FORMATS


def video(
    file: Annotated[str, Argument(metavar="FILE", help="A path, an s3:// URL, or - for standard input.")],
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help=f"One of {', '.join(VIDEO_FORMATS)}. The default is jsonl, or by the extension of --out.",
            autocompletion=lambda: list(VIDEO_FORMATS),
        ),
    ] = None,
    out: options.Out = None,
    draw: Annotated[
        Path | None,
        Option(metavar="VIDEO", help="Write a copy with the text drawn on it: .mp4, .mov or .mkv."),
    ] = None,
    rate: Annotated[
        float, Option(min=0.01, max=1000, metavar="N", help="Frames to read for each second.")
    ] = 5,
    plates: options.Plates = False,
    locator: options.Locator = "text",
    pattern: options.Pattern = None,
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
    lexicon: options.Lexicon = None,
    correct: options.Correct = True,
    effort: options.Effort = "normal",
    lang: options.Lang = None,
    threads: options.Threads = None,
) -> None:
    """List each piece of text in a video once, with its times."""
    import tempfile

    from textspot.base import ForeignText
    from textspot.cli.output import Output
    from textspot.factory import spotter_for
    from textspot.io import inputs
    from textspot.io.outputs import check_apart
    from textspot.threads import limit_threads, thread_count
    from textspot.video import join, require_av, samples
    from textspot.video.annotate import annotate, check_annotated

    require_av()
    found = inputs.expand([file], videos=True)
    if len(found) > 1:
        raise UsageError(f"{file}: that is {len(found)} files; `textspot batch` reads several videos")
    name, source = found[0]
    check_apart(
        [source.location, *inputs.lists_in([file]), *([str(lexicon)] if lexicon else [])], files=[out, draw]
    )
    output = Output(out, format, VIDEO_FORMATS, "jsonl")
    if draw:
        check_annotated(draw)
    threads = threads or thread_count()
    limit_threads(1)
    spotter = spotter_for(
        detector,
        reader,
        model,
        lexicon=lexicon,
        correct=correct,
        effort=effort,
        lang=lang,
        plates=plates,
        locator=locator,
        patterns=pattern,
    )
    foreign = ForeignText()
    seen = foreign.watch(samples(spotter, source, rate=rate, threads=threads))
    with tempfile.TemporaryFile("w+") as spool:
        output.write(join(name, _spooled(seen, spool) if draw else seen))
        if draw:
            spool.seek(0)
            annotate(source, map(json.loads, spool), draw)
    if foreign:
        complain(foreign)
    output.finish()


def _spooled(samples: Iterable[dict[str, Any]], spool: IO[str]) -> Iterator[dict[str, Any]]:
    for sample in samples:
        print(json.dumps(sample), file=spool)
        yield sample
