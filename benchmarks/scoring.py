"""Time `textspot score` on 1,000 images of 50 words each.

python -m benchmarks.scoring
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from textspot import geometry

IMAGES, WORDS = 1000, 50


def write_set(folder: Path) -> None:
    """Turned words that often touch, and results that are a little off."""
    rng = np.random.default_rng(0)
    for side in ("gt", "res"):
        (folder / side).mkdir()
    for image in range(IMAGES):
        word = geometry.upright_box(0, 0, 110, 30)
        quads = np.array(
            [word @ geometry.text_axes([np.cos(a), np.sin(a)]) for a in rng.normal(0, 0.3, WORDS)]
        )
        quads += rng.uniform(50, 950, (WORDS, 1, 2))
        for side, error in ("gt", 0), ("res", 3):
            corners = (quads + rng.normal(0, error, quads.shape)).astype(int).reshape(-1, 8)
            rows = (",".join(map(str, row)) + ",word\n" for row in corners.tolist())
            (folder / side / f"{side}_{image}.txt").write_text("".join(rows))


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        write_set(Path(name))
        for protocol in ("deteval", "iou", "end-to-end", "word-spotting", "read", "icdar2003", "td500"):
            command = [sys.executable, "-m", "textspot", "score", f"{name}/gt", f"{name}/res"]
            started, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run([*command, "--protocol", protocol], check=True, capture_output=True)
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            print(f"{protocol:14} {cpu:4.1f} s of CPU, {time.perf_counter() - started:4.1f} s in all")


if __name__ == "__main__":
    main()
