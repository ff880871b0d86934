"""Reading items whose records the driver itself needs: take what is stored, and send the rest out."""

from collections.abc import Sequence

from textspot.flows.inference.backlog import Backlog, Order
from textspot.flows.inference.batch_size import AdaptiveBatchSize
from textspot.flows.inference.job import InferenceJob
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import TaskFuture, Upstream
from textspot.tasks.results import Results
from textspot.tasks.stage_cache.index import StageCacheIndex
from textspot.tasks.worker.items import Item


def read_items(
    run: RunContext, jobs: Sequence[tuple[InferenceJob, Sequence[Item]]], wait_for: Sequence[Upstream] = ()
) -> tuple[list[Results], list[TaskFuture]]:
    """The results of each job, and the tasks that read any. Without `wait_for`, those follow the hashing.

    Put the jobs of one spotter together, since a worker holds one at a time.
    """
    kept = StageCacheIndex(run.store, run.borrows, run.repair)
    sizes: dict[tuple[str, int], AdaptiveBatchSize] = {}
    work = []
    for job, items in jobs:
        backlog = Backlog(run, job, kept, sizes.get(kind := (job.method.stage, id(job.spotter))))
        sizes[kind] = backlog.size
        hashed = {run.hashed[item.file.location][1] for item in items}
        work.append((backlog, items, Order(wait_for or list(hashed))))
    found: dict[Order, Results] = {}
    while unread := [each for each in work if each[2] not in found]:
        for backlog, items, order in unread:
            backlog.look_up(items, order)
        _drain(run, [backlog for backlog, _, _ in unread])
        for backlog, items, order in unread:
            backlog.check_for_a_bug()
            if results := load_results(run, backlog, items, order):
                found[order] = results
    return [found[order] for _, _, order in work], [future for _, _, order in work for future in order.read]


def load_results(run: RunContext, backlog: Backlog, items: Sequence[Item], order: Order) -> Results | None:
    """A finished order's records; or None if some groups are lost, and it must be looked up again."""
    batches = [future.result() for future in order.read]
    results = Results(run.store, run.spool, {item.key for item in items}, order.stored, batches)
    if not results.lost:
        return results
    for path in results.lost:
        run.repair(path)
    backlog.forget(results.lost)
    order.stored.clear()
    order.read = {future: None for future in order.read if future.result().group not in results.lost}
    return None


def _drain(run: RunContext, backlogs: Sequence[Backlog]) -> None:
    while any(backlogs) or run.cluster.in_flight:
        for backlog in backlogs:
            while backlog and run.cluster.has_room:
                backlog.submit(sum(map(len, backlogs)))
        run.cluster.collect()
