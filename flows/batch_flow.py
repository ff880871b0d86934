"""The inference flow: inputs → hashes → results in the store → one file.

A video takes a longer way: hash → segments → each segment's samples → tracks.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from textspot import video
from textspot.base import warn_of_unread_frames
from textspot.effort import Effort
from textspot.errors import InputError, UsageError
from textspot.factory import spotter_for
from textspot.flows.inference.destination import Destination
from textspot.flows.inference.dispatch import TIMEOUT_SECONDS, InferenceJob, read_items
from textspot.flows.inference.hashes import hash_files
from textspot.flows.inference.results import Results
from textspot.flows.runtime import context
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.outcome import Outcome
from textspot.io.files import File, Location, check_holdable
from textspot.io.inputs import Input, PassedOver, expand, lists_in
from textspot.io.lists import Lexicon
from textspot.io.outputs import check_apart
from textspot.models import Model
from textspot.protocols import Detector, Reader
from textspot.scene import Record
from textspot.storage.keys import Hasher
from textspot.tasks.video import CUTTING, SAMPLING
from textspot.tasks.worker.items import Item, Method

_NOT_STAGES = ("hashes", "journal", "checkpoints", "results", "decoding", CUTTING.stage, SAMPLING.stage)


def batch(
    inputs: Location | Iterable[Location],
    out: Location,
    *,
    format: str | None = None,
    detector: str | Detector | None = None,
    reader: str | Reader | None = None,
    model: Location | Model | None = None,
    lexicon: Lexicon | None = None,
    correct: bool = True,
    effort: Effort = "normal",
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
        Files, folders, zips, globs, `s3://` prefixes or `@list`.
    out : path or URL
        The file to write, which appears whole or not at all.
    format : str, optional
        An output format, in place of what the extension says.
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
    options = dict(locals())
    arguments, passed_over = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs), PassedOver()
    sources = expand(arguments, videos=True, passed_over=passed_over)
    lexicons = [os.fspath(lexicon)] if isinstance(lexicon, str | os.PathLike) else []
    check_apart(
        chain((source.file.location for source in sources), lists_in(arguments), lexicons), files=[out]
    )
    destination = Destination(out, format)
    if any(source.is_video for source in sources):
        video.require_av()
    spotter = spotter_for(
        detector,
        reader,
        model,
        lexicon=lexicon,
        correct=correct,
        effort=effort,
        plates=plates,
        locator=locator,
        patterns=pattern,
    )
    destination.suit(spotter, sources)
    job = InferenceJob(spotter, Method(options={"cropped": cropped}), _stage_names(keep), timeout)

    with context.start("batch", store, workers, scheduler) as run:
        run.check_workers([source.file for source in sources])
        run.broadcast(spotter)

        def body() -> None:
            destination.write(_records(run, sources, _read(run, sources, job)))
            for stage in sorted(set(job.keep) - run.outcome.stages.keys()) if run.outcome.computed else ():
                run.outcome.notes.append(f"Nothing was kept as {stage}: no input went through such a stage")
            run.outcome.passed_over = passed_over.counts()
            if passed_over:
                run.outcome.notes.append(str(passed_over).capitalize())

        return run.flow(options, body)


class _Read(NamedTuple):
    """Each source as an item; the images' results; the videos' samples, and each video's segments."""

    items: Sequence[Item | InputError]
    images: Results
    samples: Results
    segments: dict[Item, list[Item]]


def _read(run: RunContext, sources: Sequence[Input], job: InferenceJob) -> _Read:
    streamed = {source.file for source in sources if source.is_video}

    def check(file: File) -> None:
        if file not in streamed:
            check_holdable(file)

    hashed = hash_files(run, [source.file for source in sources], check)
    items = [each if isinstance(each, InputError) else Item(each.key, (each,)) for each in hashed]
    images: list[Item] = []
    videos: list[Item] = []
    for item, source in zip(items, sources, strict=True):
        if isinstance(item, Item):
            (videos if source.is_video else images).append(item)
    segments = _cut(run, replace(job, method=CUTTING, keep=()), videos)
    sampling = replace(job, method=SAMPLING, keep=()), list(chain.from_iterable(segments.values()))
    samples, results = read_items(run, [sampling, (job, images)])
    return _Read(items, results, samples, segments)


def _cut(run: RunContext, cutting: InferenceJob, videos: Sequence[Item]) -> dict[Item, list[Item]]:
    """Each video's segments. One that cannot be cut is sampled whole, which says what is wrong with it."""
    (plans,) = read_items(run, [(cutting, videos)])
    segments = {}
    for item in videos:
        cuts = [{}] if plans.error(item) else plans.records(item)
        parts = [video.Segment(**cut) for cut in cuts]
        segments[item] = [item._replace(key=Hasher().key((item.key, part)), part=part) for part in parts]
    return segments


def _records(run: RunContext, sources: Sequence[Input], read: _Read) -> Iterator[Record]:
    """Every record in input order, counting the inputs as they pass."""
    for source, item in zip(sources, read.items, strict=True):
        records: Iterable[Record]
        if isinstance(item, InputError):
            records, computed = [{"error": item.cause}], True
        elif source.is_video:
            segments = read.segments[item]
            records = video.join(source.name, chain.from_iterable(map(read.samples.records, segments)))
            computed = any(segment.key in read.samples.computed for segment in segments)
        else:
            records, computed = read.images.records(item), item.key in read.images.computed
        error = None
        for record in records:
            error = record.get("error")
            warn_of_unread_frames(source.name, record)
            yield {"source": source.name, **record} | {"source": source.name}
        run.count_input(source.name, source.file.location, computed=computed, error=error)


def _stage_names(keep: str | Iterable[str]) -> list[str]:
    listed = ",".join([keep] if isinstance(keep, str) else keep)
    names = sorted({name.strip().lower() for name in listed.split(",")} - {""})
    for name in names:
        if name in _NOT_STAGES or not re.fullmatch(r"(?!train-)[a-z][a-z0-9_-]*", name):
            raise UsageError(f"--keep takes stages such as phase, regions and descriptors, not {name!r}")
    return names
