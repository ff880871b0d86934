"""An input past a limit is refused from its header, and the others are read."""

import json
import struct
import sys
import zipfile
import zlib
from pathlib import Path

import pytest

from tests.flows import parts
from tests.flows.harness import Job, records
from tests.manual import sign
from textspot.flows import batch

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
from textspot.cli import main
sys.exit(main(sys.argv[1:]))
"""
CAUSES = {
    "in/large.png": "more than 256 megapixels",
    "in/long.png": "more than 200,000 pixels long",
    "in/sign.png": None,
    "in/zeros.png": "not an image",
    "zeros.zip/large.png": "more than the limit of 1 GiB",
    "zeros.zip/small.png": "not an image",
}


def png(width, height):
    """A header, and too few rows to decode."""
    chunks = (
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)),
        (b"IDAT", zlib.compress(bytes(999))),
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks
    )


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/long.png").write_bytes(png(20_000_000, 8))
    Path("in/large.png").write_bytes(png(17_000, 17_000))
    with Path("in/zeros.png").open("wb") as sparse:
        sparse.truncate(10**8)
    sign("MARKET")[0].save("in/sign.png")
    with zipfile.ZipFile("zeros.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("small.png", bytes(2**25))
        archive.writestr("large.png", bytes(1000))
        # Only the index says so, which spares the test from packing that much.
        archive.getinfo("large.png").file_size = 1_500_000_000


def check(found):
    assert [record["source"] for record in found] == list(CAUSES)
    for record, cause in zip(found, CAUSES.values(), strict=True):
        assert cause in record["error"] if cause else record["lines"]


def test_read_under_a_cap_of_2_gb():
    arguments = ["read", "in", "zeros.zip", "--format", "jsonl", "--threads", 1]
    with Job(sys.executable, "-c", CAPPED, *arguments, env={"OPENBLAS_NUM_THREADS": "1"}) as job:
        job.finish(1)
        check([json.loads(line) for line in job.stdout.splitlines()])


def test_batch(cluster):
    assert (
        batch(["in", "zeros.zip"], "out.jsonl", store="store", **parts.options(Path("log").absolute())).failed
        == 5
    )
    check(records("out.jsonl"))
