"""What every test can ask for: the public data, a cluster, and a way to name what else it needs."""

import importlib.util
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from benchmarks import ppocr_copies

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def lacking(what):
    if os.environ.get("TEXTSPOT_NO_SKIP"):
        pytest.fail(f"needs {what}, and TEXTSPOT_NO_SKIP allows no skip")
    pytest.skip(f"needs {what}")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for name in marker.args:
            if not shutil.which(name) and not importlib.util.find_spec(name):
                lacking(name)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("TEXTSPOT_DATA"):
        lacking("TEXTSPOT_DATA, the folder of public data sets")
    return Path(os.environ["TEXTSPOT_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """No test touches the user's store, Prefect server or buckets, nor the model hub."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name
            for name in os.environ
            if name.startswith(("AWS_", "GOOGLE_", "AZURE_", "PREFECT_", "TEXTSPOT_STORE"))
        ]:
            patch.delenv(name)
        patch.setenv("TEXTSPOT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PREFECT_HOME", str(tmp_path_factory.mktemp("prefect")))
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, os.devnull)
        for name in ("GCE_METADATA_HOST", "GCE_METADATA_ROOT", "GCE_METADATA_IP"):
            patch.setenv(name, "127.0.0.1:1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("HF_HUB_OFFLINE", "1")
        patch.setenv("TEXTSPOT_MODELS", str(ppocr_copies.lay_out(tmp_path_factory.mktemp("models"))))
        yield


@pytest.fixture(scope="session")
def cluster(own_cache):
    """One Prefect server and two workers, which every flow called in this process then shares."""
    from textspot.flows.runtime.services import services

    with services(workers=2) as started:
        yield started
