"""The evaluation flow: hashes → tallies for each system and condition → scores → pictures → report."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from textspot.datasets import Sample, SampleList, open_dataset
from textspot.datasets.degrade import CLEAN, conditions
from textspot.effort import Effort
from textspot.errors import InputError, UsageError
from textspot.evaluation.choices import choose_protocols, choose_systems, with_cheap_ones
from textspot.evaluation.comparison import Comparison
from textspot.evaluation.trials import CROPS, Trial
from textspot.flows.inference.dispatch import TIMEOUT_SECONDS, InferenceJob, read_items
from textspot.flows.inference.hashes import hash_files
from textspot.flows.runtime import context
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.outcome import Outcome
from textspot.io.files import Location
from textspot.io.lists import Lexicon
from textspot.io.outputs import make_folder
from textspot.models import Model
from textspot.protocols import Detector, Reader
from textspot.storage.keys import key_of_bytes
from textspot.storage.tables import store_table, table_prefix
from textspot.tasks.evaluation import picturing, tallying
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


def evaluate(
    dataset: Location,
    *,
    detector: str | Detector | Sequence[str | Detector] | None = None,
    reader: str | Reader | Sequence[str | Reader] | None = None,
    model: Location | Model | None = None,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    effort: Effort = "normal",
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
    options = dict(locals())
    swept = conditions(sweep)
    left_out, data = SampleList.read(exclude).split(open_dataset(dataset, only=only))
    if exclude and not left_out.samples:
        warnings.warn(f"{dataset}: --exclude names none of its images", stacklevel=2)
    if not data.samples:
        raise UsageError(f"{dataset}: --only and --exclude leave none of its images")
    cut_out = cropped and data.kind not in CROPS
    systems = choose_systems(
        detector,
        reader,
        model if isinstance(model, Model) else Model.load(model),
        detects=not cropped and data.kind not in CROPS,
        lexicon=lexicon if lexicon is None or isinstance(lexicon, str | os.PathLike) else list(lexicon),
        correct=correct,
        effort=effort,
        plates=plates or data.kind == "plates",
        locator=locator,
        patterns=pattern and list(pattern),
    )
    protocols = choose_protocols(protocol, data, systems, cut_out=cut_out)
    trial = Trial(data.kind, with_cheap_ones(protocols, data.kind), cut_out=cut_out)
    jobs = {name: InferenceJob(system, timeout=timeout) for name, system in systems.items()}
    if report is not None and "://" in os.fspath(report):
        raise UsageError(f"{report}: a report goes into a local folder")
    folder = None if report is None else make_folder(report)

    with context.start("evaluate", store, workers, scheduler) as run:
        run.outcome = outcome = Evaluation()
        outcome.comparison = comparison = Comparison(data, list(systems), swept, protocols)
        run.check_workers([sample.file for sample in data.samples])
        for system in systems.values():
            run.broadcast(system)

        def body() -> None:
            items = _items(run, data.samples)
            _tally(run, items, jobs, trial, comparison)
            outcome.scores = comparison.to_record()
            outcome.notes.append(f"Scores: {run.store.location}/{_store_scores(run, outcome.table)}")
            if folder:
                from textspot.evaluation.report import write_report

                galleries = _galleries(run, items, jobs, trial, comparison)
                outcome.notes.append(
                    f"Report: {write_report(folder, comparison, systems, galleries, outcome.failures)}"
                )

        run.flow(options, body)
        return outcome


def _items(run: RunContext, samples: Sequence[Sample]) -> Items:
    """Each sample as work, keyed by its image, mask and labels; or why it cannot be read."""
    hashed = iter(
        hash_files(run, [file for sample in samples for file in (sample.file, sample.mask) if file])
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
) -> None:
    readable = [item for item in items.values() if isinstance(item, Item)]
    runs = list(product(systems, comparison.conditions))
    jobs = [
        replace(systems[name], method=tallying(replace(trial, condition=condition)))
        for name, condition in runs
    ]
    found = read_items(run, [(job, readable) for job in jobs])
    for sample in comparison.dataset.samples:
        item, error = items[sample.name], None
        for (name, condition), results in zip(runs, found, strict=True):
            record = results.records(item)[-1] if isinstance(item, Item) else {"error": item.cause}
            if "error" in record:
                error = error or record["error"] + f" ({name}, {condition})" * (condition != CLEAN)
                comparison.add_failure(name, condition, sample)
            else:
                comparison.add(name, condition, sample, record)
        computed = not isinstance(item, Item) or any(item.key in results.computed for results in found)
        run.count_input(sample.name, sample.file.location, computed=computed, error=error)


def _store_scores(run: RunContext, table: "xarray.Dataset") -> str:
    prefix = table_prefix("scores", table)
    run.uses([prefix])
    return store_table(run.store, prefix, table, run.repair)


def _galleries(
    run: RunContext, items: Items, systems: Mapping[str, InferenceJob], trial: Trial, comparison: Comparison
) -> dict[str, "Gallery"]:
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
        (replace(systems[name], method=method), [item for _, item in shown]) for name, shown in worst.items()
    ]
    return {
        name: [(ranked, results.records(item)[-1]) for ranked, item in shown if not results.error(item)]
        for (name, shown), results in zip(worst.items(), read_items(run, jobs), strict=True)
    }
