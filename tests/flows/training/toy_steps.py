"""Steps that cost nothing. Workers import them from here."""

import os
import signal
from pathlib import Path

import numpy as np


def numbers(start):
    return {"values": np.arange(start, start + 3)}


def sizes(samples):
    return {"values": np.array([len(sample.file.read()) for sample in samples])}


def total(parts, power):
    return {"total": np.array(sum(int((part["values"] ** power).sum()) for part in parts))}


def count_to_five(log, checkpoint):
    """Its worker is killed at three."""
    state = checkpoint.load()
    for step in range(int(state["step"]) if state else 0, 5):
        with Path(log).open("a") as lines:
            lines.write(f"{step}\n")
        checkpoint.save({"step": np.array(step + 1)})
        if step == 2:
            os.kill(os.getpid(), signal.SIGKILL)
    return {"step": np.array(5)}


def fail_once(log, error):
    with Path(log).open("a") as lines:
        lines.write("1\n")
    if Path(log).read_text() == "1\n":
        raise error
    return {}
