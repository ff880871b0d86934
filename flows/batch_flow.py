"""The inference flow: list → hash → read → export, partition by partition; then one output.

A video takes a longer way: hash → cut into segments → sample each segment → export its tracks.
So does a PDF: hash → count its pages → read each page → export.
"""

import re
from collections.abc import Iterable

from prefect import flow

from textspot.effort import Effort
from textspot.errors import UsageError
from textspot.export import Rows
from textspot.factory import spotter_for
from textspot.flows.inference.job import TIMEOUT_SECONDS, InferenceJob
from textspot.flows.inference.listing import Arguments
from textspot.flows.inference.output import Output
from textspot.flows.inference.partitions import PartitionReader
from textspot.flows.runtime import context
from textspot.flows.runtime.entry import FLOW_OPTIONS, with_services
from textspot.flows.runtime.outcome import Outcome
from textspot.flows.runtime.task_runner import on_driver
from textspot.io.files import Location
from textspot.io.lists import Lexicon
from textspot.languages import Codes
from textspot.models import Model
from textspot.protocols import Detector, Reader
from textspot.storage.destinations import destination_at
from textspot.tasks.documents import PAGING
from textspot.tasks.export import export_part, write_output
from textspot.tasks.video import CUTTING, SAMPLING
from textspot.tasks.worker.items import Method

_NOT_STAGES = (
    "hashes",
    "journal",
    "checkpoints",
    "results",
    "decoding",
    "labels",
    *(each.stage for each in (CUTTING, SAMPLING, PAGING)),
)


@flow(name="batch", description="Read images and videos, and write their records.", **FLOW_OPTIONS)
def batch_flow(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    format: str | None = None,
    rows: Rows = "word",
    detector: str | Detector | None = None,
    reader: str | Reader | None = None,
    model: Location | Model | None = None,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    effort: Effort = "normal",
    lang: Codes | None = None,
    cropped: bool = False,
    plates: bool = False,
    locator: str = "text",
    pattern: Iterable[str] | None = None,
    keep: str | Iterable[str] = (),
    timeout: int = TIMEOUT_SECONDS,
    store: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Outcome:
    """Batch inference: read images and videos into the store, and write their records to one file.

    Parameters
    ----------
    inputs : path or iterable of paths
        Files, folders, archives, globs, URLs or `@list`.
    out : path or URL
        The file to write, which appears whole or not at all. With `format="parquet"`, a folder or a name
        that ends in a slash becomes a partitioned data set.
    format : str, optional
        An output format, in place of what the extension says.
    rows : {"word", "line", "image"}
        What a row of CSV or Parquet is. With `image`, every input has one.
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
    effort : {"fast", "normal", "thorough"}
        How much time `net` spends on small and faint text.
    lang : str or iterable of str, optional
        ISO 639-1 codes, such as "zh,ja". Lines in their scripts go to a pretrained model.
    cropped : bool
        Each image is one word.
    plates : bool
        Read licence plates only.
    locator : {"text", "sift"}
        With `plates`, what finds them.
    pattern : iterable of str, optional
        With `plates`, forms such as "AA99AAA".
    keep : str or iterable of str
        Intermediate stages to cache too, such as "phase,regions,descriptors".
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
    Outcome
        An input that fails is counted there and gets an error record; it raises nothing.

    Examples
    --------
    >>> print(batch("photos", "results.jsonl", store="store"))
    1 computed, 0 reused, 0 failed
    >>> print(batch("photos", "results.csv", store="store"))
    0 computed, 1 reused, 0 failed
    """
    arguments = Arguments(inputs, out, lexicon)
    destination = destination_at(out, format, rows)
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
    job = InferenceJob(spotter, Method(options={"cropped": cropped}), _stage_names(keep), timeout)

    with context.start(store, workers, scheduler) as run:
        run.check_workers(arguments.samples())
        partitions = PartitionReader(run, job, arguments)
        destination.suit(partitions.examples, reads_text=spotter.reads_text)
        with destination.drafting(run.id, run.journal.living()) as draft:
            output = Output(run, partitions)
            for each in partitions.hashed_and_read():
                output.add(each, export_part.submit(run.store, draft, each.spec, each.hashed, each.read))
            written = on_driver(write_output, destination, draft, output.parts(), wait_for=output.exports)
        run.compact(wait_for=[written])
        return run.outcome


batch = with_services(batch_flow)


def _stage_names(keep: str | Iterable[str]) -> list[str]:
    listed = ",".join([keep] if isinstance(keep, str) else keep)
    names = sorted({name.strip().lower() for name in listed.split(",")} - {""})
    for name in names:
        if name in _NOT_STAGES or not re.fullmatch(r"(?!train-)[a-z][a-z0-9_-]*", name):
            raise UsageError(f"--keep takes stages such as phase, regions and descriptors, not {name!r}")
    return names
