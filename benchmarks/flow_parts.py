"""The command line that the benchmarks of flows share."""

import argparse
from pathlib import Path


def run_parts(description, *functions):
    """Run those that the command line names, or else all, each with a work folder and a divisor."""
    parts = {part.__name__.replace("_", "-"): part for part in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("work", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--shrink", type=int, default=1, help="divide every count by this")
    options = parser.parse_args()
    for name in options.parts or parts:
        parts[name](options.work.resolve(), options.shrink)
