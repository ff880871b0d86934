import pytest

from textspot.flows.inference.batch_size import AdaptiveBatchSize


@pytest.mark.parametrize(("slots", "seconds"), [(2, 8), (400, 80)])
def test_batches_take_seconds_and_grow_with_the_cluster(slots, seconds):
    batch_size = AdaptiveBatchSize()
    for _ in range(5):
        size = batch_size.size(10**7, slots)
        batch_size.note(size, size * 0.1)
    assert size * 0.1 == pytest.approx(seconds, rel=0.05)
    assert batch_size.size(12 * slots, slots) <= size / 10 + 1


def test_a_few_inputs_are_shared_out():
    assert AdaptiveBatchSize().size(5, 2) == 3
