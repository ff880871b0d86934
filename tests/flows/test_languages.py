"""Pretrained models in the flows."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests import manual
from tests.flows.harness import records
from tests.pretrained.pictures import sign
from textspot import Scene, UsageError
from textspot.cli import main
from textspot.flows import batch, evaluate, train

pytestmark = pytest.mark.usefixtures("cluster")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_model_that_only_the_driver_has_reaches_the_workers_and_the_keys(monkeypatch, capfd):
    texts = ["欢迎光临本店", "北京大学"]
    Path("photos").mkdir()
    for number, text in enumerate(texts):
        Image.fromarray(sign(text)).save(f"photos/{number}.png")
    for _ in ("computed", "reused"):
        assert main(["batch", "photos", "--out", "out.jsonl", "--store", "store"]) == 0
        assert capfd.readouterr().err.count("--lang") == 1

    # The workers have the Chinese models, so these go under a name that they lack.
    copies = Path(os.environ["TEXTSPOT_MODELS"])
    monkeypatch.setenv("TEXTSPOT_MODELS", str(Path("models").absolute()))
    for size, computed in (("tiny", 2), ("tiny", 0), ("small", 2)):
        source = copies / f"PP-OCRv6_{size}_rec_onnx"
        shutil.copytree(source, "models/korean_PP-OCRv5_mobile_rec_onnx", dirs_exist_ok=True)
        outcome = batch("photos", "out.jsonl", lang="ko", store="store")
        assert outcome.computed == computed and "--lang" not in str(outcome.notes)
        assert [Scene.from_record(record).text for record in records("out.jsonl")] == texts


def test_evaluate_takes_the_parts_and_the_option():
    manual.make_inputs()
    parts = {"detector": "ppocr-tiny", "reader": "ppocr-tiny", "lang": ["zh"]}
    assert evaluate("icdar2013/test", protocol="read", store="store", **parts).scores["read"]["hmean"] == 1


def test_what_cannot_work_is_refused():
    manual.make_inputs()
    with pytest.raises(UsageError, match="'cascade' runs a pretrained model"):
        train([], out="model", reader="cascade", store="store")
    with pytest.raises(UsageError, match="--lang does not go with --plates"):
        batch("cars", "out.jsonl", plates=True, lang="zh", store="store")
