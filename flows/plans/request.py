"""What the user asked `train` for, as every plan sees it."""

from dataclasses import dataclass

from textspot.datasets.labels import Dataset, Kind, Sample
from textspot.datasets.synthetic.fonts import Font
from textspot.models import Model


@dataclass(frozen=True)
class Request:
    """`datasets` are without their excluded samples, and without those in `held_out`."""

    datasets: tuple[Dataset, ...]
    fonts: tuple[Font, ...]
    held_out: tuple[Dataset, ...] = ()
    quick: bool = False
    seed: int = 0
    # How many scenes to render; None leaves it to the plan.
    scenes: int | None = None
    # For `bof`: 62, or 49 with look-alike cases merged.
    classes: int = 62
    # For `net`: the model to go on from, the characters to learn, words to render, and steps to fit.
    start: Model | None = None
    alphabet: str | None = None
    words: tuple[str, ...] = ()
    steps: int | None = None

    def samples(self, *kinds: Kind) -> list[Sample]:
        return [sample for dataset in self.datasets if dataset.kind in kinds for sample in dataset.samples]
