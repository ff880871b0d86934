"""Every figure in the manual that is not from `textspot evaluate`. It needs Linux and two idle cores.

    pip install -e ".[bench,train,video]"
    TEXTSPOT_DATA=... python -m benchmarks [SECTION...] [--option=value for the sections]

With no section it runs them all, which takes about an hour.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# Each is a module of this folder, and its arguments.
SECTIONS = {
    "interfaces": "interfaces {data}",
    "fastest-peer": "fastest_peer {data}/icdar2013/test",
    "cold": "cold {data}",
    "large": "large_inputs --many",
    "congruency": "congruency {data}/icdar2013/test/img_1.jpg",
    "luift": "luift {data}",
    "stroke-width": "stroke_width {data}",
    "detectors": "detectors {data}",
    "plates": "plates --test",
    "video": "video {scratch}",
    "scoring": "scoring",
    "flows": "flow_scaling {scratch}",
    "limits": "flow_limits {scratch}",
    "libraries": "flow_libraries {scratch}",
    "kills": "flow_kills {scratch}",
    "accuracy": "accuracy {data} --store {scratch}",
    "image-kinds": "image_kinds {data}/icdar2013/test",
    "small-text": "small_text {data}",
    "hard-kinds": "hard_kinds",
    "reading-order": "reading_order",
    "search": "search quality {scratch} {data}/icdar2013/test",
    "search-speed": "search speed {scratch}",
    "clean-text": "clean_text",
    "scripts": "scripts",
    "correction": "correction",
    "fine-tuning": "fine_tuning {scratch}",
    "fit-scaling": "fit_scaling {scratch}",
    "candidates": "candidates {data}/icdar2003",
    "segmentation": "segmentation",
    "scikit-image": "scikit_image {data}",
    "colour-voting": "colour_voting {data}",
    "phase-extras": "phase_extras {data}",
}


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    arguments, options = parser.parse_known_args()
    if unknown := set(arguments.sections) - SECTIONS.keys():
        parser.error(f"there is no section {min(unknown)}; choose from {', '.join(SECTIONS)}")
    if not os.environ.get("TEXTSPOT_DATA"):
        parser.error("set TEXTSPOT_DATA to the folder of public data sets")
    data, failed = Path(os.environ["TEXTSPOT_DATA"]).resolve(), []
    for name in arguments.sections or SECTIONS:
        print(f"\n## {name}\n", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            module, *own = (word.format(data=data, scratch=scratch) for word in SECTIONS[name].split())
            if subprocess.call([sys.executable, "-m", f"benchmarks.{module}", *own, *options]):
                failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
