"""textspot, RapidOCR and Tesseract through the same `evaluate` flow.

    python -m benchmarks.accuracy $TEXTSPOT_DATA [textspot] [rapidocr] [tesseract] [--store DIR]

The sweeps use every third photo of the ICDAR 2013 test set, and leave Tesseract out.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.peers import AlreadyRead, RapidOcr, Tesseract
from textspot.flows import evaluate
from textspot.flows.runtime.services import services

SWEEPS = ["shadows=0.1", "noise=20", "rotation=45", "light=10", "contrast=0.1", "blur=4", "scale=0.25"]


def system(name, by_line=False):
    if name == "textspot":
        return {}
    detector = RapidOcr(by_line) if name == "rapidocr" else Tesseract()
    return {"detector": detector, "reader": AlreadyRead(), "correct": False}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("systems", nargs="*", default=["textspot", "rapidocr", "tesseract"])
    parser.add_argument("--store")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    data, store = options.data, options.store
    with services(options.workers), tempfile.NamedTemporaryFile("w", suffix=".txt") as third:
        photos = sorted((data / "icdar2013/test").glob("*.jpg"))[::3]
        print(*(photo.relative_to(data) for photo in photos), sep="\n", file=third, flush=True)
        for name in options.systems:
            runs = {
                "icdar2013": (data / "icdar2013/test", {"protocol": "deteval,end-to-end,read"}),
                "msra-td500": (data / "msra-td500/test", {"protocol": "td500"}),
                "no-text": (data / "no-text", {"only": data / "held-out/test.txt"}),
                "sweeps": (
                    data / "icdar2013/test",
                    {"protocol": "read", "sweep": SWEEPS, "only": third.name},
                ),
            }
            if name == "tesseract":
                del runs["sweeps"]
            for title, (dataset, settings) in runs.items():
                outcome = evaluate(dataset, **settings, **system(name, title == "msra-td500"), store=store)
                for measure, score in outcome.scores.items():
                    figure = score["results_per_image"] if title == "no-text" else 100 * score["hmean"]
                    print(f"| {name} | {title} | {measure} | {figure:.2f} |", flush=True)


if __name__ == "__main__":
    main()
