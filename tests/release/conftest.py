"""Release 0.1.0's files, from the repository's history."""

import io
import shutil
import subprocess
import tarfile

import pytest

from tests.conftest import lacking
from tests.flows.harness import ROOT
from textspot import models, plates, spotter

COMMIT = "b9b3582"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", COMMIT], cwd=ROOT, capture_output=True
    )
    if not archive or archive.returncode:
        lacking(f"git, and a clone that has commit {COMMIT}")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture
def release_model(release, monkeypatch):
    """The release's model stands in for the shipped one."""
    monkeypatch.setattr(models, "SHIPPED", release / "textspot/model")
    for module in (spotter, plates.spotter):
        monkeypatch.setattr(module, "_default_spotter", module._default_spotter.__wrapped__)
    return models.SHIPPED
