import base64
import io
import json
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from tests.export.test_formats import record
from textspot import export, pixels
from textspot.datasets import open_dataset

pytestmark = pytest.mark.filterwarnings("ignore:.*kept as it is")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_new_photo_of_an_old_name_gets_its_own_file():
    for folder in map(Path, "abc"):
        folder.mkdir()
        Image.new("RGB", (200, 100)).save(folder / "IMG_1.png")
    for folders in ("b", "ab", "c", "abc"):
        export.save(
            [record(name.upper(), source=f"{name}/IMG_1.png") for name in folders], "labels", "labelme"
        )
    samples = open_dataset("labels").samples
    assert sorted((Path(each.file.location).parent.name, each.labels[0].text) for each in samples) == [
        ("a", "A"),
        ("b", "B"),
        ("c", "C"),
    ]


def test_a_file_that_was_left_half_edited_stays():
    Path("labels").mkdir()
    Path("labels/shop.json").write_text('{"shapes": [')
    with pytest.warns(UserWarning, match="kept as it is"):
        export.save([record("OPEN")], "labels", "labelme")
    assert [path.read_text() for path in Path("labels").iterdir()] == ['{"shapes": [']


@pytest.mark.parametrize(
    ("name", "mode", "orientation", "is_embedded"),
    [
        ("a.jpg", "RGB", 1, False),
        ("a.jpg", "RGB", 6, False),
        ("a.png", "L", 1, False),
        ("a.jpg", "CMYK", 1, True),
        ("a.heic", "RGB", 1, True),
        ("a.avif", "RGB", 6, True),
        ("a.png", "RGB", 6, True),
        ("a.png", "I;16", 1, True),
        ("a.gif", "P", 1, True),
        ("a.tif", "CMYK", 6, True),
    ],
)
def test_an_image_that_labelme_cannot_show_travels_in_its_file(name, mode, orientation, is_embedded):
    pillow_heif.register_heif_opener()
    grey, exif = np.full((48, 96), 230, np.uint8), Image.Exif()
    grey[:16, :32], exif[0x0112] = 20, orientation
    image = Image.fromarray(grey * np.uint16(257)) if mode == "I;16" else Image.fromarray(grey).convert(mode)
    image.save(name, exif=exif)
    export.save([record("OPEN", source=name)], "labels", "labelme")
    data = json.loads(Path("labels/a.json").read_text())["imageData"]
    assert bool(data) == is_embedded
    if data:
        shown = Image.open(io.BytesIO(base64.b64decode(data)), formats=["JPEG"])
        assert np.abs(np.asarray(shown, float) - pixels.load(name)).mean() < 2
