"""The scores of several systems under several conditions, gathered one image at a time."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from textspot.datasets.degrade import CLEAN, Condition
from textspot.datasets.habits import Habits, habits_of
from textspot.datasets.labels import Dataset, Sample
from textspot.evaluation.analysis import Analysis
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.protocols import PROTOCOLS
from textspot.metrics.totals import MEASURES, MatchCounts, Score, Totals
from textspot.metrics.verdicts import Verdict

if TYPE_CHECKING:
    import xarray

GALLERY_SIZE = 24


class Ranked(NamedTuple):
    """An image with its tally by each protocol. The worse image is the greater."""

    badness: tuple[float, float]
    name: str
    tallies: dict[str, MatchCounts]
    sample: Sample


class Comparison:
    """Its size depends on the systems, conditions and protocols, and not on the number of images."""

    def __init__(
        self,
        dataset: Dataset,
        systems: Sequence[str],
        conditions: Sequence[Condition],
        protocols: Sequence[str],
    ) -> None:
        self.dataset, self.systems, self.conditions, self.protocols = dataset, systems, conditions, protocols
        # For clean images: how often each labelled character was read as each other one, or as "".
        self.confusions: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        self._has_capitals_only = Habits.NO_CASE in habits_of(dataset)
        self.analysis = Analysis(systems)
        self._totals: dict[tuple[str, Condition, str], Totals] = defaultdict(Totals)
        self._seconds: dict[str, Counter[float]] = defaultdict(Counter)
        self._worst: dict[str, list[Ranked]] = defaultdict(list)

    def add(self, system: str, condition: Condition, sample: Sample, result: Mapping[str, Any]) -> None:
        """`result` is what a `Trial` gave."""
        tallies = {protocol: MatchCounts(*result["tallies"][protocol]) for protocol in self.protocols}
        for protocol, tally in tallies.items():
            self._totals[system, condition, protocol].add(sample.name, tally)
        if condition == CLEAN:
            self._seconds[system][float(f"{result['seconds']:.2g}")] += 1
            for label, read in result["transcripts"]:
                own = read.upper() if self._has_capitals_only else read
                self.confusions[system].update(_aligned(label, own) if own else ())
            self.analysis.add(system, sample, [Verdict(*each) for each in result["verdicts"]])
            merit = errors = 0.0
            for name, tally in tallies.items():
                if PROTOCOLS[name].counts_errors:
                    merit, errors = merit - tally.recall, errors + tally.recalled
                else:
                    merit += getattr(tally, PROTOCOLS[name].headline, 0.0)
                    errors += tally.labels - tally.recalled + tally.results - tally.correct
            push = heapq.heappush if len(self._worst[system]) < GALLERY_SIZE else heapq.heappushpop
            push(self._worst[system], Ranked((-merit, errors), sample.name, tallies, sample))

    def add_failure(self, system: str, condition: Condition, sample: Sample) -> None:
        """An image that cannot be read counts as one in which nothing was found, unless masks are scored."""
        truth, nothing = (
            GroundTruth(sample.labels, self.dataset.kind),
            Prediction((), (), candidates=np.empty((0, 4))),
        )
        for name in self.protocols:
            if "masks" not in PROTOCOLS[name].needs:
                tally = PROTOCOLS[name].tally(truth, nothing)
                self._totals[system, condition, name].add(sample.name, tally)

    def score(self, system: str, condition: Condition, protocol: str) -> Score:
        return self._totals[system, condition, protocol].score(averaged=PROTOCOLS[protocol].averaged)

    def rows(self) -> Iterator[tuple[str, Condition, list[Score]]]:
        for system in self.systems:
            for condition in self.conditions:
                yield system, condition, [self.score(system, condition, name) for name in self.protocols]

    def seconds(self, system: str) -> float:
        """The median CPU time for a clean image, to two figures."""
        values, counts = zip(*sorted(self._seconds[system].items()) or [(np.nan, 1)], strict=True)
        return values[np.searchsorted(np.cumsum(counts), sum(counts) / 2)]

    def worst(self, system: str) -> list[Ranked]:
        return sorted(self._worst[system], reverse=True)

    def to_record(self) -> dict[str, dict[str, Any]]:
        records = {}
        for system, condition, scores in self.rows():
            before, after = f"{system} " * (len(self.systems) > 1), f" {condition}" * (condition != CLEAN)
            for protocol, score in zip(self.protocols, scores, strict=True):
                about = {"system": system, "condition": str(condition), "protocol": protocol}
                records[before + protocol + after] = about | score.to_record()
        return records

    def to_xarray(self) -> "xarray.Dataset":
        import xarray

        dimensions = "system", "condition", "protocol"
        shape = len(self.systems), len(self.conditions), len(self.protocols)
        scores = [score for _, _, row in self.rows() for score in row]
        columns = {
            name: [getattr(score, name) for score in scores] for name in (*MEASURES, "images", "labels")
        }
        for measure in MEASURES:
            for end, suffix in enumerate(("low", "high")):
                columns[f"{measure}_{suffix}"] = [score.intervals[measure][end] for score in scores]
        variables = {name: (dimensions, np.reshape(column, shape)) for name, column in columns.items()}
        return xarray.Dataset(
            {
                **variables,
                "seconds": ("system", [self.seconds(system) for system in self.systems]),
                "sweep": ("condition", [condition.sweep for condition in self.conditions]),
                "level": ("condition", [condition.level for condition in self.conditions]),
            },
            {
                "system": list(self.systems),
                "condition": list(map(str, self.conditions)),
                "protocol": list(self.protocols),
            },
            {"dataset": self.dataset.name},
        )


def _aligned(label: str, read: str) -> Iterator[tuple[str, str]]:
    for edit in Levenshtein.opcodes(label, read):
        if edit.tag != "insert":
            others = read[edit.dest_start : edit.dest_end]
            for place, char in enumerate(label[edit.src_start : edit.src_end]):
                yield char, others[place : place + 1]
