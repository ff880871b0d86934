"""What we wrote by hand for speed, beside scikit-image's, on the phase maps of real photos.

python -m benchmarks.scikit_image $TEXTSPOT_DATA
"""

import sys
import time
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from skimage import filters, measure, morphology

from benchmarks import processes
from textspot.datasets import open_dataset
from textspot.detect.phase import FLAT, PhaseDetector
from textspot.detect.regions import features
from textspot.detect.regions.candidates import build_pyramid, working_image
from textspot.detect.regions.components import patches
from textspot.threads import limit_threads

PHOTOS = 3


def region_masks(pyramid, layers):
    for layer in layers:
        for index in range(len(layer.area)):
            y, x = np.divmod(layer.region(index), pyramid[layer.level].shape[1])
            mask = np.zeros((np.ptp(y) + 1, np.ptp(x) + 1), np.uint8)
            mask[y - y.min(), x - x.min()] = 1
            yield mask


def shape_features(masks):
    """Five of our 46."""
    for mask in masks:
        (region,) = measure.regionprops(mask)
        yield region.eccentricity, region.solidity, region.euler_number, region.area_filled, region.moments_hu


def jobs(image):
    proposer, pyramid = PhaseDetector.proposer, build_pyramid(working_image(image))
    maps = proposer.maps(pyramid)
    layers, phase = list(proposer.layers(pyramid, maps)), maps["phase_0"]
    masks, sides = (
        list(region_masks(pyramid, layers)),
        np.digitize(phase, (FLAT - 40, FLAT + 40)).astype(np.uint8),
    )
    steps = phase // proposer.step
    return {
        "MSER of one map, against `max_tree` both ways": (
            lambda: list(proposer.segment(0, phase, maps["contrast_0"])),
            lambda: (morphology.max_tree(steps), morphology.max_tree(255 - steps)),
        ),
        "all features, against five of `regionprops`": (
            lambda: features.measure(pyramid, layers, proposer.feature_set),
            lambda: list(shape_features(masks)),
        ),
        "all features, against `skeletonize`": (
            lambda: features.measure(pyramid, layers, proposer.feature_set),
            lambda: [morphology.skeletonize(mask) for mask in masks],
        ),
        "patches with their pixels, against `label` and a sort": (
            lambda: patches(sides, 12, 5000),
            lambda: np.argsort(measure.label(sides, connectivity=1), axis=None, kind="stable"),
        ),
        "OpenCV's Otsu on 100 letters, against `threshold_otsu`": (
            lambda: [cv2.threshold(phase[:32, :32], 0, 1, cv2.THRESH_OTSU) for _ in range(100)],
            lambda: [filters.threshold_otsu(phase[:32, :32]) for _ in range(100)],
        ),
    }


def main(data):
    limit_threads(1)
    samples = open_dataset(data / "icdar2013/train", only=[data / "held-out/validation.txt"]).samples
    seconds = Counter()
    # The first photo only warms up.
    for number, sample in enumerate(samples[: PHOTOS + 1]):
        for name, runs in jobs(sample.pixels()).items():
            for side, run in enumerate(runs):
                started = time.process_time()
                run()
                seconds[name, side] += (time.process_time() - started) * (number > 0)
    processes.head("ms a photo", "ours", "scikit-image")
    for name in dict.fromkeys(name for name, _ in seconds):
        processes.row(name, *(f"{1000 * seconds[name, side] / PHOTOS:.1f}" for side in (0, 1)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
