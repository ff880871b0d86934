"""The evaluation flow: hashes → tallies for each system and condition → scores → pictures → report."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prefect import flow
from prefect.states import State

from textspot.datasets import Dataset, Sample, SampleList
from textspot.datasets.degrade import CLEAN, conditions
from textspot.effort import Effort
from textspot.errors import InputError, UsageError
from textspot.evaluation.choices import choose_protocols, choose_systems, with_cheap_ones
from textspot.evaluation.comparison import Comparison
from textspot.evaluation.trials import CROPS, Trial
from textspot.flows.inference.dispatch import read_items
from textspot.flows.inference.hashes import hash_all
from textspot.flows.inference.job import TIMEOUT_SECONDS, InferenceJob
from textspot.flows.runtime import context
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.entry import FLOW_OPTIONS, with_services
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.task_runner import TaskFuture, Upstream, on_driver, result_of
from textspot.io.files import Location
from textspot.io.lists import Lexicon
from textspot.io.outputs import make_folder
from textspot.languages import Codes, parse
from textspot.models import Model
from textspot.protocols import Detector, Reader
from textspot.storage.keys import key_of_bytes
from textspot.storage.tables import table_prefix
from textspot.tasks.evaluation import picturing, tallying
from textspot.tasks.inference import picture_images, tally_images
from textspot.tasks.listing import open_datasets
from textspot.tasks.scoring import store_scores, write_report
from textspot.tasks.worker.items import Item

if TYPE_CHECKING:
    import xarray

    from textspot.evaluation.report import Gallery

Items = Mapping[str, Item | InputError]


class Evaluation(Outcome):
    """`scores` are named "[system] protocol [condition]", with the system only if there are several."""

    comparison: Comparison

    @property
    def table(self) -> "xarray.Dataset":
        """The scores by system, condition and protocol, as the store holds them."""
        return self.comparison.to_xarray()


@flow(name="evaluate", description="Score detectors and readers against ground truth.", **FLOW_OPTIONS)
def evaluate_flow(
    dataset: Location,
    *,
    detector: str | Detector | Sequence[str | Detector] | None = None,
    reader: str | Reader | Sequence[str | Reader] | None = None,
    model: Location | Model | None = None,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    effort: Effort = "normal",
    lang: Codes | None = None,
    protocol: str | Iterable[str] | None = None,
    sweep: str | Iterable[str] = (),
    cropped: bool = False,
    plates: bool = False,
    locator: str = "text",
    pattern: Iterable[str] | None = None,
    only: Location | Sequence[Location] = (),
    exclude: Location | Sequence[Location] = (),
    report: Location | None = None,
    timeout: int = TIMEOUT_SECONDS,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Evaluation:
    """Score each detector with each reader against a data set's ground truth.

    Parameters
    ----------
    dataset : path or URL
        A labelled folder, zip, file or `s3://` prefix.
    detector, reader : str, object or sequence of them, optional
        The parts to compare. The model names the defaults.
    model : path or Model, optional
        A model folder, in place of the shipped model.
    lexicon : path or iterable of str, optional
        Words that replace the built-in dictionary.
    correct : bool
        Whether doubtful words are corrected by the dictionary.
    effort : {"fast", "normal", "thorough"}
        How much time `net` spends on small and faint text.
    lang : str or iterable of str, optional
        ISO 639-1 codes, such as "zh,ja". Lines in their scripts go to a pretrained model.
    protocol : str or iterable of str, optional
        Names in `metrics.PROTOCOLS`. The default suits the labels.
    sweep : str or iterable of str
        Degradations to score too, such as "noise,blur" or "rotation=-45,45".
    cropped : bool
        Cut each labelled word out, and score recognition alone.
    plates : bool
        Read licence plates only.
    locator : {"text", "sift"}
        With `plates`, what finds them.
    pattern : iterable of str, optional
        With `plates`, forms such as "AA99AAA".
    only, exclude : path or sequence of paths
        Lists of the images to score, and to leave out.
    report : path, optional
        A folder for the HTML report.
    timeout : int
        Seconds allowed for one page or frame.
    store : path or URL, optional
        The Zarr store. The default is `$TEXTSPOT_STORE`, or else the cache folder's.
    workers : int, optional
        The size of the local Dask cluster. The default is the usable cores.
    scheduler : str, optional
        The address of a running Dask scheduler, in place of a local cluster.

    Returns
    -------
    Evaluation
        An `Outcome` whose `table` has the scores as an xarray Dataset.

    Examples
    --------
    >>> evaluate("icdar2013/test", protocol="end-to-end", store="store").scores["end-to-end"]["hmean"]
    1.0
    """
    swept = conditions(sweep)
    opened = on_driver(open_datasets, [dataset], only)
    data = _selected(result_of(opened)[0], exclude, dataset)
    cut_out = cropped and data.kind not in CROPS
    systems = choose_systems(
        detector,
        reader,
        model if isinstance(model, Model) else Model.load(model),
        detects=not cropped and data.kind not in CROPS,
        lexicon=lexicon if lexicon is None or isinstance(lexicon, str | os.PathLike) else list(lexicon),
        correct=correct,
        effort=effort,
        lang=parse(lang),
        plates=plates or data.kind == "plates",
        locator=locator,
        patterns=pattern and list(pattern),
    )
    protocols = choose_protocols(protocol, data, systems, cut_out=cut_out)
    trial = Trial(data.kind, with_cheap_ones(protocols, data.kind), cut_out=cut_out)
    jobs = {name: InferenceJob(system, timeout=timeout) for name, system in systems.items()}
    folder = None if report is None else _report_folder(report)

    with context.start(store, workers, scheduler) as run:
        run.outcome = outcome = Evaluation()
        outcome.comparison = comparison = Comparison(data, list(systems), swept, protocols)
        run.check_workers([sample.file for sample in data.samples])
        for system in systems.values():
            run.broadcast(system)
        items = _items(run, data.samples, wait_for=[opened])
        tallied = _tally(run, items, jobs, trial, comparison)
        scored = _store_scores(run, outcome, wait_for=tallied or [opened])
        if folder:
            galleries, pictured = _galleries(run, items, jobs, trial, comparison, wait_for=[scored])
            contents = comparison, systems, galleries, outcome.failures
            written = on_driver(write_report, folder, *contents, wait_for=[scored, *pictured])
            outcome.notes.append(f"Report: {result_of(written)}")
        run.compact(wait_for=[scored])
        return outcome


evaluate = with_services(evaluate_flow)


def _selected(dataset: Dataset, exclude: Location | Sequence[Location], name: Location) -> Dataset:
    left_out, data = SampleList.read(exclude).split(dataset)
    if exclude and not left_out.samples:
        warnings.warn(f"{name}: --exclude names none of its images", stacklevel=2)
    if not data.samples:
        raise UsageError(f"{name}: --only and --exclude leave none of its images")
    if drafted := sum(sample.is_model_labelled for sample in data.samples):
        warnings.warn(
            f"{name}: {drafted} images are model-labelled, so their scores show agreement, not accuracy",
            stacklevel=2,
        )
    return data


def _report_folder(report: Location) -> Path:
    if "://" in os.fspath(report):
        raise UsageError(f"{report}: a report goes into a local folder")
    return make_folder(report)


def _items(run: RunContext, samples: Sequence[Sample], wait_for: Sequence[Upstream]) -> Items:
    """Each sample as work, keyed by its image, mask and labels; or why it cannot be read."""
    hashed = iter(
        hash_all(run, [file for sample in samples for file in (sample.file, sample.mask) if file], wait_for)
    )
    items: dict[str, Item | InputError] = {}
    for sample in samples:
        found = [next(hashed) for file in (sample.file, sample.mask) if file]
        sources = tuple(each for each in found if not isinstance(each, InputError))
        key = key_of_bytes(b"".join(source.key for source in sources) + ascii(sample.labels).encode())
        errors = (each for each in found if isinstance(each, InputError))
        items[sample.name] = next(errors, Item(key, sources, sample))
    return items


def _tally(
    run: RunContext, items: Items, systems: Mapping[str, InferenceJob], trial: Trial, comparison: Comparison
) -> list[TaskFuture]:
    readable = [item for item in items.values() if isinstance(item, Item)]
    runs = list(product(systems, comparison.conditions))
    jobs = [
        replace(systems[name], method=tallying(replace(trial, condition=condition)), task=tally_images)
        for name, condition in runs
    ]
    found, futures = read_items(run, [(job, readable) for job in jobs])
    for sample in comparison.dataset.samples:
        item, error = items[sample.name], None
        for (name, condition), results in zip(runs, found, strict=True):
            record = (
                results.records(item.key, sample.file.location)[-1]
                if isinstance(item, Item)
                else {"error": item.cause}
            )
            if "error" in record:
                error = error or record["error"] + f" ({name}, {condition})" * (condition != CLEAN)
                comparison.add_failure(name, condition, sample)
            else:
                comparison.add(name, condition, sample, record)
        computed = not isinstance(item, Item) or any(item.key in results.computed for results in found)
        run.count_input(sample.name, sample.file.location, computed=computed, error=error)
    return futures


def _store_scores(run: RunContext, outcome: Evaluation, wait_for: Sequence[Upstream]) -> State[Any]:
    outcome.scores, table = outcome.comparison.to_record(), outcome.table
    run.uses([prefix := table_prefix("scores", table)])
    stored = on_driver(store_scores, run.store, prefix, table, run.repair, wait_for=wait_for)
    outcome.notes.append(f"Scores: {run.store.location}/{result_of(stored)}")
    return stored


def _galleries(
    run: RunContext,
    items: Items,
    systems: Mapping[str, InferenceJob],
    trial: Trial,
    comparison: Comparison,
    wait_for: Sequence[Upstream],
) -> tuple[dict[str, "Gallery"], list[TaskFuture]]:
    worst = {
        name: [
            (ranked, item)
            for ranked in comparison.worst(name)
            if isinstance(item := items[ranked.name], Item)
        ]
        for name in systems
    }
    method = picturing(replace(trial, protocols=()))
    jobs = [
        (replace(systems[name], method=method, task=picture_images), [item for _, item in shown])
        for name, shown in worst.items()
    ]
    found, futures = read_items(run, jobs, wait_for)
    galleries: dict[str, Gallery] = {}
    for (name, shown), results in zip(worst.items(), found, strict=True):
        last = ((ranked, results.records(item.key, item.file.location)[-1]) for ranked, item in shown)
        galleries[name] = [(ranked, record) for ranked, record in last if "error" not in record]
    return galleries, futures
