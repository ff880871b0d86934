"""An evaluation as one HTML page that needs no other file."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from textspot import __version__
from textspot.base import ImageReader
from textspot.datasets.degrade import CLEAN
from textspot.errors import InputError
from textspot.evaluation import report_figures
from textspot.evaluation.analysis import Analysis, Example
from textspot.evaluation.comparison import Comparison, Ranked
from textspot.evaluation.report_gallery import COLOURS, error_crop
from textspot.io import html
from textspot.metrics.protocols import PROTOCOLS
from textspot.protocols import SupportsFigures

PAGE = "index.html"
_MOST_MISREADINGS = 12
_MOST_FAILURES = 100

Gallery = Sequence[tuple[Ranked, Mapping[str, Any]]]


def write_report(
    folder: Path,
    comparison: Comparison,
    systems: Mapping[str, ImageReader],
    galleries: Mapping[str, Gallery],
    failures: Mapping[str, str],
) -> Path:
    """`galleries` holds each system's worst images, with what `exhibit` gave for each."""
    sweeps = dict.fromkeys(condition.sweep for condition in comparison.conditions if condition != CLEAN)
    return html.write_report(
        __package__,
        folder / PAGE,
        version=__version__,
        comparison=comparison,
        clean=CLEAN,
        analysis=comparison.analysis,
        colours=COLOURS,
        crop=_crops(comparison.analysis),
        protocols={name: PROTOCOLS[name] for name in comparison.protocols},
        curves={
            name: report_figures.as_svg(report_figures.sweep_curves(comparison, name)) for name in sweeps
        },
        systems=[_section(comparison, name, system, galleries[name]) for name, system in systems.items()],
        failures=list(failures.items())[:_MOST_FAILURES],
        failure_count=len(failures),
    )


def _crops(analysis: Analysis) -> Callable[[Example], str | None]:
    """Each image is decoded once. One that has gone since it was read leaves its errors without pictures."""
    groups = [
        *(each for own in analysis.errors.values() for each in own.values()),
        *analysis.differences.values(),
    ]
    examples = sorted((example for group in groups for example in group.shown()), key=lambda each: each.name)
    crops: dict[int, str] = {}
    for _, (first, *others) in groupby(examples, lambda each: each.name):
        with suppress(InputError):
            image = first.sample.pixels()
            crops |= {each.draw: error_crop(image, each.verdict.polygon) for each in (first, *others)}
    return lambda example: crops.get(example.draw)


def _section(comparison: Comparison, name: str, system: ImageReader, gallery: Gallery) -> dict[str, Any]:
    confusions = comparison.confusions[name]
    by_count = sorted(confusions.items(), key=lambda item: (-item[1], item[0]))
    detector = system.detector
    figures = detector.figures() if isinstance(detector, SupportsFigures) else dict[str, Any]()
    return {
        "name": name,
        "matrix": report_figures.as_svg(report_figures.confusion_matrix(confusions)) if confusions else None,
        "misreadings": [(*pair, count) for pair, count in by_count if pair[0] != pair[1]][:_MOST_MISREADINGS],
        "figures": {title: report_figures.as_svg(figure) for title, figure in figures.items()},
        "gallery": gallery,
        "errors": sorted(comparison.analysis.errors[name].items(), key=lambda item: -item[1].count),
    }
