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
    """What a run of a flow did.

    Parameters
    ----------
    computed, reused, failed : int
        Counts of input files, or of tasks for `train`.
    seconds : float
        How long the flow ran, without the start of its server and cluster.
    stages : dict of str to Counts
        The same counts for each stage.
    failures : dict of str to str
        Each failed input's reason.
    scores : dict
        Those of `evaluate`, or of `train`'s validation.
    notes : list of str
        What the command says at its end.
    passed_over : dict of str to int
        For `batch`, how many files of each kind were not taken as inputs.

    Examples
    --------
    >>> print(Outcome(computed=10, reused=990))
    10 computed, 990 reused, 0 failed
    """

    seconds: float = 0.0
    stages: dict[str, Counts] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    passed_over: dict[str, int] = field(default_factory=dict)

    def stage(self, name: str) -> Counts:
        return self.stages.setdefault(name, Counts())

    def to_record(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.computed} computed, {self.reused} reused, {self.failed} failed"
