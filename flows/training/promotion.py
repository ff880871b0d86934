"""From trained weights to the model in `--out`, which is replaced only by one that validates no worse."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from textspot.errors import UsageError
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.task_runner import Upstream, on_driver
from textspot.flows.training.validation import Scores, Validation, gain
from textspot.models import MANIFEST, Model
from textspot.tasks.training import save_model
from textspot.tasks.validation import spotter_of


def promote(
    run: RunContext,
    validation: Validation,
    trained: Model,
    base: Model | None,
    out: Path,
    force: bool,
    wait_for: Sequence[Upstream],
) -> None:
    """`trained` names the parts just trained as its defaults. `base` is the model that it goes on from."""
    with _alone_in(out):
        old = None if force else incumbent(out)
        pair = trained.detector, trained.reader
        rivals = {
            "trained": trained,
            "base defaults": base and _using(trained, base.detector, base.reader),
            "base": base and _using(base, *pair),
            "old": old and _using(old, old.detector, old.reader),
            "old same parts": old and _using(old, *pair),
        }
        present = {name: model for name, model in rivals.items() if model}
        scored, validations = validation.score(run, list(present.values()), wait_for)
        scores = dict(zip(present, scored, strict=True))
        run.outcome.scores = dict(scores["trained"])
        if "base" in scores:
            started = ", ".join(f"{name} {100 * score:.1f}" for name, score in scores["base"].items())
            run.outcome.notes.append(f"The starting model scores: {started}")
            if (
                validation.samples
                and not force
                and (change := gain(*map(_on_own_data, (scores["trained"], scores["base"])))) < 0
            ):
                run.outcome.notes.append(
                    f"The starting weights are kept: the new ones are {-100 * change:.2f} points worse "
                    "on the held-out images (--force takes them all the same)"
                )
                trained = present["trained"] = present["base"]
                scores["trained"] = scores["base"]
                scores.pop("base defaults", None)
        best = "trained"
        if "base defaults" in scores and gain(scores["base defaults"], scores["trained"]) > 0:
            best = "base defaults"
        if "old" in scores and scores["old"].keys() - scores[best].keys():
            run.outcome.notes.append(
                f"{out} is left as it was: it has a detector or a reader that the new model lacks "
                f"(--model {out} keeps that part, and --force drops it)"
            )
            return
        for new, former in (("trained", "old same parts"), (best, "old")):
            if former in scores and (change := gain(scores[new], scores[former])) < 0:
                run.outcome.notes.append(
                    f"{out} is left as it was: the new model validates {-100 * change:.2f} points worse "
                    "(--force replaces it all the same)"
                )
                return
        validated = {**trained.training.get("validation", {}), " + ".join(pair): scores["trained"]}
        model = replace(present[best], training={**trained.training, "validation": validated})
        on_driver(save_model, model, out, wait_for=validations)
        run.outcome.notes.append(f"The model is in {out}")


def _on_own_data(scores: Scores) -> Scores:
    return {name: score for name, score in scores.items() if not name.startswith("rendered ")}


def incumbent(out: Path) -> Model | None:
    """The model in `out`, if there is one. One that cannot be opened cannot be judged, and is refused."""
    try:
        return Model.load(out) if (out / MANIFEST).exists() else None
    except UsageError as error:
        raise UsageError(f"{error} (--force replaces it)") from error


def _using(model: Model, detector: str, reader: str) -> Model | None:
    """The model with these defaults, if it has the parts and this textspot can load them."""
    changed = replace(model, detector=detector, reader=reader)
    with suppress(UsageError, KeyError, ValueError):
        spotter_of(changed)
        return changed
    return None


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two runs into one folder take turns, so that each compares with the model that it would replace."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems cannot lock a folder
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
