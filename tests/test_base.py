import io
import json
import pickle

import numpy as np
import pytest
from PIL import Image

from textspot import InputError, LocatedWord, Scene, Spotter, Word, geometry
from textspot.base import error_record


class Everything:
    def detect(self, image):
        return [LocatedWord(geometry.upright_box(0, 0, *image.shape[1::-1]))]


class Shade:
    def read(self, image, words):
        return [Word(text=str(image[0, 0, 0]), polygon=word.polygon, score=0.9) for word in words]


@pytest.fixture(scope="module")
def spotter():
    return Spotter(Everything(), Shade())


@pytest.fixture
def book(tmp_path):
    first, *others = (Image.new("L", (80, 60), shade) for shade in (10, 20, 30))
    first.save(tmp_path / "book.tif", save_all=True, append_images=others)
    return tmp_path / "book.tif"


def test_every_page_has_its_record(spotter, book):
    records = [scene.to_record() for scene in spotter.read_pages(book.read_bytes(), name="book")]
    assert [(each["source"], each["page"], each["lines"][0]["text"]) for each in records] == [
        ("book", 1, "10"),
        ("book", 2, "20"),
        ("book", 3, "30"),
    ]


def test_reading_one_page_of_several_warns(spotter, book):
    with pytest.warns(UserWarning, match="read_pages"):
        assert spotter.read(book).text == "10"


def test_a_failure_is_a_record_and_comes_back_as_an_error(spotter):
    with pytest.raises(InputError) as raised:
        next(spotter.read_pages(b"", name="a.jpg"))
    record = error_record("a.jpg", raised.value)
    assert record == {"source": "a.jpg", "error": "the file is empty"}
    with pytest.raises(InputError, match=r"a\.jpg: the file is empty"):
        Scene.from_record(record)


def test_a_scene_prints_as_its_text_and_survives_json_and_pickle(spotter):
    image = np.full((60, 80), 7, np.uint8)
    scene = spotter.read(image)
    assert str(scene) == "7"
    assert (
        Scene.from_record(json.loads(json.dumps(scene.to_record())))
        == scene
        == pickle.loads(pickle.dumps(scene))
    )


def test_a_notebook_shows_the_page_that_was_read(spotter, book):
    scene = list(spotter.read_pages(book))[1]
    assert Image.open(io.BytesIO(scene._repr_png_())).getpixel((50, 40)) == (20, 20, 20)


def test_a_scene_does_not_keep_its_pixels_alive(spotter):
    image = np.full((60, 80, 3), 200, np.uint8)
    scene = spotter.read(image)
    assert scene.draw().getpixel((50, 40)) == (200, 200, 200)
    del image
    assert scene.draw().getpixel((50, 40)) == (64, 64, 64)
