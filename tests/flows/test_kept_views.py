import shutil

import numpy as np
import pytest
from PIL import Image

from textspot import Spotter, UsageError, stages
from textspot.flows import batch, open_kept, open_stage

THESIS = {"detector": "phase", "reader": "bof"}


class Recorder(stages.Observer):
    def __init__(self):
        self.seen = {}

    def stage(self, name, depends_on, compute):
        self.seen.setdefault(name, []).append(arrays := compute())
        return arrays


@pytest.fixture(scope="module")
def kept(cluster, signs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    photos = shutil.copytree(signs, folder / "photos")
    small = Image.open(photos / "MARKET.png").resize((200, 90))
    small.save(photos / "small.png")
    small.save(photos / "pages.tif", save_all=True, append_images=[Image.open(photos / "GARDEN.png")])
    batch(photos, folder / "out.jsonl", store=folder / "store", keep="phase,regions,descriptors", **THESIS)
    return photos, folder / "store"


def test_a_photos_stages_are_what_reading_it_computes(kept):
    photos, store = kept
    with stages.observed_by(recorder := Recorder()):
        Spotter(**THESIS).read(photos / "small.png")
    for stage, calls in recorder.seen.items():
        opened = open_kept(photos / "small.png", stage, store)
        assert set(opened) == set(calls[0])
        for name, array in opened.items():
            np.testing.assert_array_equal(array, np.concatenate([call[name] for call in calls]), strict=True)
    maps = open_kept("small.png", "phase", store)
    assert maps.phase_0.dims == ("y", "x") and maps.x_1[5] == 10
    assert open_kept("small.png", "descriptors", store).cells.dims == ("patch", "y", "x", "orientation")
    pages = open_kept("pages.tif", "phase", store).phase_0
    np.testing.assert_array_equal(pages.sel(page=1).dropna("x", how="all").dropna("y"), maps.phase_0)


def test_a_stage_is_lazy_and_padded(kept):
    photos, store = kept
    maps = open_stage("phase", store).phase_0
    assert maps.sizes == {"source": 6, **open_kept("GARDEN.png", "phase", store).phase_0.sizes}
    assert maps.chunks[0] == (1,) * 6
    means = maps.mean(["y", "x"]).compute()
    for name in ("small.png", "STATION.png"):
        alone = open_kept(name, "phase", store).phase_0
        assert means.sel(source=str(photos / name)).item() == pytest.approx(alone.mean().item(), rel=1e-4)
    assert open_stage("regions", store).features.count().compute() > 0


def test_what_was_not_kept_is_named(kept):
    with pytest.raises(UsageError, match=r"other\.png: .* has no phase of it"):
        open_kept("other.png", "phase", kept[1])
    with pytest.raises(UsageError, match="has no results; run batch with --keep"):
        open_stage("results", kept[1])
