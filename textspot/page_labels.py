"""Boxes for a page that has only its text, by aligning that text with what a model reads there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from textspot.datasets.labels import Label, Sample
from textspot.metrics.recognition import core
from textspot.scene import Word
from textspot.spotter import Spotter

# A misread word that is less like its counterpart than this may be another word, or only a part of one.
_ALIKE = 0.5


def with_boxes(spotter: Spotter, page: Sample) -> Sample:
    """Each word found gets the page's spelling. One that has no sure counterpart is ignored."""
    wanted = " ".join(label.text for label in page.labels if not label.ignore).split()
    words = spotter.read(page.pixels()).words
    texts = dict(_counterparts(words, wanted))
    labels = [
        Label(word.outline or word.polygon, texts.get(number, ""), ignore=number not in texts)
        for number, word in enumerate(words)
    ]
    return replace(page, labels=tuple(labels))


def _counterparts(words: Sequence[Word], wanted: Sequence[str]) -> Iterator[tuple[int, str]]:
    read, written = [core(word.text) for word in words], [core(text) for text in wanted]
    blocks = Levenshtein.opcodes(read, written).as_list()
    for number, (change, start, end, first, last) in enumerate(blocks):
        # Beside a missed or a spare word, it is not known which is which.
        is_anchored = all(
            block[0] in ("equal", "replace") for block in blocks[max(number - 1, 0) : number + 2]
        )
        if change == "equal" or is_anchored:
            for own, other in zip(range(start, end), range(first, last), strict=True):
                if Levenshtein.normalized_similarity(read[own], written[other]) >= _ALIKE:
                    yield own, wanted[other]
