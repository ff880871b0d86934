"""Root may write anywhere, so a file stands in the way of each folder that cannot be written."""

import os
import subprocess
import sys

import pytest

from tests.flows.harness import ROOT

KERNEL = """
from textspot.jit import njit

@njit(nogil=True)
def double(number):
    return 2 * number

print(double(21))
"""


@pytest.mark.parametrize(
    ("blocked", "cached_in"),
    [
        ([], ["install"]),
        (["install/__pycache__"], ["home/.cache/textspot"]),
        (["install/__pycache__", "home"], []),
    ],
)
def test_compiled_code_is_cached_where_it_can_be_and_runs_in_any_case(tmp_path, blocked, cached_in):
    (tmp_path / "install").mkdir()
    (tmp_path / "install/kernel.py").write_text(KERNEL)
    for name in blocked:
        (tmp_path / name).touch()
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(ROOT), "PATH": os.environ["PATH"]}
    done = subprocess.run(
        [sys.executable, tmp_path / "install/kernel.py"], env=environment, capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"42\n", b"")
    caches = list(tmp_path.rglob("*.nbi"))
    assert len(caches) == len(cached_in)
    assert all(
        cache.is_relative_to(tmp_path / folder) for cache, folder in zip(caches, cached_in, strict=True)
    )


def test_no_module_asks_numba_itself_for_a_cache():
    assert [path.name for path in ROOT.glob("textspot/**/*.py") if "cache=True" in path.read_text()] == [
        "jit.py"
    ]
