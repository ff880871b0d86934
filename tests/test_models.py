import json

import numpy as np
import pytest

from textspot import UsageError, models
from textspot.models import SHIPPED, Model, pack


def saved(folder, value=1):
    Model("phase", "none", {"phase": pack({"a": np.full(3, value)})}, {"seed": 0}).save(folder)
    return folder


def test_a_saved_model_replaces_the_old_one_and_leaves_other_files(tmp_path):
    (tmp_path / "notes.npz").write_text("mine")
    saved(saved(tmp_path), 2)
    assert Model.load(tmp_path).weights("phase")["a"].tolist() == [2, 2, 2]
    assert len(list(tmp_path.glob("phase-*.npz"))) == 1
    assert (tmp_path / "notes.npz").read_text() == "mine"


def test_a_newer_format_is_refused(tmp_path):
    manifest = saved(tmp_path) / "model.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    with pytest.raises(UsageError, match=r"format 99.*upgrade"):
        Model.load(tmp_path)


@pytest.mark.parametrize("name", ["model.json", "phase-*.npz"])
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    (path,) = saved(tmp_path).glob(name)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UsageError, match=f"{path.name}.*damaged"):
        Model.load(tmp_path)
    path.unlink()
    with pytest.raises(UsageError, match=path.name):
        Model.load(tmp_path)


def test_the_shipped_model_is_small_and_holds_only_plain_arrays():
    model = Model.load()
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 15_000_000
    assert {array.dtype.kind for part in model.files for array in model.weights(part).values()} <= set(
        "biufU"
    )


def test_a_model_that_is_replaced_while_it_loads_gives_the_new_one(tmp_path, monkeypatch):
    read_part = models._read_part

    def after_a_new_save(*arguments):
        saved(tmp_path, 2)
        return read_part(*arguments)

    saved(tmp_path)
    monkeypatch.setattr(models, "_read_part", after_a_new_save)
    assert Model.load(tmp_path).weights("phase")["a"].tolist() == [2, 2, 2]
