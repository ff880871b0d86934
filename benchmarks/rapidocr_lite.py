"""RapidOCRLite in its fastest set-up, on one thread. It imports as `rapidocr`, so it has its own environment.

$RAPIDOCR_LITE/bin/python benchmarks/rapidocr_lite.py TINY_MODELS_FOLDER [--words] PHOTO...

It prints a line of JSON for each photo: each line's or word's text, score and corners.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

os.environ["PPOCR_BENCH_THREADS"] = "1"

import yaml
from rapidocr import RapidOCR


def engine(models, keys):
    """`keys` is a file for the alphabet, which is opened only at the first photo."""
    settings = yaml.safe_load((models / "rec/inference.yml").read_text("utf-8"))
    print(*settings["PostProcess"]["character_dict"], sep="\n", file=keys, flush=True)
    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.use_cls": False,
            "Det.model_path": str(models / "det/det.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": 960,
            "Rec.model_path": str(models / "rec/rec.onnx"),
            "Rec.rec_keys_path": keys.name,
            "Rec.fast_mode": True,
        }
    )


def main(keys, models, *paths):
    read, by_word = engine(Path(models), keys), paths[0] == "--words"
    for path in paths[by_word:]:
        result = read(path, return_word_box=by_word)
        if not result.txts:
            found = []
        elif by_word:
            found = [word for line in result.word_results for word in line if word[2] is not None]
        else:
            found = zip(result.txts, result.scores, result.boxes.tolist(), strict=True)
        print(json.dumps(list(found), default=float))


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        main(file, *sys.argv[1:])
