"""`batch` at its limits: a million inputs, many workers, years of runs, and a worker that is cut off. Linux.

python -m benchmarks.flow_limits WORK_FOLDER [million driver busy nightly cut-off] [--shrink 10]
"""

import io
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from stat import S_ISREG

import psutil
from pyarrow import parquet

from benchmarks import processes, trivial_reader
from benchmarks.flow_parts import run_parts
from benchmarks.flow_runs import peak_megabytes
from tests.flows import parts
from tests.flows.harness import ROOT, Job, texts, wait_until
from tests.release.conftest import COMMIT
from textspot.io import files
from textspot.storage.compaction import compact
from textspot.storage.journal import Journal, RunNote
from textspot.storage.records import read_records, write_records
from textspot.storage.store import HASHES, Store
from textspot.tasks.hashing import hash_anew
from textspot.threads import map_in_order

PHOTO_SECONDS = 0.1
_REAL_RUNS = 1
_NUMBERS, _PER_FOLDER = 60_000, 10_000


def tiny(work, count):
    """Folders with `count` distinct images in all, made once. Each has a colour of its own."""
    folders = [work / f"tiny/{number:03}" for number in range(-(-count // _PER_FOLDER))]
    for start, folder in zip(range(0, count, _PER_FOLDER), folders, strict=True):
        if not folder.exists():
            (draft := work / "draft").mkdir(parents=True, exist_ok=True)
            for number in range(start, start + _PER_FOLDER):
                write_tiny(draft, number)
            folder.parent.mkdir(exist_ok=True)
            draft.rename(folder)
    return folders


def _colour(number):
    return bytes([*divmod(number % _NUMBERS, 256), number // _NUMBERS])


def write_tiny(folder, number):
    pixels = _colour(number) * 24 * 16
    (path := folder / f"{number:07}.ppm").write_bytes(b"P6 24 16 255\n" + pixels)
    return path


class Watched:
    """A run of `batch` with a trivial reader, and the CPU time and the driver's memory that it takes."""

    def __init__(self, inputs, out, store, *, workers=2, seconds=0.0, until=None, **options):
        places = "--out", out, "--store", store, "--workers", workers, "--json"
        self.cpu, self.megabytes, spent = defaultdict(float), 0.0, {}
        started = time.perf_counter()
        with Job(
            sys.executable, trivial_reader.__file__, seconds, "batch", *inputs, *places, **options
        ) as job:
            driver = psutil.Process(job.process.pid)
            while job.running and not (until and until()):
                with suppress(psutil.Error, OSError):
                    self.megabytes = max(self.megabytes, peak_megabytes(driver))
                    spent |= {(role, each.pid): sum(each.cpu_times()[:2]) for role, each in _roles(driver)}
                    _sleep_while_alive(driver, 2)
                    # A process keeps its times until it is waited for.
                    spent["driver", driver.pid] = sum(driver.cpu_times()[:2])
            self.seconds = time.perf_counter() - started
            self.outcome = None if job.running else job.finish()
        for (role, _), cpu_seconds in spent.items():
            self.cpu[role] += cpu_seconds

    def __str__(self):
        counts = (
            "killed" if not self.outcome else "{computed} computed, {reused} reused".format(**self.outcome)
        )
        cpu = ", ".join(f"{role} {seconds:.1f}" for role, seconds in self.cpu.items())
        return f"{counts} in {self.seconds:.0f} s; driver {self.megabytes:.0f} MB; seconds of CPU: {cpu}"


def _sleep_while_alive(process, seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and process.status() != psutil.STATUS_ZOMBIE:
        time.sleep(0.1)


def _roles(driver):
    for supervisor in driver.children():
        for number, child in enumerate(sorted(supervisor.children(), key=lambda child: child.create_time())):
            yield ("server", "scheduler", "workers")[min(number, 2)], child
            yield from (("sandboxes", sandbox) for sandbox in child.children())


def million(work, shrink):
    inputs, store, out = tiny(work, count := 10**6 // shrink), _empty(work / "store"), work / "table.parquet"
    shutil.rmtree(out, ignore_errors=True)

    def has_a_third():
        return len(list(work.glob(".table.parquet_draft*/part-*"))) > count / 4096 / 3

    print("first run:", Watched(inputs, f"{out}/", store, until=has_a_third), flush=True)
    assert not out.exists()
    print("resumed:", Watched(inputs, f"{out}/", store), flush=True)
    table = parquet.read_table(out, columns=["source", "text"])
    with_words = range(0, count, trivial_reader.WORD_EVERY)
    assert [int(source[-11:-4]) for source in table["source"].to_pylist()] == list(with_words)
    assert table["text"].to_pylist() == [_colour(number).hex() for number in with_words]
    print(f"{len(table)} rows in {len(list(out.iterdir()))} parts, each right and in order")


def driver(work, shrink):
    """The slope between two sizes, so that start-up does not count. Both versions write one Parquet file."""
    release = work / "release"
    if not release.exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True, check=True)
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(release, filter="data")
    count = max(100_000 // shrink, _PER_FOLDER)
    sizes = {"few": [write_tiny(work, 0)], "many": tiny(work, count)}

    def first_and_again(case):
        root, name = case
        folder = _empty(work / f"driver-{root.name}-{name}")
        options = {"env": {"PYTHONPATH": str(root)}, "cwd": root, "workers": 1}
        runs = [Watched(sizes[name], folder / "out.parquet", folder / "store", **options) for _ in range(2)]
        assert not runs[1].outcome["computed"]
        print(f"{root.name}, {name}: first {runs[0]}\n  again {runs[1]}", flush=True)
        return [run.cpu["driver"] for run in runs]

    # All at once, so that they meet the same load.
    cpu = list(map_in_order(first_and_again, product((release, ROOT), sizes), threads=4))
    slopes = {
        version: [1e6 * (large - small) / count for small, large in zip(*own, strict=True)]
        for version, own in (("0.1.0", cpu[:2]), ("today", cpu[2:]))
    }
    for name, then, now in zip(("first run", "unchanged"), *slopes.values(), strict=True):
        print(f"{name}: {now:.1f} µs an input against {then:.1f} µs, {now / then:.3f}×")


def busy(work, shrink):
    """Only the reader's sleep counts as busy."""
    workers, count = 32, round(32 * 300 / PHOTO_SECONDS / shrink / _PER_FOLDER) * _PER_FOLDER
    places = f"{work}/busy.parquet/", _empty(work / "busy-store")
    run = Watched(tiny(work, count), *places, workers=workers, seconds=PHOTO_SECONDS)
    shares = (count * PHOTO_SECONDS / workers / each for each in (run.seconds, run.outcome["seconds"]))
    print(
        "{}\n{} workers were busy for {:.1%} of the command, {:.1%} of its flow".format(run, workers, *shares)
    )
    for role, seconds in run.cpu.items():
        print(f"  {role}: {1e6 * seconds / count:.0f} µs an input, start-up included")


def nightly(work, shrink):
    photos, count = _empty(work / "nightly"), 2000 // shrink
    photos.mkdir()
    paths = [write_tiny(photos, number) for number in range(count)]
    stores = {"many runs": _empty(work / "many-runs"), "one run": _empty(work / "one-run")}
    Watched([photos], work / "nightly.jsonl", stores["one run"], workers=1)
    _one_photo_runs(paths[:-_REAL_RUNS], Store(stores["one run"]), Store.open(stores["many runs"]))
    for path in paths[-_REAL_RUNS:]:
        assert (
            Watched([path], work / "nightly.jsonl", stores["many runs"], workers=1).outcome["computed"] == 1
        )
    for name, store in stores.items():
        held = list(store.rglob("*"))
        on_disk, size = (
            sum(map(measure, map(Path.stat, held))) / 1000
            for measure in (lambda s: s.st_blocks * 512, lambda s: s.st_size * S_ISREG(s.st_mode))
        )
        print(
            f"{name}: {sum(map(Path.is_file, held))} files of {size:.0f} kB, {on_disk:.0f} kB on disk",
            flush=True,
        )
    costs = defaultdict(list)
    for _ in range(2):
        for name, store in stores.items():
            run = Watched([photos], work / "nightly.jsonl", store, workers=1)
            assert run.outcome["reused"] == count
            status = processes.textspot("status", store)
            costs[name].append((sum(run.cpu.values()), run.seconds, status.cpu_seconds, status.seconds))
    for name, own in costs.items():
        figures = map(statistics.median, zip(*own, strict=True))
        print(
            "{}: an unchanged run {:.1f} s of CPU in {:.1f} s; status {:.2f} s in {:.2f} s".format(
                name, *figures
            )
        )


def _one_photo_runs(photos, source, store):
    """Write for each photo what a run of it writes, by the same functions. Real runs would take hours."""
    groups = source.groups("results")
    records = {key: row for group in groups for key, row in read_records(group).items()}
    prefixes = [HASHES, groups[0].path.rpartition("/")[0]]
    for file in map(files.at, photos):
        Journal(store).save(note := RunNote("batch", series=prefixes))
        ((_, _, key),) = hash_anew(store, [(file, file.fingerprint())])
        write_records(store, prefixes[1], {key: records[key]}, groups[0].attributes)
        compact(store, prefixes, note.name, 2)
        Journal(store).save(replace(note, state="completed"))


def cut_off(work, shrink):
    """It needs root and `ip`. All of it runs in network namespaces that lead nowhere else."""
    if "IN_OWN_NETWORK" not in os.environ:
        command = ["unshare", "--net", sys.executable, "-m", "benchmarks.flow_limits", work, "cut-off"]
        subprocess.run(command, env=os.environ | {"IN_OWN_NETWORK": "1"}, check=True)
        return
    head, dask, log = "10.0.0.1", [sys.executable, "-m", "dask"], work / "cut-off.log"
    log.unlink(missing_ok=True)
    _ip("link set lo up", "link add hub type bridge", f"address add {head}/24 dev hub", "link set hub up")
    env = {
        "PREFECT_API_URL": f"http://{head}:4200/api",
        "PREFECT_HOME": str(work / "prefect"),
        "no_proxy": "*",
    }
    env |= {"PREFECT_SERVER_ANALYTICS_ENABLED": "false", "DO_NOT_TRACK": "1"}
    with ExitStack() as stack:

        def start(*command):
            return stack.enter_context(Job(*command, env=env))

        server = start(sys.executable, "-m", "prefect", "server", "start", "--host", head, "--no-ui")
        start(*dask, "scheduler", "--host", head, "--no-dashboard")
        for number in (2, 3):
            space = start("unshare", "--net", "sleep", "infinity").process.pid
            wait_until(
                lambda s=space: Path(f"/proc/{s}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
            )
            inside = "nsenter", f"--target={space}", "--net"
            _ip(
                f"link add to{number} type veth peer name eth0 netns {space}",
                f"link set to{number} master hub up",
            )
            _ip(
                "link set lo up",
                f"address add 10.0.0.{number}/24 dev eth0",
                "link set eth0 up",
                inside=inside,
            )
            options = "--nthreads", 1, "--memory-limit", 0, "--no-nanny", "--no-dashboard"
            worker = start(
                *inside, *dask, "worker", f"tcp://{head}:8786", "--host", f"10.0.0.{number}", *options
            )
            worker.until(lambda worker=worker: "Registered to" in worker.stderr)
        server.until(lambda: any(c.laddr.port == 4200 for p in server.family() for c in p.net_connections()))
        photos = parts.write_photos(_empty(work / "cut-off"), range(count := 1200))
        places = "--out", work / "cut-off.jsonl", "--store", _empty(work / "cut-off-store")
        run = start(
            *parts.command(log, 0.05), "batch", photos, *places, "--scheduler", f"{head}:8786", "--json"
        )
        run.until(lambda: len(parts.logged(log)) > count / 4)
        # Its link stays up, and its packets go nowhere.
        _ip("link set to2 nomaster")
        cut = time.perf_counter()
        outcome = run.finish(seconds=900)
    assert texts(work / "cut-off.jsonl") == list(map(str, range(count))) and not outcome["failed"]
    twice = len(parts.logged(log)) - count
    print(f"the output is right, {time.perf_counter() - cut:.0f} s after the cut; {twice} were read twice")


def _ip(*commands, inside=()):
    for command in commands:
        subprocess.run([*inside, "ip", *command.split()], check=True)


def _empty(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


if __name__ == "__main__":
    run_parts(__doc__, million, driver, busy, nightly, cut_off)
