"""Labelling photos on the workers, and writing their labels as a data set."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from prefect import task

from textspot import labelling, pixels
from textspot.datasets.formats import review
from textspot.export import jsonl, labelme
from textspot.export.records import words
from textspot.io.atomic import replacing
from textspot.scene import Record
from textspot.spotter import Spotter
from textspot.tasks.worker.items import Method
from textspot.tasks.worker.options import ON_DRIVER

LABELS, REVIEW = "labels.jsonl", "review"


def _label(spotter: Spotter, content: str | bytes, rules: labelling.Agreement) -> Iterator[Record]:
    yield labelling.label(spotter, pixels.load(content), rules)


LABELLING = Method("labels", _label, {"rules": labelling.Agreement()})


@task(**ON_DRIVER)
def write_labels(records: Iterable[Record], out: Path, most_to_review: int) -> Counter[str]:
    """Gives how many words were agreed on and ignored, and how many images await review."""
    counts: Counter[str] = Counter()
    corrected = review.clear_untouched(out / REVIEW)

    def written() -> Iterator[Record]:
        with replacing(out / LABELS) as stream:
            for record in records:
                jsonl.write([{**record, "model_labelled": True}], stream)
                counts.update("ignored" if word.get("ignore") else "agreed" for word in words(record))
                if record["doubt"] and Path(record["source"]).is_file():
                    yield record

    unchecked = (record for record in written() if Path(record["source"]).resolve() not in corrected)
    # One more than is wanted, since with none the records would not be taken at all.
    doubtful = heapq.nlargest(most_to_review + 1, unchecked, lambda record: record["doubt"])[:most_to_review]
    if doubtful:
        (out / REVIEW).mkdir(exist_ok=True)
        labelme.save(doubtful, out / REVIEW, finish=review.as_draft)
    return counts + Counter(review=len(doubtful))
