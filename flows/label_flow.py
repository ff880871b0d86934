"""The labelling flow: list → hash → read each photo in several views → write the data set."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from prefect import flow

from textspot.errors import InputError, UsageError
from textspot.flows.inference.dispatch import read_items
from textspot.flows.inference.hashes import hash_all
from textspot.flows.inference.job import TIMEOUT_SECONDS, InferenceJob
from textspot.flows.runtime import context
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.entry import FLOW_OPTIONS, with_services
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.task_runner import on_driver, result_of
from textspot.io.files import Location
from textspot.io.inputs import Input
from textspot.io.lists import Lexicon
from textspot.io.outputs import make_folder
from textspot.languages import Codes
from textspot.models import Model
from textspot.protocols import Detector, Reader
from textspot.scene import Record
from textspot.spotter import Spotter
from textspot.tasks.inference import label_images
from textspot.tasks.labelling import LABELLING, LABELS, REVIEW, write_labels
from textspot.tasks.listing import list_photos
from textspot.tasks.results import Results
from textspot.tasks.worker.items import Item


@flow(name="label", description="Turn photos without labels into a data set.", **FLOW_OPTIONS)
def label_flow(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    review: int = 20,
    detector: str | Detector | None = None,
    reader: str | Reader | None = None,
    model: Location | Model | None = None,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    lang: Codes | None = None,
    timeout: int = TIMEOUT_SECONDS,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Turn photos without labels into a model-labelled data set for `train`.

    Parameters
    ----------
    inputs : path or iterable of paths
        Files, folders, archives, globs, `s3://` URLs or `@list`.
    out : path
        The data set's folder. It names the photos, and does not copy them.
    review : int
        How many of the most doubtful photos get a labelme file, for a person to correct.
    detector : str or Detector, optional
        A name in `parts.DETECTORS`, or your own object. The model names the default.
    reader : str or Reader, optional
        The recogniser: a name in `parts.READERS`, or your own object.
    model : path or Model, optional
        A model folder, in place of the shipped model.
    lexicon : path or iterable of str, optional
        Words that replace the built-in dictionary.
    correct : bool
        Whether doubtful words are corrected by the dictionary.
    lang : str or iterable of str, optional
        ISO 639-1 codes, such as "zh,ja". Lines in their scripts go to a pretrained model.
    timeout : int
        Seconds allowed for one photo.
    store : path or URL, optional
        The Zarr store. The default is `$TEXTSPOT_STORE`, or else the cache folder's.
    workers : int, optional
        The size of the local Dask cluster. The default is the usable cores.
    scheduler : str, optional
        The address of a running Dask scheduler, in place of a local cluster.

    Returns
    -------
    Outcome
        A photo that fails is counted there and left out.

    Examples
    --------
    >>> print(label("photos", "model-labelled", store="store"))
    1 computed, 0 reused, 0 failed
    """
    spotter = Spotter(detector, reader, model, lexicon=lexicon, correct=correct, lang=lang)
    if not spotter.reads_text:
        raise UsageError("label needs a reader")
    job = InferenceJob(spotter, LABELLING, timeout=timeout, task=label_images)
    listed = on_driver(list_photos, [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs))
    photos, passed_over = result_of(listed)
    folder = _dataset_folder(out)

    with context.start(store, workers, scheduler) as run:
        run.note_passed_over(passed_over)
        run.check_workers(files := [photo.file for photo in photos])
        hashed = hash_all(run, files, wait_for=[listed])
        items = [each if isinstance(each, InputError) else Item(each.key, (each,)) for each in hashed]
        (results,), read = read_items(run, [(job, [item for item in items if isinstance(item, Item)])])
        written = on_driver(
            write_labels, _Records(run, photos, items, results), folder, review, wait_for=read
        )
        counts = result_of(written)
        notes = run.outcome.notes
        notes.append(
            f"{folder / LABELS}: {counts['agreed']} words model-labelled, {counts['ignored']} ignored"
        )
        if counts["review"]:
            notes.append(f"{folder / REVIEW}: correcting these {counts['review']} would teach most")
        run.compact(wait_for=[written])
        return run.outcome


label = with_services(label_flow)


def _dataset_folder(out: Location) -> Path:
    if "://" in os.fspath(out):
        raise UsageError(f"{out}: the data set goes into a local folder")
    labels = Path(out, LABELS)
    if labels.is_file():
        with labels.open("rb") as lines:
            if not all(b'"model_labelled": true' in line for line in lines if line.strip()):
                raise UsageError(f"{labels}: it has labels that `label` did not write; choose another --out")
    return make_folder(out)


class _Records:
    """Each photo's labels, counted into the outcome as they are taken. Prefect would drain a generator."""

    def __init__(
        self, run: RunContext, photos: Sequence[Input], items: Sequence[Item | InputError], results: Results
    ) -> None:
        self._run, self._photos, self._items, self._results = run, photos, items, results

    def __iter__(self) -> Iterator[Record]:
        for photo, item in zip(self._photos, self._items, strict=True):
            location = photo.file.location
            if isinstance(item, Item):
                record = self._results.records(item.key, location)[-1]
                computed = item.key in self._results.computed
            else:
                record, computed = {"error": item.cause}, True
            self._run.count_input(photo.name, location, computed=computed, error=record.get("error"))
            if "error" not in record:
                yield {"source": location, **record}
