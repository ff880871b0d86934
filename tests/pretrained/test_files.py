"""Finding, downloading and checking the pretrained models."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.pretrained.pictures import sign
from tests.pretrained.stand_in_hub import Hub
from textspot import cli
from textspot.models import Model

DETECTOR, READER = "PP-OCRv6_tiny_det_onnx", "PP-OCRv6_tiny_rec_onnx"
READ = ["read", "shop.png", "--reader", "ppocr-tiny"]


@pytest.fixture
def copies():
    return Path(os.environ["TEXTSPOT_MODELS"])


@pytest.fixture(autouse=True)
def new_user(copies, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(sign("MARKET")).save("shop.png")
    for name, folder in {"TEXTSPOT_MODELS": "models", "TEXTSPOT_CACHE": "cache", "HOME": "home"}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))


@pytest.fixture
def hub(copies, monkeypatch):
    with Hub(copies) as server:
        monkeypatch.delenv("HF_HUB_OFFLINE")
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", "hf_not_a_real_one")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield server
        server.shutdown()


def start(*arguments):
    """In a new process, since the hub's client reads its settings as it is imported."""
    command = [sys.executable, "-m", "textspot", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def run(*arguments):
    with start(*arguments) as process:
        return *process.communicate(), process.returncode


def folders(capsys):
    assert cli.main(["models", "--json"]) == 0
    return {name: row["folder"] for name, row in json.loads(capsys.readouterr().out).items() if row["folder"]}


def test_a_model_is_downloaded_once_and_only_when_asked_for(hub, tmp_path, capsys):
    assert run("read", "shop.png") == ("MARKET\n", "", 0) and not hub.requests
    out, err, code = run(*READ)
    assert (out, code) == ("MARKET\n", 0) and f"downloading PaddlePaddle/{READER}" in err
    assert hub.downloads() == ["inference.yml", "inference.onnx"]
    assert not any("Authorization" in headers for *_, headers in hub.requests) and not Path("home").exists()
    hub.requests.clear()
    assert run(*READ) == ("MARKET\n", "", 0) and not hub.requests
    assert folders(capsys) == {READER: str(tmp_path / "cache/models" / READER)}


def test_a_killed_download_leaves_nothing_that_loads(hub, capsys):
    hub.stalls = True
    with start("models", READER) as process:
        assert hub.halfway.wait(120)
        process.kill()
    assert folders(capsys) == {} and not list(Path("cache").rglob("inference.onnx"))
    hub.stalls = False
    assert run("models", "ppocr-tiny")[2] == 0
    assert folders(capsys).keys() == {DETECTOR, READER}


@pytest.mark.parametrize("is_offline", [False, True])
def test_a_failed_download_says_which_files_to_put_where(hub, tmp_path, monkeypatch, is_offline):
    monkeypatch.setenv("HF_HUB_OFFLINE", str(int(is_offline)))
    _, err, code = run("read", "shop.png", "--lang", "ko")
    _, error = err.splitlines()
    assert code == 2 and "put inference.onnx and inference.yml from" in error
    assert error.endswith(f"{tmp_path}/models/korean_PP-OCRv5_mobile_rec_onnx/")


def test_the_list_names_each_model_with_its_options(capsys):
    assert cli.main(["models"]) == 0
    rows = {row.split()[0]: " ".join(row.split()[1:]) for row in capsys.readouterr().out.splitlines()}
    assert len(rows) == 12 and rows["th_PP-OCRv5_mobile_rec_onnx"] == "--lang th not fetched"
    assert cli.main(["models", "klingon"]) == 2


def _scrambled(content):
    middle = len(content) // 2
    return content[:middle] + np.random.default_rng(0).bytes(20_000) + content[middle + 20_000 :]


DAMAGE = {
    "missing": ("inference.onnx", None),
    "empty": ("inference.onnx", lambda *_: b""),
    "cut short": ("inference.onnx", lambda own, _: own[: len(own) // 2]),
    "scrambled": ("inference.onnx", lambda own, _: _scrambled(own)),
    "a web page": ("inference.onnx", lambda *_: b"<html>Sign in</html>"),
    "one of ours": ("inference.onnx", lambda *_: Model.load().weights("net_reader")["graph"].tobytes()),
    "the other task's": ("inference.onnx", lambda _, other: other),
    "no settings": ("inference.yml", None),
    "empty settings": ("inference.yml", lambda *_: b""),
    "binary settings": ("inference.yml", lambda *_: bytes(range(256))),
    "code as settings": ("inference.yml", lambda *_: b"!!python/object/apply:os.mkdir [ran]"),
    "the other task's settings": ("inference.yml", lambda _, other: other),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize(
    ("option", "name", "other"), [("--detector", DETECTOR, READER), ("--reader", READER, DETECTOR)]
)
def test_a_damaged_or_foreign_file_gets_one_line(copies, tmp_path, capfd, damage, option, name, other):
    file, change = DAMAGE[damage]
    path = shutil.copytree(copies / name, tmp_path / "models" / name) / file
    if change:
        path.write_bytes(change(path.read_bytes(), (copies / other / file).read_bytes()))
    else:
        path.unlink()
    assert cli.main(["read", "shop.png", option, "ppocr-tiny"]) == 2
    out, err = capfd.readouterr()
    assert (
        not out
        and err.startswith(f"textspot: {path}: ")
        and err.count("\n") == 1
        and not Path("ran").exists()
    )


def test_another_models_alphabet_is_refused(copies, tmp_path, capsys):
    folder = shutil.copytree(copies / READER, tmp_path / "models" / READER)
    shutil.copy(copies / "PP-OCRv6_small_rec_onnx/inference.yml", folder)
    assert cli.main(READ) == 2 and "18708 characters of inference.yml" in capsys.readouterr().err
