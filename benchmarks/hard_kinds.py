"""How many freshly drawn tables, signed amounts, serial numbers, displays and the like are read exactly.

    python -m benchmarks.hard_kinds [KIND...] [--model DIR] [--fonts DIR] [--seed N] [--show]

It needs Debian's fonts-dejavu-core, fonts-liberation, fonts-crosextra-carlito and fonts-dseg.
"""

import argparse
import random
import re
from pathlib import Path

import textspot
from benchmarks.drawings import KINDS
from textspot.threads import limit_threads

_TEXT = r"(DejaVu(Sans|Serif)|Liberation(Sans|Serif)|Carlito)(-Regular|-Bold)?"
FONTS = {
    "serial": r"(DejaVuSansMono|LiberationMono)(-Regular|-Bold)?",
    "seven-segment": r"DSEG7(Classic|Modern)-(Regular|Bold)",
}


def fonts_for(kind, folder):
    paths = sorted(Path(folder).rglob("*.ttf"))
    return [path for path in paths if re.fullmatch(FONTS.get(kind, _TEXT), path.stem)]


def measure(spotter, kind, fonts, count, seed, show):
    """The share read exactly, and how many amounts lost or gained a sign or a point with a score over 0.7."""
    rng, right, misleading = random.Random(seed), 0, 0
    for _ in range(count):
        image, text = KINDS[kind](rng, rng.choice(fonts))
        scene = spotter.read(image)
        if scene.text.split() == text.split():
            right += 1
            continue
        marks = [re.findall(r"[-–—.]", each) for each in (scene.text, text)]
        is_sure = any(word.score > 0.7 for word in scene.words if re.search(r"\d", word.text))
        misleading += kind in ("minus", "qty-column", "seven-segment") and marks[0] != marks[1] and is_sure
        if show:
            print(f"{' '.join(text.split())!r} read as {' '.join(scene.text.split())!r}")
    return 100 * right / count, misleading


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--model")
    parser.add_argument("--fonts", default="/usr/share/fonts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="pictures of each kind")
    parser.add_argument("--show", action="store_true", help="print each mistake")
    options = parser.parse_args()
    limit_threads(1)
    spotter = textspot.Spotter(model=options.model)
    print("| kind | % exactly right | sure, with a wrong sign or point |\n|---|--:|--:|")
    for kind in options.kinds:
        fonts = fonts_for(kind, options.fonts)
        right, misleading = measure(spotter, kind, fonts, options.count, options.seed, options.show)
        print(f"| {kind} | {right:.1f} | {misleading} |", flush=True)


if __name__ == "__main__":
    main()
