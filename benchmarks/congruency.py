"""Time phase congruency beside phasepack's `phasecongmono`, both with three scales.

pip install -e ".[bench]"
python -m benchmarks.congruency PHOTO
"""

import argparse
import time
from collections.abc import Callable

import cv2
import numpy as np
from phasepack import phasecongmono

from textspot import pixels
from textspot.phase import monogenic, phase_congruency
from textspot.threads import limit_threads

METHODS: dict[str, Callable[[np.ndarray], object]] = {
    "local phase": lambda grey: monogenic(grey).phase,
    "phase_congruency": phase_congruency,
    "phasepack": lambda grey: phasecongmono(grey, nscale=3),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo")
    photo = cv2.cvtColor(pixels.load(parser.parse_args().photo), cv2.COLOR_RGB2GRAY)
    limit_threads(1)
    print(f"| ms | {' | '.join(METHODS)} |\n|---|---|---|---|")
    for size in ((320, 240), (1024, 768), (2048, 1536)):
        grey = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
        times = np.empty((5, len(METHODS)))
        for row in times:
            for column, method in enumerate(METHODS.values()):
                start = time.process_time()
                method(grey)
                row[column] = 1000 * (time.process_time() - start)
        print(f"| {size[0]}×{size[1]} | {' | '.join(f'{ms:.1f}' for ms in np.median(times, 0))} |")


if __name__ == "__main__":
    main()
