"""`textspot read`."""

import json

from textspot.cli import options


def read(
    images: list[str],
    detector: options.Detector = None,
    reader: options.Reader = None,
    model: options.Model = None,
) -> None:
    """Read the text in images, in this process."""
    from textspot.spotter import Spotter

    spotter = Spotter(detector, reader, model)
    for image in images:
        print(json.dumps(spotter.read(image).to_record()))
