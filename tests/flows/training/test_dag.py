from pathlib import Path

import pytest

from tests.flows.harness import in_a_flow, wait_until
from tests.flows.parts import logged
from tests.flows.training import toy_steps
from textspot import InputError
from textspot.datasets import Sample
from textspot.flows.training.dag import run_steps
from textspot.io import files
from textspot.tasks.step import Step


@pytest.fixture
def compute(cluster, tmp_path):
    """Gives a step's arrays, and how many steps of each stage ran."""

    def compute(goal):
        (arrays, _), outcome = in_a_flow(lambda run: run_steps(run, [goal]), store=tmp_path / "store")
        return arrays[0], {stage: each.computed for stage, each in outcome.stages.items() if each.computed}

    return compute


def plan(power):
    parts = [Step("numbers", toy_steps.numbers, {"start": start}) for start in (0, 3, 3)]
    return Step("total", toy_steps.total, {"parts": parts, "power": power})


def test_a_new_setting_reuses_the_steps_before_it(compute, prefect_api):
    assert compute(plan(1)) == ({"total": 27}, {"numbers": 2, "total": 1})
    # Other tests leave runs scheduled for the future on this server.
    started = {"start_time": {"is_null_": False}}
    (run,) = prefect_api("/flow_runs/filter", flow_runs=started, sort="START_TIME_DESC", limit=1)
    query = {"flow_runs": {"id": {"any_": [run["id"]]}}, "task_runs": {"name": {"like_": "total"}}}
    (last,) = wait_until(lambda: prefect_api("/task_runs/filter", **query))
    assert len(last["task_inputs"]["inputs"]) == 2

    assert compute(plan(1)) == ({"total": 27}, {})
    assert compute(plan(2)) == ({"total": 105}, {"total": 1})


def test_damaged_steps_are_computed_again_when_they_are_needed(compute, tmp_path):
    compute(plan(1))
    min(tmp_path.glob("store/train-numbers/*/*/values/c/0")).unlink()
    assert compute(plan(1)) == ({"total": 27}, {})
    next(tmp_path.glob("store/train-total/*/*/total/c")).write_bytes(b"cut")
    assert compute(plan(1)) == ({"total": 27}, {"numbers": 1, "total": 1})


def test_a_sample_counts_by_its_bytes_and_not_its_name(compute, tmp_path):
    def sized(name, content):
        (tmp_path / name).write_bytes(content)
        return compute(
            Step("sizes", toy_steps.sizes, {"samples": [Sample(name, files.at(tmp_path / name), ())]})
        )

    assert sized("a", b"12") == ({"values": [2]}, {"hashes": 1, "sizes": 1})
    assert sized("b", b"12") == ({"values": [2]}, {"hashes": 1})
    assert sized("a", b"123") == ({"values": [3]}, {"hashes": 1, "sizes": 1})


def test_a_fit_whose_worker_dies_goes_on_from_its_checkpoint(compute, tmp_path):
    fit = Step("fit", toy_steps.count_to_five, {"log": str(tmp_path / "log")}, resumable=True)
    assert compute(fit) == ({"step": 5}, {"fit": 1})
    assert logged(tmp_path / "log") == [0, 1, 2, 3, 4]
    assert not list(Path(tmp_path, "store/checkpoints").glob("*/*/"))


def test_only_a_passing_fault_is_retried(compute, tmp_path):
    compute(Step("flaky", toy_steps.fail_once, {"log": str(tmp_path / "a"), "error": ConnectionResetError()}))
    assert len(logged(tmp_path / "a")) == 2
    with pytest.raises(InputError, match=r"x\.jpg: bad"):
        compute(
            Step(
                "bad", toy_steps.fail_once, {"log": str(tmp_path / "b"), "error": InputError("x.jpg", "bad")}
            )
        )
    assert len(logged(tmp_path / "b")) == 1
