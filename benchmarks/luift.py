"""LUIFT against OpenCV's SIFT and ORB: repeatability, matching score and time.

    python -m benchmarks.luift $TEXTSPOT_DATA

Each method keeps its 1,000 strongest points. A point repeats if the other image has one within 2 pixels of
where it should be, and matches if the nearest descriptor is that of such a point. Both are shares of the
smaller number of points in the part that the two images have in common. Finding no point scores 0.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from textspot.datasets import degrade
from textspot.phase import luift
from textspot.threads import limit_threads

POINTS, TOLERANCE = 1000, 2.0
# The thesis's Table 2. Each degraded copy is also turned and scaled, as there; these are the steps.
SWEEPS = {
    "uneven light": (degrade.uneven_light, range(10, 51, 10)),
    "noise": (degrade.noise, range(0, 41, 5)),
    "brightness": (degrade.brightness, range(-90, 91, 30)),
    "contrast": (degrade.contrast, np.arange(0.5, 2.01, 0.3)),
}
ROTATIONS, SCALES = range(-30, 31, 5), np.arange(0.8, 1.31, 0.1)

Prediction = tuple[np.ndarray, np.ndarray]
Pair = tuple[np.ndarray, np.ndarray, np.ndarray]


def with_opencv(method: cv2.Feature2D) -> Callable[[np.ndarray], Prediction]:
    def find(grey: np.ndarray) -> Prediction:
        points, descriptors = method.detectAndCompute(grey, None)
        return np.array([point.pt for point in points]).reshape(-1, 2), descriptors

    return find


METHODS = {
    "LUIFT": lambda grey: luift(grey, count=POINTS)[::2],
    "SIFT": with_opencv(cv2.SIFT.create(POINTS)),
    "ORB": with_opencv(cv2.ORB.create(POINTS)),
}


def compare(first: Prediction, second: Prediction, pair: Pair) -> tuple[float, float]:
    """Repeatability and matching score."""
    if not len(first[0]) or not len(second[0]):
        return 0.0, 0.0
    original, changed, homography = pair
    moved = cv2.perspectiveTransform(first[0][None].astype(float), homography)[0]
    back = cv2.perspectiveTransform(second[0][None].astype(float), np.linalg.inv(homography))[0]
    mine, theirs = inside(moved, changed), inside(back, original)
    if not mine.any() or not theirs.any():
        return 0.0, 0.0
    moved, targets = moved[mine], second[0][theirs]
    # Counted from both sides, so that several points on one spot repeat only once.
    repeated = min(
        (KDTree(a).query(b)[0] <= TOLERANCE).sum() for a, b in ((targets, moved), (moved, targets))
    )
    norm = cv2.NORM_HAMMING if first[1].dtype == np.uint8 else cv2.NORM_L2
    nearest = np.array(
        [match.trainIdx for match in cv2.BFMatcher(norm).match(first[1][mine], second[1][theirs])]
    )
    matched = len(set(nearest[np.linalg.norm(targets[nearest] - moved, axis=1) <= TOLERANCE]))
    fewest = min(len(moved), len(targets))
    return repeated / fewest, matched / fewest


def inside(points: np.ndarray, image: np.ndarray) -> np.ndarray:
    return ((points >= 8) & (points < np.subtract(image.shape[::-1], 8))).all(1)


def leuven(folder: Path) -> Iterator[Pair]:
    images = [cv2.imread(folder / f"img{number}.png", cv2.IMREAD_GRAYSCALE) for number in range(1, 7)]
    for number in range(2, 7):
        storage = cv2.FileStorage(str(folder / f"H1to{number}p.xml"), cv2.FILE_STORAGE_READ)
        yield images[0], images[number - 1], storage.getFirstTopLevelNode().mat()


def warped(photo: np.ndarray, changed: np.ndarray, angle: float, scale: float) -> Pair:
    size = photo.shape[1::-1]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), float(angle), float(scale))
    changed = cv2.warpAffine(changed, turn, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    original, changed = (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (photo, changed))
    return original, changed, np.vstack([turn, [0, 0, 1]])


def experiments(photos: list[np.ndarray]) -> Iterator[tuple[str, list[Pair]]]:
    rng = np.random.default_rng(0)
    for name, (change, levels) in SWEEPS.items():
        copies = [
            (photo, change(photo, (), level, seed)[0])
            for seed, photo in enumerate(photos)
            for level in levels
        ]
        yield name, [warped(*copy, rng.choice(ROTATIONS), rng.choice(SCALES)) for copy in copies]
    yield "rotation alone", [warped(photo, photo, angle, 1) for photo in photos for angle in ROTATIONS]
    yield "scale alone", [warped(photo, photo, 0, scale) for photo in photos for scale in SCALES]


def report(name: str, pairs: list[Pair]) -> None:
    cells = []
    for find in METHODS.values():
        originals = {pair[0].tobytes(): pair[0] for pair in pairs}
        found = {key: find(image) for key, image in originals.items()}
        repeatability, matching = np.mean(
            [compare(found[pair[0].tobytes()], find(pair[1]), pair) for pair in pairs], 0
        )
        cells.append(f"{100 * repeatability:.0f} / {100 * matching:.0f}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def milliseconds(function: Callable[[np.ndarray], object], grey: np.ndarray) -> float:
    times = []
    for _ in range(7):
        start = time.process_time()
        function(grey)
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    limit_threads(1)
    print(f"| repeatability / matching score, % | {' | '.join(METHODS)} |\n|---|---|---|---|")
    pairs = list(leuven(data / "leuven"))
    report("leuven, all five pairs", pairs)
    report("leuven, darkest", pairs[-1:])
    photos = [cv2.imread(path, cv2.IMREAD_COLOR_RGB) for path in sorted((data / "no-text").glob("*.jpg"))[:3]]
    for name, swept in experiments(photos):
        report(name, swept)
    grey = pairs[0][0]
    times = " | ".join(f"{milliseconds(find, grey):.0f}" for find in METHODS.values())
    print(f"| ms for {grey.shape[1]}×{grey.shape[0]} | {times} |")


if __name__ == "__main__":
    main()
