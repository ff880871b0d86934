"""How the fit of a network scales: its memory with ten times the examples, and its time with two workers.

python -m benchmarks.fit_scaling WORK_FOLDER [memory workers] [--shrink 10]
"""

import shutil

from benchmarks.fine_tuning import errors, write_crops
from benchmarks.flow_parts import run_parts
from benchmarks.flow_runs import measure
from textspot.models import SHIPPED


def _train(work, *options, workers):
    """The examples stay in the store, and the fit is done anew."""
    for stage in (work / "store").glob("train-net-*"):
        shutil.rmtree(stage)
    arguments = "train", *options, "--model", SHIPPED, "--force", "--out", work / "model"
    return measure(*arguments, store=work / "store", workers=workers, fresh=False)


def memory(work, shrink):
    """The detector's examples are the larger, at 0.8 MB each."""
    peaks = []
    for tiles in (100 // shrink, 1000 // shrink):
        options = "--detector", "net", "--scenes", tiles, "--steps", 150 // shrink, "--quick"
        peaks.append(_train(work, *options, workers=1).worker_memory)
        print(f"{tiles} tiles: the worker takes {peaks[-1]:.0f} MB", flush=True)
    print(f"{peaks[1] / peaks[0]:.2f}× the memory")


def workers(work, shrink):
    """The times are the whole flow's, with quantization and validation, once the examples are stored."""
    write_crops(work / "train", 200, seed=0)
    write_crops(work / "test", 400, seed=1)
    options = work / "train", "--reader", "net", "--scenes", 200
    # It would stop early at some step or other, so nothing is held out.
    (nothing := work / "nothing.txt").write_text("nothing.jpg")
    options += "--validation", nothing, "--quick"
    _train(work, *options, "--steps", 0, workers=2)
    print(f"before: {errors(work / 'test', SHIPPED):.1f}% wrong")
    seconds = []
    for count in (2, 1):
        seconds.append(_train(work, *options, "--steps", 1000 // shrink, workers=count).flow_seconds)
        print(
            f"{count} workers: {seconds[-1]:.0f} s; {errors(work / 'test', work / 'model'):.1f}% wrong",
            flush=True,
        )
    print(f"two are {seconds[1] / seconds[0]:.2f}× as fast")


if __name__ == "__main__":
    run_parts(__doc__, memory, workers)
