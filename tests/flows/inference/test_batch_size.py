import pytest

from textspot.flows.inference.batch_size import Pace


@pytest.mark.parametrize(("slots", "seconds"), [(2, 8), (500, 100)])
def test_batches_take_seconds_and_grow_with_the_cluster(slots, seconds):
    pace = Pace()
    for _ in range(5):
        size = pace.size(10**7, slots)
        pace.note(size, size * 0.1)
    assert size * 0.1 == pytest.approx(seconds, rel=0.05)
    assert pace.size(12 * slots, slots) <= 8


def test_a_few_inputs_are_shared_out():
    assert Pace().size(5, 2) == 3
