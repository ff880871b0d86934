"""What `evaluate` has a worker do with one labelled image."""

from collections.abc import Iterator
from typing import Any

from textspot.base import ImageReader
from textspot.datasets.degrade import Condition
from textspot.datasets.labels import Sample
from textspot.evaluation import trials
from textspot.evaluation.report_gallery import exhibit
from textspot.evaluation.trials import Trial
from textspot.io.files import File
from textspot.scene import Record
from textspot.tasks.worker.items import Method


def tallying(trial: Trial) -> Method:
    return _method("tallies", _tally, trial)


def picturing(trial: Trial) -> Method:
    return _method("pictures", _picture, trial)


def _method(stage: str, function: Any, trial: Trial) -> Method:
    """The options are plain, since they are also the attributes of the store's groups."""
    options = {
        "kind": trial.kind,
        "protocols": trial.protocols,
        "cut_out": trial.cut_out,
        **vars(trial.condition),
    }
    return Method(stage, function, options, trials.VERSION, streamed=True)


def _trial(sweep: str, level: float, **options: Any) -> Trial:
    return Trial(condition=Condition(sweep, level), **options)


def _tally(system: ImageReader, _: File, sample: Sample, **options: Any) -> Iterator[Record]:
    yield _trial(**options).run(system, sample)


def _picture(system: ImageReader, _: File, sample: Sample, **options: Any) -> Iterator[Record]:
    yield exhibit(_trial(**options), system, sample)
