import json
from itertools import pairwise

import pytest

from tests.flows.harness import TEXTSPOT, Job, records, wait_until
from textspot.cli import main
from textspot.storage.journal import Journal
from textspot.storage.store import Store


def test_a_schedule_fires_twice_and_the_second_run_reuses_the_first(signs, tmp_path):
    (tmp_path / "s").symlink_to(signs)
    # More than Prefect takes as a run's parameters.
    named = [f"s/{'./' * 250}{sign.name}" for sign in signs.iterdir()] * 400
    command = ["serve", "batch", *named, "--out", "out.jsonl", "--store", "store", "--workers", 1, "--json"]
    with Job(*TEXTSPOT, *command, "--interval", "3s", cwd=tmp_path) as job:
        job.until(lambda: job.stdout.count("\n") >= 2)
        job.interrupt()
        job.process.wait(30)
        wait_until(lambda: not job.family(), 30)
        first, second, *_ = map(json.loads, job.stdout.splitlines())
        assert "Traceback" not in job.stderr
    assert (first["computed"], second["computed"], second["reused"]) == (1200, 0, 1200)
    assert len(records(tmp_path / "out.jsonl")) == 1200
    # Each run takes longer than the interval.
    notes = Journal(Store(tmp_path / "store")).runs()
    assert all(before.seen < after.started for before, after in pairwise(notes))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("read x --interval 5", "serve runs batch, label, train, evaluate"),
        ("batch x --interval 5", "--out"),
        ("batch x --out o --other --interval 5", "--other"),
        ("batch x --out o", "either --cron or --interval"),
        ("batch x --out o --interval soon", "is not a time"),
        ("train --out o --cron daily", "not a cron expression"),
    ],
)
def test_wrong_usage_is_refused_before_anything_is_scheduled(arguments, message, capfd):
    assert main(["serve", *arguments.split()]) == 2
    assert message in capfd.readouterr().err
