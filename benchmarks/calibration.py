"""How often the words above a score are right.

python -m benchmarks.calibration DATASET
"""

import sys

import textspot
from textspot import metrics, pixels
from textspot.datasets import open_dataset
from textspot.threads import limit_threads

limit_threads(1)
found = [
    (sample.labels, textspot.read(pixels.load(sample.file.read())).words)
    for sample in open_dataset(sys.argv[1]).samples
]
print("| score above | words | % right, `end-to-end` |\n|---|---|---|")
for least in (0.9, 0.7, 0.5, 0):
    kept = [(labels, [word for word in words if word.score > least]) for labels, words in found]
    right = metrics.score("end-to-end", kept).precision
    print(f"| {least} | {sum(len(words) for _, words in kept)} | {100 * right:.1f} |")
