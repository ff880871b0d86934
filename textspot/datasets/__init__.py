"""Label formats in, and rendered scenes."""

from textspot.datasets.labels import Dataset, Kind, Label, Sample
from textspot.datasets.lists import SampleList
from textspot.datasets.opening import open_dataset

__all__ = ["Dataset", "Kind", "Label", "Sample", "SampleList", "open_dataset"]
