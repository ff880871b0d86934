import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.storage import compaction, hashes
from textspot.storage.index import KeyIndex, key_array, read_prefix
from textspot.storage.journal import RUNS_KEPT, Journal, RunNote
from textspot.storage.keys import key_of_bytes
from textspot.storage.objects import Objects
from textspot.storage.records import RecordIndex, read_records, write_records
from textspot.storage.store import Store

PREFIX = "results/recipe"
# Zero bytes are where NumPy's strings differ from Python's.
KEYS = st.lists(st.sampled_from(b"\0\1\xff"), min_size=2, max_size=2).map(
    lambda two: bytes(two).rjust(16, b"\0")
)


@pytest.fixture
def store(tmp_path):
    return Store.open(tmp_path / "store")


def fill(store, numbers, **attributes):
    for number in numbers:
        write_records(
            store, PREFIX, {key_of_bytes(bytes([number])): b"[%d]" % number}, {"kept": {}, **attributes}
        )


def held(store):
    return {key: row for group in store.groups(PREFIX) for key, row in read_records(group).items()}


def compact(store, run=""):
    compaction.compact(store, [PREFIX, hashes.HASHES], run, 60)


@given(st.lists(st.lists(st.tuples(KEYS, KEYS), max_size=5), max_size=4), st.lists(KEYS))
def test_an_index_finds_what_a_dict_does(parts, wanted):
    arrays = [
        (key_array(key for key, _ in part), key_array(value for _, value in part).view("V16").ravel())
        for part in parts
    ]
    expected = {key: value for part in parts for key, value in part}
    assert KeyIndex(arrays).find(wanted) == [expected.get(key) for key in wanted]


def test_many_runs_leave_few_groups_and_every_record(store, monkeypatch):
    monkeypatch.setattr(compaction, "_FULL_INPUTS", 20)
    for number in range(50):
        fill(store, [number], question="q")
        compact(store)
    assert held(store) == {key_of_bytes(bytes([number])): b"[%d]" % number for number in range(50)}
    assert 2 < len(store.groups(PREFIX)) < 9
    assert {group.attributes["question"] for group in store.groups(PREFIX)} == {"q"}


def test_the_later_hash_of_a_fingerprint_still_counts(store):
    for number in range(5):
        hashes.write_rows(store, [hashes.Row(b"p" * 16, b"s" * 16, bytes([number]) * 16, "/a.png")])
        compact(store)
        assert hashes.remembered(store, pytest.fail).find([b"s" * 16]) == [bytes([number]) * 16]
    assert len(store.groups(hashes.HASHES)) == 1


def test_a_merge_that_stops_anywhere_loses_nothing(tmp_path, monkeypatch):
    for allowed in range(100):
        fill(store := Store.open(tmp_path / str(allowed)), range(3))
        before, left = held(store), iter(range(allowed))
        with monkeypatch.context() as patch:
            for name in ("put", "delete", "delete_all"):
                change = getattr(Objects, name)
                patch.setattr(Objects, name, lambda *a, left=left, change=change: (next(left), change(*a)))
            try:
                compact(store)
                break
            except StopIteration:
                pass
        assert held(store) == before
        compact(store)
        assert held(store) == before
    assert allowed > 10 and held(store) == before and len(store.groups(PREFIX)) == 1


def test_a_reader_follows_groups_that_are_merged_under_it(store):
    fill(store, range(4))

    def read(group):
        records = read_records(group)
        compact(store)
        return records

    found = read_prefix(store, PREFIX, read, pytest.fail)
    assert len({key for records in found.values() for key in records}) == 4


def test_what_another_run_uses_or_is_damaged_or_has_kept_stages_is_left(store):
    fill(store, range(4))
    fill(store, [4], kept={"phase": []})
    Journal(store).save(other := RunNote("batch", series=[PREFIX]))
    compact(store)
    assert len(store.groups(PREFIX)) == 5
    damaged = store.groups(PREFIX)[0].path
    store.objects.delete(f"{damaged}/key/c/0/0")
    compact(store, other.name)
    assert len(store.groups(PREFIX)) == 3
    index = RecordIndex(store, PREFIX, lambda group: True, (noticed := []).append)
    found = index.find([key_of_bytes(bytes([number])) for number in range(5)])
    assert noticed == [damaged] and np.equal(found, None).tolist() == [True, False, False, False, False]


def test_the_journal_keeps_the_last_runs_and_each_prefixs_last_use(store):
    journal = Journal(store)
    for number in range(30):
        journal.save(RunNote(str(number), state="completed", series=["old" if number < 3 else "new"]))
    compact(store)
    assert [run.flow for run in journal.runs()] == ["2", *map(str, range(30 - RUNS_KEPT, 30))]
