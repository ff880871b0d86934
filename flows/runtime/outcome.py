"""What a run did."""

from dataclasses import asdict, dataclass, field
from typing import Any


@dataclass
class Counts:
    computed: int = 0
    reused: int = 0
    failed: int = 0


@dataclass
class Outcome(Counts):
    """The counts are of input files, or of tasks for `train`. `failures` has each failed input's reason.

    `seconds` is how long the flow ran, without the start of its server and cluster.
    """

    seconds: float = 0.0
    stages: dict[str, Counts] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def stage(self, name: str) -> Counts:
        return self.stages.setdefault(name, Counts())

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.computed} computed, {self.reused} reused, {self.failed} failed"
