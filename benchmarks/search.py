"""How well and how fast `search` finds words.

python -m benchmarks.search quality SCRATCH SET...   # each labelled word of four letters or more is a query
python -m benchmarks.search speed SCRATCH [--images N] [--words N]
"""

import argparse
import random
import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet
from spellchecker import SpellChecker

import textspot
from textspot import export
from textspot.datasets import open_dataset
from textspot.export.table import schema_of
from textspot.metrics.recognition import core
from textspot.search import results
from textspot.search.hits import words_of
from textspot.search.matching import Phrase


def common_words(count):
    frequencies = SpellChecker().word_frequency.dictionary
    return sorted(filter(str.isalpha, frequencies), key=lambda word: (-frequencies[word], word))[:count]


def average_precision(ranked, relevant):
    places = [place for place, source in enumerate(dict.fromkeys(ranked), 1) if source in relevant]
    return sum(found / place for found, place in enumerate(places, 1)) / len(relevant)


def quality(path, samples):
    """Images are ranked by their best hit; for exact matching, by the word's score."""
    holders = defaultdict(set)
    for sample in samples:
        for label in sample.labels:
            for word in label.text.split() if not label.ignore else ():
                holders[core(word)].add(sample.file.location)
    rows = pyarrow.concat_tables(results.tables(path)).combine_chunks()
    words, sources, exact = words_of(rows), rows["source"].to_pylist(), defaultdict(list)
    for row in rows.sort_by([("score", "descending")]).to_pylist():
        exact[core(row["text"])].append(row["source"])

    def ranked(query):
        firsts, _, scores = Phrase(query).matches(words)
        return [sources[first] for first in firsts[np.argsort(-scores, kind="stable")]]

    queries = [word for word in holders if len(word) >= 4 and word.isalpha()]
    absent = random.Random(0).sample(
        [w for w in common_words(10_000) if len(w) >= 4 and w not in holders], 1000
    )
    return (
        len(queries),
        100 * np.mean([average_precision(exact[query], holders[query]) for query in queries]),
        100 * np.mean([average_precision(ranked(query), holders[query]) for query in queries]),
        100 * np.mean([not ranked(query) for query in absent]),
    )


def write_many(path, images, per_image):
    """Words by their frequency in English, and one in ten a number, so that most rare words are distinct."""
    rng, vocabulary = np.random.default_rng(0), np.array(common_words(50_000), object)
    schema, step = schema_of("word"), 20_000 // per_image
    with parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for first in range(0, images, step):
            count = step * per_image
            texts = vocabulary[(50_000 ** rng.random(count)).astype(int) - 1]
            texts[::10] = rng.integers(10**6, size=len(texts[::10])).astype(str)
            place = np.arange(count) % per_image
            columns = {
                "source": np.repeat([f"archive/photos/{first + n:07}.jpg" for n in range(step)], per_image),
                **{"page": np.ones(count, int), "line": place // 3 + 1, "word": place % 3 + 1},
                **{"text": texts, "raw": texts, "score": rng.beta(5, 1, count).round(4)},
                **dict.fromkeys(["start", "end"], pyarrow.nulls(count)),
            }
            for field in schema:
                columns.setdefault(field.name, rng.uniform(0, 2000, count).round(field.type != "int32"))
            writer.write_table(pyarrow.table(columns).select(schema.names).cast(schema))


def speed(path):
    print("| phrase | hits | s | CPU s | peak MB so far |\n|---|--:|--:|--:|--:|")
    # The first compiles the matcher.
    for phrase in ("zebra", "harbour", "the morning after the storm", "people"):
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        hits = subprocess.check_output([sys.executable, "-m", "textspot", "search", path, phrase]).count(
            b"\n"
        )
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        print(
            f"| {phrase} | {hits} | {time.monotonic() - started:.1f} | {cpu:.1f} | {after.ru_maxrss >> 10} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "speed"])
    parser.add_argument("scratch", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--images", type=int, default=1_000_000)
    parser.add_argument("--words", type=int, default=10, help="in each image")
    options = parser.parse_args()
    if options.what == "speed":
        if not (path := options.scratch / f"{options.images}x{options.words}.parquet").exists():
            write_many(path, options.images, options.words)
        return speed(path)
    print(
        "| set | queries | exact mAP | search mAP | % of absent words without a hit |\n|---|--:|--:|--:|--:|"
    )
    spotter, everything = textspot.Spotter(), []
    for number, location in enumerate(options.sets):
        samples, path = open_dataset(location).samples, options.scratch / f"results-{number}.parquet"
        export.save(
            (spotter.read(s.pixels()).to_record() | {"source": s.file.location} for s in samples), path
        )
        print("| {} | {} | {:.1f} | {:.1f} | {:.1f} |".format(location, *quality(path, samples)))
        everything += samples
    parts = [options.scratch / f"results-{number}.parquet" for number in range(len(options.sets))]
    parquet.write_table(parquet.read_table(parts), path := options.scratch / "together.parquet")
    print("| together | {} | {:.1f} | {:.1f} | {:.1f} |".format(*quality(path, everything)))


if __name__ == "__main__":
    main()
