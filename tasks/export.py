"""Writing `--out`: the workers make a part of each partition, and the driver publishes the parts."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from prefect import task

from textspot import export, pdf, video
from textspot.base import ForeignText
from textspot.scene import Record
from textspot.storage.destinations import Destination, Draft
from textspot.storage.journal import Journal
from textspot.storage.store import Store
from textspot.tasks.hashing import HashedInput, SortedInputs
from textspot.tasks.inference import BatchResult
from textspot.tasks.results import Results, spooling
from textspot.tasks.worker.options import ON_DRIVER, ON_WORKER, prepare_worker
from textspot.tasks.worker.pages import unpack


class PartSpec(NamedTuple):
    """`segments` has the keys of each video's segments or PDF's pages. `stored` has their groups."""

    number: int
    segments: Mapping[str, Sequence[bytes]]
    stored: Sequence[str]


@dataclass
class Part:
    """`content` is there unless the worker wrote it itself. Nothing was written if any group is `lost`.

    `failures` has each failed input's name, location and reason, and `animations` the records to warn of.
    """

    content: bytes | None = None
    computed: int = 0
    reused: int = 0
    failures: list[tuple[str, str, str]] = field(default_factory=list)
    animations: list[Record] = field(default_factory=list)
    foreign: ForeignText = field(default_factory=ForeignText)
    lost: list[str] = field(default_factory=list)


@task(**ON_WORKER)
def export_part(
    store: Store, draft: Draft, spec: PartSpec, hashed: Sequence[SortedInputs], read: Sequence[BatchResult]
) -> Part:
    prepare_worker(store)
    inputs: list[HashedInput] = sorted(each for share in hashed for each in unpack(share.inputs))
    keys = {
        *(each.key for each in inputs if each.location not in spec.segments),
        *chain(*spec.segments.values()),
    }
    stored = chain(spec.stored, *(share.stored for share in hashed))
    with spooling() as spool, io.BytesIO() as stream:
        results = Results(store, spool, keys, stored, read)
        part = Part(lost=results.lost)
        if not part.lost:
            records = _records(inputs, spec, results, part, Journal(store), draft.rows)
            export.write(records, stream, draft.format, draft.rows)
            part.content = draft.add(spec.number, stream.getvalue())
    return part


@task(**ON_DRIVER)
def write_output(destination: Destination, draft: Draft, contents: Sequence[bytes]) -> None:
    """It runs on the driver, since only that need reach a local `--out`."""
    destination.publish(draft, contents)


def _records(
    inputs: Sequence[HashedInput],
    spec: PartSpec,
    results: Results,
    part: Part,
    journal: Journal,
    rows: export.Rows,
) -> Iterator[Record]:
    """Every record in input order, counting the inputs into `part` as they pass."""
    for each in inputs:
        keys = [] if each.error else spec.segments.get(each.location, [each.key])
        stored = (list(part.foreign.watch(results.records(key, each.location))) for key in keys)
        records: Iterable[Record] = chain.from_iterable(stored) if len(keys) == 1 else _faults_last(stored)
        if each.error:
            records = [{"error": each.error}]
        elif each.is_video:
            records = video.join(each.name, chain.from_iterable(stored))
        error, is_empty = None, True
        for record in records:
            error, is_empty = record.get("error"), False
            if "frames" in record:
                part.animations.append({"source": each.name, "frames": record["frames"]})
            yield {"source": each.name, **record} | {"source": each.name}
        if is_empty and rows == "image":
            yield {"source": each.name, "text": ""}
        if error is not None:
            part.failures.append((each.name, each.location, error))
            continue
        if each.failed_before:
            journal.forget_failure(each.location)
        if results.computed.isdisjoint(keys):
            part.reused += 1
        else:
            part.computed += 1


def _faults_last(pages: Iterable[list[Record]]) -> Iterator[Record]:
    """A PDF's records as `read` gives them: its pages, and then one error for all that failed."""
    faults = {}
    for number, records in enumerate(pages, 1):
        yield from (record for record in records if "error" not in record)
        if cause := records[-1].get("error"):
            faults[number] = cause.removeprefix(f"page {number}: ")
    if faults:
        yield {"error": pdf.summary(faults)}
