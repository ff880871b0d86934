"""SIGKILL the driver or a worker at random moments, and compare the result with an undisturbed run's.

python -m benchmarks.flow_kills WORK_FOLDER [batch train] [--kills 30]
"""

import argparse
import shutil
import time
from collections import Counter
from pathlib import Path

from benchmarks.flow_runs import distinct_copies, scenes
from tests.flows.harness import TEXTSPOT, Job
from tests.flows.kills import kill_repeatedly
from textspot.models import Model
from textspot.storage.index import key_list
from textspot.storage.store import Store


def disturb(name, arguments, folder, rounds, stages):
    """Gives the outputs of the calm and the killed run, and the latter's groups."""
    shutil.rmtree(folder, ignore_errors=True)

    def command(run):
        return [
            *TEXTSPOT,
            *arguments,
            "--out",
            folder / run / name,
            "--store",
            folder / run / "store",
            "--json",
        ]

    def stored():
        return len(list(folder.glob(f"killed/store/{stages}/*/*/zarr.json")))

    with Job(*command("calm")) as job:
        job.finish(seconds=3600)
    with Job(*command("killed")) as job:
        job.until(stored)
        job.interrupt()
        started = time.perf_counter()
        job.finish(130)
        print(f"{arguments[0]}: Ctrl-C ends it in {time.perf_counter() - started:.1f} s, no process left")
    kills, outcome = kill_repeatedly(command("killed"), rounds, stored, pause=1.0)
    print(f"{arguments[0]}: {kills.total()} kills {dict(kills)}, no process left; {outcome['failed']} failed")
    store = Store(folder / "killed/store")
    groups = [group for stage in folder.glob(f"killed/store/{stages}") for group in store.groups(stage.name)]
    return folder / "calm" / name, folder / "killed" / name, groups


def batch(work, rounds):
    photos = distinct_copies(scenes(work, 500), work / f"small-{100 * rounds}", 100 * rounds)
    calm, killed, groups = disturb("out.jsonl", ["batch", photos], work / "batch", rounds, "results")
    keys = Counter(key for group in groups for key in key_list(group["key"]))
    print(f"  same output: {calm.read_bytes() == killed.read_bytes()}")
    print(f"  {len(keys)} photos, {keys.total() - len(keys)} read again after being stored")


def train(work, rounds):
    arguments = ["train", "--quick", "--scenes", 8 * rounds]
    calm, killed, groups = disturb("model", arguments, work / "train", rounds, "train-*")
    steps = {group.path.rpartition("/")[0] for group in groups}
    print(f"  same model: {Model.load(calm) == Model.load(killed)}")
    print(f"  {len(steps)} steps, {len(groups) - len(steps)} computed again after being stored")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("flows", nargs="*", default=["batch", "train"])
    parser.add_argument("--kills", type=int, default=30)
    options = parser.parse_args()
    for flow in options.flows:
        {"batch": batch, "train": train}[flow](options.work.resolve(), options.kills)
