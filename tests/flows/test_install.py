"""Installed outside the checkout, textspot has all its parts. The dependencies are this environment's."""

import shutil
import subprocess
import sys

import pytest

from tests.flows.conftest import WORDS
from tests.flows.harness import ROOT, run, texts

PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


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


@pytest.mark.parametrize("package", [wheel_of, pytest.param(git_url_of, marks=pytest.mark.needs("git"))])
def test_read_and_batch_work_when_installed(package, sources, signs, tmp_path, reporting_to):
    site = tmp_path / "site"
    subprocess.run(
        [*PIP, "install", *OFFLINE, "--no-compile", "--target", site, package(sources)], check=True
    )
    shutil.rmtree(sources)
    assert {path.name.partition("-")[0] for path in site.iterdir()} == {"bin", "textspot"}
    assert (site / "textspot/flows/plans/bof.py").exists()

    options = {"env": {"PYTHONPATH": str(site), **reporting_to}, "cwd": tmp_path}
    run(
        sys.executable,
        "-c",
        f"import textspot; assert textspot.__file__.startswith({str(site)!r})",
        **options,
    )
    run(site / "bin/textspot", "read", signs, "--out", "read.jsonl", **options)
    run(site / "bin/textspot", "batch", signs, "--out", "batch.jsonl", "--store", "store", **options)
    assert texts(tmp_path / "read.jsonl") == texts(tmp_path / "batch.jsonl") == WORDS
