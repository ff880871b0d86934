"""How the flows scale with inputs and workers, and what they cost over bare reading. Linux, two idle cores.

python -m benchmarks.flow_scaling WORK_FOLDER [batch evaluate train overhead start-up] [--shrink 10]
"""

import os
import shutil
import statistics
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import processes
from benchmarks.flow_parts import run_parts
from benchmarks.flow_runs import distinct_copies, measure, scenes
from tests.flows.harness import TEXTSPOT, Job

_EMPTY_FLOW = "from prefect import flow\n@flow\ndef empty(): pass\nempty()"


def compare(name, command, inputs, work, alone):
    """Run on the few and the many of `inputs` with two workers, and on `alone` of them with one."""
    (few, small), (many, large) = inputs.items()
    store = work / "store"
    base = measure(*command(small), store=store)
    print(f"{name}, {few}, two workers: {base}")
    two = measure(*command(large), store=store)
    print(f"{name}, {many}, two workers: {two}")
    print(f"{name}, {many}, again: {measure(*command(large), store=store, fresh=False)}")
    each = (two.driver_cpu_seconds - base.driver_cpu_seconds) / (many - few)
    print(
        f"  {many} against {few}: time per input {two.flow_seconds / many / (base.flow_seconds / few):.2f}×, "
        f"driver's memory {two.driver_memory / base.driver_memory:.2f}×, "
        f"worker's {two.worker_memory / base.worker_memory:.2f}×; "
        f"the driver takes {1000 * each:.2f} ms an input"
    )
    one = measure(*command(inputs[alone]), store=store, workers=1)
    print(f"{name}, {alone}, one worker: {one}")
    print(f"  two workers give {one.flow_seconds / (base if alone == few else two).flow_seconds:.2f}×")


def batch(work, shrink):
    originals = scenes(work, 500 // shrink)
    counts = 2000 // shrink, 20_000 // shrink
    inputs = {count: distinct_copies(originals, work / f"small-{count}", count) for count in counts}
    compare("batch", lambda photos: ["batch", photos, "--out", work / "out.jsonl"], inputs, work, min(inputs))


def evaluate(work, shrink):
    inputs = {count: scenes(work, count) for count in (500 // shrink, 5000 // shrink)}
    compare("evaluate", lambda dataset: ["evaluate", dataset], inputs, work, max(inputs))


def train(work, shrink):
    inputs = {count: scenes(work, count) for count in (500 // shrink, 5000 // shrink)}
    options = "--quick", "--force", "--out", work / "model"
    print(f"train, no data, two workers: {measure('train', *options, store=work / 'store')}")
    compare("train", lambda dataset: ["train", dataset, *options], inputs, work, min(inputs))


def overhead(work, shrink):
    """Full-size photos, start-up included, against two bare `read` processes."""
    photos = _photos(work, 2000 // shrink)
    paths = sorted(photos.iterdir())
    started, cpu_before = time.perf_counter(), sum(os.times()[2:4])
    with ExitStack() as stack:
        commands = [
            ["read", *paths[half::2], "--threads", 1, "--out", work / f"{half}.jsonl"] for half in (0, 1)
        ]
        for job in [stack.enter_context(Job(*TEXTSPOT, *command)) for command in commands]:
            job.finish(seconds=3600)
    bare, bare_cpu = time.perf_counter() - started, sum(os.times()[2:4]) - cpu_before
    shutil.rmtree(work / "store", ignore_errors=True)
    flow = processes.textspot(
        "batch", photos, "--out", work / "out.jsonl", "--store", work / "store", "--workers", 2
    )
    print(f"{len(paths)} photos: two `read` processes {bare:.1f} s, {bare_cpu:.1f} s of CPU; batch {flow}")
    print(f"  batch has {bare / flow.seconds:.0%} of their rate; {bare_cpu / flow.cpu_seconds:.0%} by CPU")


def start_up(work, shrink):
    """Five photos against an empty flow. A first round, not counted, lets each make its database."""
    flow = [*TEXTSPOT, "batch", _photos(work, 5), "--out", work / "out.jsonl", "--store", work / "store"]
    temporary = {
        "PREFECT_HOME": str(work / "prefect"),
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "DO_NOT_TRACK": "1",
    }
    times = {"batch of 5 photos": [], "empty flow": []}
    for _ in range(1 + max(5 // shrink, 1)):
        shutil.rmtree(work / "store", ignore_errors=True)
        for name, command, env in zip(
            times, (flow, [sys.executable, "-c", _EMPTY_FLOW]), ({}, temporary), strict=True
        ):
            started = time.perf_counter()
            with Job(*command, env=env) as job:
                assert job.process.wait() == 0, job.stderr
                times[name].append(time.perf_counter() - started)
    ours, theirs = (statistics.median(each[1:]) for each in times.values())
    print(f"batch of 5 photos {ours:.1f} s, empty flow {theirs:.1f} s: {ours / theirs:.2f}×")


def _photos(work, count):
    return distinct_copies(
        Path(os.environ["TEXTSPOT_DATA"], "icdar2013/train"), work / f"photos-{count}", count
    )


if __name__ == "__main__":
    run_parts(__doc__, batch, evaluate, train, overhead, start_up)
