"""Options that several commands share. Name the parameter as the option: `model: options.Model = None`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textspot import effort, export
from textspot.export import IMAGE_FORMATS
from textspot.languages import NEEDING_A_MODEL
from textspot.parts import DETECTORS, READERS

Images = Annotated[
    list[str],
    Argument(
        metavar="IMAGE...",
        help="Images and PDFs: files, folders, archives, globs, URLs, @LIST, or - for standard input.",
    ),
]
ImageFormat = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"One of {', '.join(IMAGE_FORMATS)}. The default is text, or what the extension of --out says.",
        autocompletion=lambda: list(IMAGE_FORMATS),
    ),
]
Out = Annotated[Path | None, Option(metavar="PATH", help="Write here, in place of standard output.")]
Rows = Annotated[
    export.Rows, Option(help="What a row of CSV or Parquet is. With image, every input has one.")
]

Detector = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"What finds the words: {', '.join(DETECTORS)}. The model names the default.",
        autocompletion=lambda: list(DETECTORS),
    ),
]
Reader = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help=f"What reads the words: {', '.join(READERS)}. The model names the default.",
        autocompletion=lambda: list(READERS),
    ),
]
Model = Annotated[Path | None, Option(metavar="DIR", help="A model folder, in place of the shipped model.")]
Lexicon = Annotated[
    Path | None, Option(metavar="FILE", help="A list of words, in place of the built-in dictionary.")
]
Correct = Annotated[bool, Option("--correct/--no-correct", help="Correct doubtful words by the dictionary.")]
Effort = Annotated[effort.Effort, Option(help="Trade time for recall of small and faint text.")]
Lang = Annotated[
    str | None,
    Option(
        metavar="CODES",
        help=f"Languages to read with a pretrained model too, such as zh,ja: {', '.join(NEEDING_A_MODEL)}.",
        autocompletion=lambda: NEEDING_A_MODEL,
    ),
]
Cropped = Annotated[bool, Option("--cropped", help="Each image is one word.")]
Threads = Annotated[
    int | None,
    Option(min=1, metavar="N", help="How many threads to use. The default is the usable cores, up to 4."),
]
Draw = Annotated[Path | None, Option(metavar="DIR", help="Draw the results on each image, into this folder.")]

Plates = Annotated[bool, Option("--plates", help="Read licence plates only.")]
Locator = Annotated[
    str,
    Option(
        metavar="NAME", help="What finds the plates: text, sift.", autocompletion=lambda: ["text", "sift"]
    ),
]
Pattern = Annotated[
    list[str] | None,
    Option(metavar="AA99AAA", help="A form of plate: A is a letter, 9 a digit, ? either. May be repeated."),
]

Timeout = Annotated[
    int | None,
    Option(min=1, metavar="SECONDS", help="Give up on an input whose page or frame takes longer: 300."),
]
Store = Annotated[str | None, Option(metavar="PATH_OR_URL", help="Where results and intermediates are kept.")]
Workers = Annotated[
    int | None,
    Option(min=1, metavar="N", help="The size of the local cluster. The default is the usable cores."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A running Dask scheduler, in place of a local cluster.")
]
Json = Annotated[bool, Option("--json", help="Print the outcome as one line of JSON.")]
