"""One way to read inputs, and the key that its results are stored under."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from prefect import Task

from textspot.base import ImageReader
from textspot.errors import UsageError
from textspot.flows.runtime.context import RunContext
from textspot.flows.runtime.reporting import shown
from textspot.plates import PlateSpotter
from textspot.protocols import is_versioned
from textspot.spotter import Spotter
from textspot.storage.keys import Hasher, key_of
from textspot.tasks.inference import BatchSpec, read_images
from textspot.tasks.worker.items import Method

TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class InferenceJob:
    """`task` applies `method` to a batch. `keep` names the stages to store as well."""

    spotter: ImageReader
    method: Method = field(default_factory=Method)
    keep: Collection[str] = ()
    timeout: int = TIMEOUT_SECONDS
    task: Task[..., Any] = read_images

    def __post_init__(self) -> None:
        if self.timeout < 1:
            raise UsageError(f"--timeout must be at least 1 second, not {self.timeout}")


def batch_spec(run: RunContext, job: InferenceJob) -> BatchSpec:
    spotter, method = job.spotter, job.method
    prefix = f"{method.stage}/{key_of((spotter.identity(), method.identity()))}"
    parts = spotter.spotter if isinstance(spotter, PlateSpotter) else spotter
    choices: dict[str, object] = {"detector": None, "reader": None}
    if isinstance(parts, Spotter):
        choices = {"detector": parts.detector_choice, "reader": parts.reader_choice}
    # A user's own detector may hand a built-in stage other pixels than the file's, as plates' close-ups do.
    own = [choice for choice in choices.values() if not isinstance(choice, str | None)]
    is_built_in = not own and parts is spotter
    context = Hasher().key((type(spotter).__name__, method.identity(), is_built_in or spotter.identity()))
    for part in own:
        note = f"{type(part).__name__} has no `version` attribute, so its results are never reused"
        if not is_versioned(part) and note not in run.outcome.notes:
            run.outcome.notes.append(note)
    attributes = {
        **shown({**choices, **method.options, "reads": type(spotter).__name__}),
        # Results with the same question differ only in the model and settings that answered it.
        "question": key_of((type(spotter).__name__, method.stage, method.options)),
    }
    if isinstance(parts, Spotter):
        digests = {part: parts.model.digest(part) for part in parts.model.files}
        attributes |= {"model": digests, "correct": parts.correct, "lexicon_words": len(parts.lexicon or ())}
    keep = frozenset(job.keep)
    return BatchSpec(
        run.store, prefix, run.broadcast(spotter), method, attributes, keep, context, math.ceil(job.timeout)
    )
