"""RapidOCR with its own defaults on one thread, importing nothing of textspot's.

python -m benchmarks.rapidocr_alone PHOTO...
"""

import sys
from functools import cache

import cv2
from rapidocr import RapidOCR


@cache
def engine():
    cv2.setNumThreads(1)
    threads = {f"EngineConfig.onnxruntime.{kind}_op_num_threads": 1 for kind in ("intra", "inter")}
    return RapidOCR(params={"Global.log_level": "error", **threads})


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(*engine()(path).txts or (), sep="\n")
