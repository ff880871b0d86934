import json
import shutil
import zipfile

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from tests.flows.conftest import WORDS
from textspot import UsageError
from textspot.datasets import open_dataset
from textspot.datasets.synthetic.fonts import BUNDLED
from textspot.flows import label
from textspot.flows.training.validation import hold_out


@pytest.fixture
def photos(cluster, signs, tmp_path):
    """The signs, and one whose second word is clearly there and cannot be read."""
    folder = shutil.copytree(signs, tmp_path / "photos")
    font = ImageFont.truetype(BUNDLED / "DejaVuSans.ttf", 44)
    sign = Image.new("RGB", (420, 220), "white")
    ImageDraw.Draw(sign).text((40, 120), "ელეგანტური", "black", font)
    ImageDraw.Draw(sign := sign.filter(ImageFilter.GaussianBlur(0.6))).text((40, 30), "BAKERY", "black", font)
    sign.save(folder / "mixed.png")
    return folder


def labelled(folder):
    return {
        sample.name.rpartition("/")[2]: (
            sorted(each.text for each in sample.labels if not each.ignore),
            sample,
        )
        for sample in open_dataset(folder).samples
    }


def test_photos_become_a_model_labelled_data_set_with_the_doubtful_ignored(photos, tmp_path):
    (photos / "cut.png").write_bytes(b"\x89PNG")
    outcome = label(photos, tmp_path / "set", store=tmp_path / "store")
    assert (outcome.computed, list(outcome.failures)) == (4, [str(photos / "cut.png")])
    found = labelled(tmp_path / "set")
    assert {name: texts for name, (texts, _) in found.items()} == {
        "mixed.png": ["BAKERY"],
        **{f"{word}.png": [word] for word in WORDS},
    }
    assert any(each.ignore and min(y for _, y in each.polygon) > 100 for each in found["mixed.png"][1].labels)
    assert all(sample.is_model_labelled for _, sample in found.values())
    assert [path.name for path in (tmp_path / "set/review").iterdir()] == ["mixed.json"]


def test_a_correction_counts_and_outlives_the_next_run(photos, tmp_path):
    out, options = tmp_path / "set", {"store": tmp_path / "store"}
    label(photos, out, **options)
    draft = json.loads((out / "review/mixed.json").read_text())
    draft["shapes"] = [draft["shapes"][0], {**draft["shapes"][-1], "label": "mended"}]
    (out / "review/mixed.json").write_text(json.dumps(draft))
    Image.open(photos / "GARDEN.png").rotate(5).save(photos / "new.png")

    outcome = label(photos, out, **options)
    assert (outcome.computed, outcome.reused) == (1, 4)
    texts, sample = labelled(out)["mixed.png"]
    assert texts == ["BAKERY", "mended"] and not sample.is_model_labelled


def test_photos_in_a_zip_are_found_again_and_none_is_held_out(signs, cluster, tmp_path):
    with zipfile.ZipFile(tmp_path / "photos.zip", "w") as archive:
        for number in range(60):
            archive.write(signs / "GARDEN.png", f"{number}.png")
    label(tmp_path / "photos.zip", tmp_path / "set", store=tmp_path / "store", review=0)
    held, rest = hold_out(open_dataset(tmp_path / "set"), None)
    assert not held.samples and len(rest.samples) == 60 and rest.samples[0].pixels().shape == (140, 340, 3)


def test_labels_that_it_did_not_write_are_not_replaced(photos, tmp_path):
    (tmp_path / "labels.jsonl").write_text(own := '{"source": "a.png", "lines": []}\n')
    with pytest.raises(UsageError, match="did not write"):
        label(photos, tmp_path, store=tmp_path / "store")
    assert (tmp_path / "labels.jsonl").read_text() == own
