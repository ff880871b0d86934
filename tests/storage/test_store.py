import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from textspot import UsageError
from textspot.storage import groups
from textspot.storage.checkpoints import StoredCheckpoint
from textspot.storage.groups import DamagedGroup
from textspot.storage.keys import key_of
from textspot.storage.objects import Objects
from textspot.storage.store import Store

ARRAYS = {"maps": np.arange(6000, dtype=np.float32).reshape(30, 200), "zeros": np.zeros(30, np.uint8)}


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(groups, "_CHUNK_BYTES", 10_000)
    return Store.open(tmp_path / "a store %20 é")


@given(
    arrays.arrays(
        st.sampled_from(["bool", "uint8", "int64", "float16", "float64", "<U3"]),
        arrays.array_shapes(min_dims=0, max_dims=3, min_side=0),
    )
)
def test_any_array_comes_back_as_it_was(tmp_path_factory, array):
    back = Store.open(tmp_path_factory.mktemp("store")).write("stage/recipe", {"x": array})["x"]
    # Strings lose their fixed width.
    np.testing.assert_array_equal(back, array, strict=array.dtype.kind != "U")
    assert back.shape == array.shape


def test_xarray_opens_a_group_with_its_dimensions_and_parameters(store):
    dimensions = {"maps": ("row", "column"), "zeros": ("row",)}
    group = store.write("phase/recipe", ARRAYS, dimensions, {"floor": 2.0})
    opened = xarray.open_zarr(store.location, group=group.path, consolidated=False)
    assert dict(opened.sizes) == {"row": 30, "column": 200}
    assert opened.attrs["floor"] == 2.0
    np.testing.assert_array_equal(opened["maps"], ARRAYS["maps"])


def test_a_write_that_stops_anywhere_leaves_no_group(store, monkeypatch):
    put = Objects.put
    for allowed in range(100):
        left = iter(range(allowed))
        monkeypatch.setattr(Objects, "put", lambda *arguments, left=left: (next(left), put(*arguments)))
        try:
            store.write("stage/recipe", ARRAYS)
        except StopIteration:
            assert store.groups("stage") == []
        else:
            break
    assert allowed > 5
    assert len(store.groups("stage")) == 1


@pytest.mark.parametrize("damage", [None, lambda b: b"", lambda b: b[:-3], lambda b: b[:-6] + b"x" + b[-5:]])
def test_damage_to_any_file_is_noticed(store, damage):
    path = store.write("stage/recipe", ARRAYS).path
    files = [file for file in Path(store.location, path).rglob("*") if file.is_file()]
    assert len(files) == 7
    for file in files:
        content = file.read_bytes()
        file.write_bytes(damage(content)) if damage else file.unlink()
        try:
            back = dict(store.group(path))
        except DamagedGroup as error:
            assert error.path == path
        else:
            assert file.name == "zarr.json"
            np.testing.assert_equal(list(back.values()), list(ARRAYS.values()))
        file.write_bytes(content)


def test_a_checkpoint_is_the_last_state_saved(store):
    checkpoint = StoredCheckpoint(store, "checkpoints/fit")
    assert checkpoint.load() is None
    for step in range(3):
        checkpoint.save({"step": np.array(step)})
    assert checkpoint.load()["step"] == 2
    (group,) = store.groups("checkpoints")
    Path(store.location, group.path, "step/c").unlink()
    assert checkpoint.load() is None


def test_a_newer_or_foreign_store_is_refused(tmp_path):
    (tmp_path / "zarr.json").write_text(json.dumps({"attributes": {"textspot_format": 99}}))
    with pytest.raises(UsageError, match=r"format 99.*upgrade"):
        Store.open(tmp_path)
    (tmp_path / "zarr.json").write_text(json.dumps({"attributes": {}}))
    with pytest.raises(UsageError, match="not a textspot store"):
        Store.open(tmp_path)
    with pytest.raises(UsageError, match=r"zarr\.json: cannot use the store"):
        Store.open(tmp_path / "zarr.json")
    with pytest.raises(UsageError, match="a folder or an s3"):
        Store.open("ftp://bucket/store")


def test_keys_are_the_same_in_another_process():
    value = "({'b': {1.5, 'x', 'y', None}, 'a': [b'1', range(3)]}, 'é')"
    script = f"from textspot.storage.keys import key_of; print(key_of({value}))"
    there = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert there.stdout.strip() == key_of(eval(value))


def test_different_values_have_different_keys():
    values = [1, 1.0, "1", b"1", True, None, (1,), ((1,),), ("a", "b"), ("ab",), {"a": 1}, {1: "a"}, {1}]
    values += [np.zeros(2, np.uint8), np.zeros(2, np.int8), np.zeros((1, 2), np.uint8)]
    assert len({key_of(value) for value in values}) == len(values)
