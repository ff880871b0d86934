"""Installed outside the checkout, textspot has all its parts. The dependencies are this environment's."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.flows.conftest import WORDS
from tests.flows.harness import ROOT, Job, run, texts
from textspot.cli import COMMANDS

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
WITHOUT_EXTRAS = """
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in ("av", "torch", "onnx") else find(name, *rest)
"""


@pytest.fixture
def sources(tmp_path):
    copy = tmp_path / "sources"
    for name in ("textspot", "flows", "tasks", "storage"):
        shutil.copytree(ROOT / name, copy / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    return copy


def wheel_of(sources):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", sources.parent, sources], check=True)
    return next(sources.parent.glob("*.whl"))


def git_url_of(sources):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        subprocess.run(["git", *command], cwd=sources, check=True, capture_output=True)
    return f"git+{sources.as_uri()}"


def installed(package, site):
    subprocess.run([*PIP, "install", *OFFLINE, "--no-compile", "--target", site, package], check=True)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "textspot"}
    return {path.relative_to(site): path.read_bytes() for path in site.glob("textspot/**/*.*")}


@pytest.mark.needs("git")
def test_a_git_url_installs_the_same_files_as_a_wheel(sources, tmp_path):
    from_git = installed(git_url_of(sources), tmp_path / "from-git")
    assert from_git == installed(wheel_of(sources), tmp_path / "from-wheel")
    assert len(from_git) > 200


def test_every_command_works_when_installed_or_names_its_extra(sources, signs, tmp_path, reporting_to):
    site = tmp_path / "site"
    installed(wheel_of(sources), site)
    shutil.rmtree(sources)
    (site / "sitecustomize.py").write_text(WITHOUT_EXTRAS)
    shutil.copytree(signs, tmp_path / "signs")
    for word in WORDS:
        (tmp_path / f"signs/gt_{word}.txt").write_text(f"42, 48, 252, 88, {word}\n")
    options = {"env": {"PYTHONPATH": str(site), "TEXTSPOT_STORE": "store", **reporting_to}, "cwd": tmp_path}
    is_this_copy = f"import textspot; assert textspot.__file__.startswith({str(site)!r})"
    run(sys.executable, "-c", is_this_copy, **options)
    tried = {"serve"}

    def says(command, code=0):
        tried.add(command.split()[0])
        with Job(site / "bin/textspot", *command.split(), **options) as job:
            job.finish(code)
            return job.stdout + job.stderr

    says("read signs --out read.jsonl")
    says("batch signs --out batch.jsonl")
    assert texts(tmp_path / "read.jsonl") == texts(tmp_path / "batch.jsonl") == WORDS
    assert "GARDEN" in says("plates signs/GARDEN.png --cropped")
    assert json.loads(says("score signs read.jsonl --protocol end-to-end --json"))["hmean"] == 1
    assert "100.0" in says("evaluate signs --report report")
    assert "<html" in (tmp_path / "report/index.html").read_text(encoding="utf-8")
    assert "GARDEN" in says("search read.jsonl garden --report hits")
    assert "PP-OCRv6_small_rec_onnx" in says("models")
    assert "overlays are in" in says("demo")
    assert "results" in says("status")
    assert "would" in says("prune --dry-run").lower()
    assert "3 words model-labelled" in says("label signs --out labelled")
    assert "The model is in" in says("train --detector none --reader bof --scenes 8 --quick --out model")
    assert "extra `train`" in says("train --reader net --out model", code=2)
    assert "extra `video`" in says("video talk.mp4", code=2)
    serving = ["serve", "batch", "signs", "--out", "served.jsonl", "--workers", 1, "--interval", 3]
    with Job(site / "bin/textspot", *serving, **options | {"env": {"PYTHONPATH": str(site)}}) as job:
        job.until((tmp_path / "served.jsonl").exists)
    assert texts(tmp_path / "served.jsonl") == WORDS
    assert tried == set(COMMANDS)
