"""Cropped words, listed in one text file as `image, "word"`."""

import re
from collections.abc import Iterator

from textspot.datasets.formats import rows, text
from textspot.datasets.formats.tree import Entry, Tree
from textspot.io.files import File, read_text
from textspot.io.inputs import IMAGE_SUFFIXES

_SUFFIX = "|".join(map(re.escape, IMAGE_SUFFIXES))
_ROW = re.compile(rf'"?(.+?(?:{_SUFFIX}))"?(?:(?:{text.SEPARATOR})(.*))?', re.IGNORECASE)
_HEADER = re.compile(r'"?(?:file|image|img|path|name)\w*\W+(?:word|text|label|transcription)s?"?', re.I)


def read(tree: Tree) -> Iterator[Entry]:
    for _, file, numbered in tree.sheets(".txt", ".csv", ".tsv"):
        sample = [row for _, row in numbered[:20]]
        with_text = sum(bool(found and found[2]) for found in map(_ROW.fullmatch, sample))
        if any(rows.PLATES.fits(row) for row in sample):
            continue
        if with_text and (2 * with_text >= len(sample) or tree.is_one_file):
            yield from _entries(tree, file, numbered[bool(_HEADER.fullmatch(sample[0])) :])


def _entries(tree: Tree, file: File, numbered: text.Rows) -> Iterator[Entry]:
    matches = [_ROW.fullmatch(row) for _, row in numbered]
    text.check_one_word_column(file, numbered, [found[2] or "" for found in matches if found])
    # A tab with nothing after it marks a crop that nobody could read.
    lines = re.split(r"\r\n?|\n", read_text(file)) if not all(found and found[2] for found in matches) else []
    for (number, row), found in zip(numbered, matches, strict=True):
        try:
            is_blank = bool(found and not found[2] and not tree.as_results)
            if not found or (is_blank and found[2] is None and not lines[number - 1].endswith("\t")):
                raise ValueError('expected image, "word"')
            label = text.label((), text.unquoted(found[2] or ""), ignore=is_blank)
        except ValueError as error:
            raise text.bad_row(file, number, row, str(error)) from error
        yield tree.entry(file, found[1], "words", (label,))
