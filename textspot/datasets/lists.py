"""Lists of image paths, which choose samples from a data set."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from textspot.datasets.labels import Dataset, Sample
from textspot.errors import InputError, UsageError
from textspot.io import files


@dataclass(frozen=True)
class SampleList:
    """Holds a sample if a listed path is the end of its image's path: `train/1.jpg`, `icdar/train/1.jpg`."""

    paths: frozenset[str] = frozenset()

    @classmethod
    def read(cls, lists: files.Location | Iterable[files.Location]) -> "SampleList":
        """Read one list or several: a path on each line, and `#` before a comment line."""
        paths = set()
        for location in lists if isinstance(lists, Iterable) and not isinstance(lists, str) else [lists]:
            try:
                rows = files.read_text(files.at(location)).splitlines()
            except InputError as error:
                raise UsageError(str(error)) from error
            paths |= {_listed_path(row) for row in rows if row.strip() and not row.startswith("#")}
        return cls(frozenset(paths))

    def __contains__(self, sample: Sample) -> bool:
        return not self.paths.isdisjoint(_endings(sample))

    def missing_from(self, dataset: Dataset) -> list[str]:
        return sorted(self.paths.difference(*map(_endings, dataset.samples)))

    def split(self, dataset: Dataset) -> tuple[Dataset, Dataset]:
        """The listed samples, and the others."""
        listed: list[Sample] = []
        others: list[Sample] = []
        for sample in dataset.samples:
            (listed if sample in self else others).append(sample)
        return replace(dataset, samples=tuple(listed)), replace(dataset, samples=tuple(others))


def _endings(sample: Sample) -> Iterator[str]:
    parts = sample.file.location.replace("\\", "/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))


def _listed_path(row: str) -> str:
    path = row.strip().strip('"').replace("\\", "/")
    return path if files.is_remote(path) else posixpath.normpath(path).rpartition("../")[2]
