from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.nets.training.shuffle_buffer import Capacity, ShuffleBuffer, balanced, mixed

BUCKETS = [["short"], ["long"]]
CAPACITY = Capacity(slots=8, rows=20, draws=20)


def groups_of(sizes):
    """Each example is its own number. A third are in the second bucket."""
    ends = np.cumsum(sizes)
    numbers = [np.arange(end - size, end) for size, end in zip(sizes, ends, strict=True)]
    return [{"short": own[own % 3 > 0], "long": own[own % 3 == 0]} for own in numbers]


def drawn(buffer, steps, size=10):
    for step in steps:
        buffer.seek(step * size)
        rng = np.random.default_rng(step)
        yield from buffer.draw(rng, size, rng.choice(2, p=buffer.bucket_shares())).arrays[0].tolist()


@given(st.lists(st.integers(0, 60), min_size=1, max_size=9).filter(any), st.integers(0, 40))
def test_a_resumed_buffer_gives_the_same_examples(sizes, resumed_at):
    whole, resumed = (ShuffleBuffer(groups_of(sizes), sizes, BUCKETS, CAPACITY) for _ in range(2))
    assert list(drawn(resumed, range(resumed_at, 50))) == list(drawn(whole, range(50)))[10 * resumed_at :]


def test_groups_are_drawn_by_their_weights_and_all_their_examples_are_reached():
    buffer = ShuffleBuffer(groups_of([300, 5, 0, 95]), [0.5, 0.2, 0, 0.3], BUCKETS, CAPACITY)
    counts = Counter(drawn(buffer, range(1000)))
    assert len(counts) == 400
    shares = np.add.reduceat([counts[number] / 10_000 for number in range(400)], [0, 300, 305])
    assert shares == pytest.approx([0.5, 0.2, 0.3], abs=0.03)


def test_only_the_groups_in_its_slots_are_read():
    read = set()

    class Noting(dict):
        def __getitem__(self, name):
            read.add(id(self))
            return super().__getitem__(name)

    buffer = ShuffleBuffer(list(map(Noting, groups_of([100] * 500))), [1] * 500, BUCKETS, CAPACITY)
    list(drawn(buffer, range(2)))
    assert len(read) == CAPACITY.slots


def test_the_members_of_a_team_get_different_examples():
    groups = groups_of([20] * 100)
    first, second = (ShuffleBuffer(groups, [1] * 100, BUCKETS, CAPACITY, rank, 2) for rank in range(2))
    assert set(drawn(first, range(4))).isdisjoint(drawn(second, range(4)))


def test_a_large_data_set_does_not_crowd_out_a_small_one():
    assert balanced(np.array([4000, 4000, 1000]), [0, 0, 1]) == pytest.approx([3000, 3000, 3000])


def test_a_few_real_examples_are_not_shown_until_they_are_learnt_by_heart():
    assert mixed(np.array([900, 100]), np.array([10]), 20, 1000, 0.5) == pytest.approx([0.72, 0.08, 0.2])
