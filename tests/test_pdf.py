import io
import re
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

import textspot
from tests.manual import sign
from textspot import InputError, pixels


def scanned(*images, dpi=200):
    """In grey levels of a palette, which Pillow stores without loss."""
    first, *others = (image.convert("L").convert("P") for image in images)
    with io.BytesIO() as saved:
        first.save(saved, "PDF", resolution=dpi, save_all=True, append_images=others)
        return saved.getvalue()


def typeset(*pages):
    """Each page is its sides in inches, a font size in points, and a text."""
    with io.BytesIO() as saved:
        with PdfPages(saved) as document:
            for inches, points, text in pages:
                figure = Figure(inches)
                figure.text(0.1, 0.5, text, size=points)
                document.savefig(figure)
        return saved.getvalue()


def texts(content):
    return [each.get("error") or textspot.Scene.from_record(each).text for each in records(content)]


def records(content):
    return textspot.Spotter().records(lambda: content, "a.pdf")


@pytest.mark.parametrize("dpi", [72, 96, 150, 203, 300, 1200])
def test_a_scan_keeps_its_own_pixels(dpi):
    noise = np.random.default_rng(0).integers(256, size=(211, 317), dtype=np.uint8)
    assert np.array_equal(pixels.load(scanned(Image.fromarray(noise), dpi=dpi))[..., 0], noise)


def test_each_page_has_a_record_and_one_can_be_drawn_alone():
    content = scanned(sign("MARKET")[0], sign("")[0], sign("GARDEN")[0])
    assert [each["page"] for each in records(content)] == [1, 2, 3]
    assert texts(content) == ["MARKET", "", "GARDEN"]
    assert textspot.read(pixels.load_page(content, 3)).text == "GARDEN"


def test_small_print_is_drawn_large_enough_and_large_print_no_larger():
    content = typeset(((3, 2), 3, "small print matters"), ((30, 20), 100, "POSTER"))
    assert texts(content) == ["small print matters", "POSTER"]
    assert records(content)[1]["width"] == 30 * 72


def test_a_damaged_pdf_is_an_error():
    content = scanned(sign("MARKET")[0], sign("GARDEN")[0])
    for length in (20, len(content) // 2, len(content) - 200):
        assert re.search("damaged|cut short", texts(content[:length])[-1])


@pytest.mark.needs("ocrmypdf")
def test_a_password_is_an_error_but_a_ban_on_copying_is_not(tmp_path):
    import pikepdf

    for name, user in (("locked.pdf", "secret"), ("open.pdf", "")):
        with pikepdf.open(io.BytesIO(scanned(sign("MARKET")[0]))) as document:
            document.save(tmp_path / name, encryption=pikepdf.Encryption(owner="owner", user=user))
    assert textspot.read(tmp_path / "open.pdf").text == "MARKET"
    with pytest.raises(InputError, match=r"locked\.pdf: the PDF is encrypted"):
        textspot.read(tmp_path / "locked.pdf")


def test_a_page_past_the_limit_fails_and_the_others_are_read():
    content = typeset(((4, 2), 20, "FIRST"), ((800, 800), 20, "VAST"), ((4, 2), 20, "THIRD"))
    assert texts(content) == ["FIRST", "THIRD", "page 2: the image is 57599×57599, more than 256 megapixels"]


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded():
    content = scanned(sign("MARKET")[0]).replace(b"/Width 360\n/Height 160", b"/Width 90000/Height 90000")
    assert "90000×90000" in texts(content)[0]


@pytest.mark.needs("ocrmypdf", "pdftotext")
@pytest.mark.parametrize("turn", [0, 6, -90, 180])
def test_ocrmypdf_puts_each_word_at_its_place(tmp_path, turn):
    image = sign("FISH SHOP")[0].rotate(turn, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    (tmp_path / "in.pdf").write_bytes(scanned(image, dpi=144))
    command = [sys.executable, "-m", "ocrmypdf", "--plugin", "textspot.ocrmypdf", "--output-type=pdf"]
    # With no other program at hand, Tesseract included.
    environment = {"PATH": "", "PYTHONPATH": ":".join(sys.path), "HOME": str(tmp_path)}
    subprocess.run([*command, "in.pdf", "out.pdf"], cwd=tmp_path, env=environment, check=True)
    listing = subprocess.check_output(["pdftotext", "-bbox", tmp_path / "out.pdf", "-"], text=True)
    found = re.findall(r'xMin="(\S+)" yMin="(\S+)" xMax="(\S+)" yMax="(\S+)">(\w+)<', listing)
    centres = {text: 2 * np.array(box, float).reshape(2, 2).mean(0) for *box, text in found}
    assert sorted(centres) == ["FISH", "SHOP"]
    for word in textspot.read(image).words:
        assert np.abs(centres[word.text] - np.mean(word.polygon, 0)).max() < 12
