import shutil
from dataclasses import replace
from pathlib import Path

import matplotlib
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.flows.conftest import WORDS
from tests.flows.harness import TEXTSPOT
from tests.flows.kills import kill_repeatedly
from textspot import Spotter, UsageError
from textspot.datasets import Dataset, Sample
from textspot.flows import train
from textspot.flows.training.validation import hold_out
from textspot.io import files
from textspot.models import SHIPPED, Model

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
SMALL = {"quick": True, "scenes": 16, "fonts": FONTS}


@pytest.fixture(scope="module")
def trained(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    return folder, train(out=folder / "model", store=folder / "store", **SMALL)


def test_a_model_from_no_data_reads_plain_words_and_a_second_run_computes_nothing(trained, signs):
    folder, first = trained
    spotter = Spotter(model=folder / "model")
    assert sum(spotter.read(signs / f"{word}.png").text.upper() == word for word in WORDS) >= 2
    assert {"phase", "regions", "descriptors", "vocabulary", "svm", "validation"} <= first.stages.keys()
    assert first.reused == 0 and first.scores["rendered deteval"] > 0.3

    manifest = (folder / "model/model.json").read_text()
    second = train(out=folder / "model", store=folder / "store", **SMALL)
    assert (second.computed, second.reused) == (0, first.computed)
    assert (folder / "model/model.json").read_text() == manifest


def test_killed_training_gives_the_same_model(trained, tmp_path, reporting_to):
    def stored():
        return len(list(tmp_path.glob("store/train-*/*/*/zarr.json")))

    places = "--out", tmp_path / "model", "--store", tmp_path / "store", "--fonts", FONTS
    command = [*TEXTSPOT, "train", "--quick", "--scenes", SMALL["scenes"], *places, "--workers", 2, "--json"]
    kills, outcome = kill_repeatedly(command, 3, stored, pause=0.5, env=reporting_to)
    assert kills.total() == 3 and outcome["reused"] > 0
    assert Model.load(tmp_path / "model") == Model.load(trained[0] / "model")


def test_a_better_model_is_replaced_only_by_force(trained, tmp_path):
    out = shutil.copytree(SHIPPED, tmp_path / "model")
    options = {"out": out, "store": trained[0] / "store", **SMALL}
    assert "is left as it was" in train(**options).notes[0]
    assert Model.load(out) == Model.load()
    train(force=True, **options)
    assert Model.load(out) == Model.load(trained[0] / "model")


def test_a_model_is_not_replaced_by_half_a_model_nor_when_it_is_newer(trained, signs, tmp_path):
    out = shutil.copytree(trained[0] / "model", tmp_path / "model")
    words = shutil.copytree(signs, tmp_path / "words")
    (words / "gt.txt").write_text("".join(f'{word}.png, "{word}"\n' for word in WORDS))
    (tmp_path / "list.txt").write_text("other.png")
    options = {"out": out, "store": trained[0] / "store", **SMALL}
    with pytest.warns(UserWarning) as warned:
        outcome = train(words, reader="none", exclude=tmp_path / "list.txt", **options)
    said = " ".join(str(warning.message) for warning in warned)
    assert "--exclude names none" in said and "none of the parts being trained learns from it" in said
    assert "that the new model lacks" in outcome.notes[0] and "bof" in Model.load(out).files

    (out / "model.json").write_text('{"format": 99}')
    with pytest.raises(UsageError, match="format 99"):
        train(**options)


def test_parts_that_are_not_named_are_kept(trained, tmp_path):
    train(out=tmp_path / "model", model="shipped", reader="bof", store=trained[0] / "store", **SMALL)
    new, shipped = Model.load(tmp_path / "model"), Model.load()
    assert new.files == {**shipped.files, "bof": Model.load(trained[0] / "model").files["bof"]}
    assert (new.detector, new.reader) == (shipped.detector, shipped.reader)


def test_fine_tuning_that_does_worse_on_the_users_images_keeps_the_starting_weights(trained, signs, tmp_path):
    dataset = shutil.copytree(signs, tmp_path / "words")
    # Held-out words that a model from so few scenes cannot read, and the shipped one can.
    font = ImageFont.truetype(FONTS / "DejaVuSerif-Italic.ttf", 40)
    held = ["harbour", "quayside", "Ledger", "fifty", "Weighed", "jumping", "Buyers", "market"]
    for word in held:
        crop = Image.new("RGB", (round(font.getlength(word)) + 16, 60), "white")
        ImageDraw.Draw(crop).text((8, 6), word, "black", font)
        crop.save(dataset / f"held-{word}.png")
    names = {**{f"{word}.png": word for word in WORDS}, **{f"held-{word}.png": word for word in held}}
    (dataset / "gt.txt").write_text("".join(f'{name}, "{word}"\n' for name, word in names.items()))
    (tmp_path / "held.txt").write_text("".join(f"held-{word}.png\n" for word in held))
    options = {"out": tmp_path / "model", "model": "shipped", "reader": "bof", "store": trained[0] / "store"}
    outcome = train(dataset, validation=tmp_path / "held.txt", **options, **SMALL)
    assert outcome.notes[0].startswith("The starting model scores: words word-accuracy")
    assert outcome.notes[1].startswith("The starting weights are kept")
    assert Model.load(tmp_path / "model").files == Model.load().files


def test_an_unreadable_image_is_reported_and_left_out(trained, signs, tmp_path):
    dataset = shutil.copytree(signs, tmp_path / "words")
    (dataset / "cut.png").write_bytes(b"\x89PNG")
    (dataset / "gt.txt").write_text("".join(f'{word}.png, "{word}"\n' for word in [*WORDS, "cut"]))
    outcome = train(dataset, out=tmp_path / "model", detector="none", store=trained[0] / "store", **SMALL)
    assert list(outcome.failures) == [str(dataset / "cut.png")] and outcome.failed == 1
    (used,) = Model.load(tmp_path / "model").training["bof"]["datasets"]
    assert used == {"name": "words", "kind": "words", "samples": 3}


def test_new_samples_move_no_held_out_sample_into_training():
    samples = tuple(Sample(f"{number}.jpg", files.at(f"{number}.jpg"), ()) for number in range(600))
    held, rest = hold_out(dataset := Dataset("photos", "scenes", samples[:300]), None)
    assert 15 < len(held.samples) < 45
    assert sorted([*held.samples, *rest.samples], key=samples.index) == list(dataset.samples)
    assert set(held.samples) < set(hold_out(replace(dataset, samples=samples), None)[0].samples)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detector": "none", "reader": "none"}, "nothing to train"),
        ({"reader": "other"}, "no reader 'other'"),
        ({"classes": 50}, "62 or 49"),
        ({"classes": 49, "reader": "none"}, "--classes is for bof"),
        ({"steps": 10}, "--steps is for net"),
        ({"alphabet": "01"}, "--alphabet is for net"),
        ({"datasets": "nowhere"}, "nowhere"),
        ({"validation": "nowhere.txt"}, "nowhere.txt"),
    ],
)
def test_wrong_usage_is_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        train(out=tmp_path / "model", store=tmp_path / "store", **options)
    assert not list(tmp_path.iterdir())
