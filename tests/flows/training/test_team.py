import pytest

from tests.flows.harness import in_a_flow, wait_until
from textspot.flows.training.dag import run_steps
from textspot.tasks.step import Step

pytestmark = pytest.mark.needs("torch")


def fit(folder, victim=None):
    """Gives the step's arrays, and the rank, team size and first step of each start."""
    from tests.flows.training.toy_fit import fit_line, open_ports

    def body(run):
        wait_until(lambda: len(run.cluster.client.nthreads()) == 2)
        arguments = {"log": str(folder / "log"), "victim": victim}
        (arrays,), _ = run_steps(run, [Step("fit", fit_line, arguments, resumable=True, team_size=4)])
        return arrays | {"new ports": arrays["listening"] - max(run.cluster.client.run(open_ports).values())}

    arrays, _ = in_a_flow(body, store=folder / "store")
    return arrays, [tuple(map(int, line.split())) for line in (folder / "log").read_text().splitlines()]


def test_a_fit_is_spread_over_the_workers_by_their_own_private_connections(cluster, tmp_path):
    arrays, starts = fit(tmp_path)
    assert sorted(starts) == [(0, 2, 0), (1, 2, 0)]
    assert arrays["line"] == pytest.approx([0.1, 0.05], abs=0.005)
    assert arrays["schemes"].tolist() == ["tls"] and arrays["new ports"] == 0


@pytest.mark.parametrize("victim", [0, 1], ids=["leader", "member"])
def test_a_fit_that_loses_a_worker_goes_on_from_its_checkpoint(cluster, tmp_path, victim):
    arrays, starts = fit(tmp_path, victim)
    assert arrays["line"] == pytest.approx([0.1, 0.05], abs=0.005)
    assert len(starts) > 2 and all(step > 150 for _, _, step in starts[2:])
