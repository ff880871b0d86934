"""What the flows' benchmarks share: rendered inputs, and a run of a command with its cost by process."""

import itertools
import re
import shutil
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from tests.flows.harness import TEXTSPOT, Job
from textspot.datasets.saving import save_dataset
from textspot.datasets.synthetic import Assets, SceneStyle, render_scene
from textspot.datasets.synthetic.fonts import find_fonts
from textspot.io.inputs import expand

SIZE = 192, 128
_STYLE = SceneStyle(smallest=20, largest=44, blocks=2, clutter=2)


def scenes(work, count):
    """A labelled folder of small rendered scenes, made once."""
    folder = work / f"scenes-{count}"
    if not folder.exists():
        assets = Assets(find_fonts())
        rendered = (render_scene(np.random.default_rng([7, n]), assets, *SIZE, _STYLE) for n in range(count))
        save_dataset(work / "draft", ((scene.image, scene.labels, None) for scene in rendered))
        (work / "draft").rename(folder)
    return folder


def distinct_copies(photos, folder, count):
    """`count` files, made once. Each has its number after the image's end, so each has its own hash."""
    originals = [Path(each.name) for each in expand([photos])]
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(count):
        original = originals[number % len(originals)]
        if not (path := folder / f"{number:06}{original.suffix}").exists():
            path.write_bytes(original.read_bytes() + str(number).encode())
    return folder


@dataclass
class Measured:
    """`seconds` is from start to end, and `flow_seconds` without start-up. Memory is the peak, in MB."""

    outcome: dict
    seconds: float
    driver_cpu_seconds: float
    driver_memory: float
    worker_memory: float

    @property
    def flow_seconds(self):
        return self.outcome["seconds"]

    def __str__(self):
        return (
            f"{self.seconds:.1f} s ({self.flow_seconds:.1f} s in the flow), "
            f"{self.outcome['computed']} computed; driver {self.driver_memory:.0f} MB and "
            f"{self.driver_cpu_seconds:.1f} s of CPU, worker {self.worker_memory:.0f} MB"
        )


def measure(*arguments, store, workers=2, fresh=True):
    """Run a flow on its own server and cluster. A worker's memory includes its reading process's."""
    if fresh:
        shutil.rmtree(store, ignore_errors=True)
    peaks, cpu_seconds, families = defaultdict(float), 0.0, []
    started = time.perf_counter()
    with Job(*TEXTSPOT, *arguments, "--store", store, "--workers", workers, "--json") as job:
        driver = psutil.Process(job.process.pid)
        for tick in itertools.count():
            with suppress(psutil.Error, OSError):
                cpu_seconds = sum(driver.cpu_times()[:2])
                peaks["driver"] = max(peaks["driver"], peak_megabytes(driver))
                if tick % 10 == 0:
                    families = [(worker, *worker.children()) for worker in job.workers()]
                for family in families:
                    peaks["worker"] = max(peaks["worker"], sum(map(peak_megabytes, family)))
            with suppress(subprocess.TimeoutExpired):
                job.process.wait(0.2)
                break
        seconds = time.perf_counter() - started
        return Measured(job.finish(), seconds, cpu_seconds, peaks["driver"], peaks["worker"])


def peak_megabytes(process):
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0.0
