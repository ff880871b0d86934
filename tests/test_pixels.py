import io
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image, ImageDraw

from textspot import pixels
from textspot.errors import InputError
from textspot.io.typeface import dejavu

pillow_heif.register_heif_opener()

_sign = Image.new("L", (96, 48), 255)
ImageDraw.Draw(_sign).text((4, 2), "Exit", 0, dejavu(30))
GREY = np.asarray(_sign)
RGB = np.dstack([GREY] * 3)
COLOUR = np.dstack([GREY, GREY // 2 + 100, GREY // 2])
# What a camera stores for each orientation, to show an upright picture.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def saved(image, format, **options):
    file = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(file, format, **options)
    return file.getvalue()


def tiff(*pages, **options):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in pages:
            writer.write(page, **options)
    return file.getvalue()


def assert_shows(source, expected, tolerance=0.0):
    rgb = pixels.load(source)
    assert rgb.shape == expected.shape and rgb.dtype == np.uint8 and rgb.flags.c_contiguous
    assert np.abs(rgb.astype(int) - expected).mean() <= tolerance


def cause_of(source):
    with pytest.raises(InputError) as raised:
        list(pixels.pages(source, "photo"))
    assert str(raised.value).startswith("photo: ") and "\n" not in str(raised.value)
    return raised.value.cause


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_each_orientation_is_turned_upright(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    quality = {} if format == "TIFF" else {"quality": 95}
    content = saved(np.ascontiguousarray(STORED[orientation](RGB)), format, exif=exif.tobytes(), **quality)
    assert_shows(content, RGB, 2)
    assert_shows(Image.open(io.BytesIO(content)), RGB, 2)


@pytest.mark.parametrize("orientation", STORED)
def test_deep_colour_is_turned_once(orientation):
    stored = STORED[orientation](COLOUR).astype(np.uint16) * 257
    assert_shows(tiff(stored, extratags=[(274, "H", 1, orientation)]), COLOUR)


def test_a_damaged_exif_block_is_ignored():
    assert_shows(saved(RGB, "PNG", exif=b"Exif\0\0nonsense"), RGB)


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "PPM", "JPEG2000"]
)
def test_each_format_is_known_by_its_content(tmp_path, format):
    path = tmp_path / "photo.DAT"
    path.write_bytes(saved(COLOUR, format))
    assert_shows(path, COLOUR, 6)


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("L", "PNG"),
        ("P", "PNG"),
        ("P", "GIF"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("LA", "PNG"),
        ("RGBA", "PNG"),
    ],
)
def test_each_colour_mode(mode, format):
    assert_shows(saved(_sign.convert(mode), format), RGB, 2)


@pytest.mark.parametrize("mode", Image.MODES)
def test_each_mode_of_a_pil_image(mode):
    route = {"La": ["LA"], "RGBa": ["RGBA"], "LAB": ["RGB"], "HSV": ["RGB"]}.get(
        mode, ["I"] * mode.startswith("I;")
    )
    image = _sign
    for step in [*route, mode]:
        image = image.convert(step)
    assert_shows(image, RGB, 8 if mode == "1" else 1)


@pytest.mark.parametrize("options", [{"format": "PNG"}, {"format": "TIFF", "compression": "group4"}])
def test_one_bit(options):
    assert_shows(saved(GREY > 127, **options), (RGB > 127) * 255)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("picture", [GREY, COLOUR], ids=["grey", "colour"])
def test_sixteen_bits_however_many_are_used(bits, picture):
    deep = np.rint(picture / 255 * (2**bits - 1)).astype(np.uint16)
    expected = RGB if picture.ndim == 2 else COLOUR
    png = cv2.imencode(".png", deep if deep.ndim == 2 else deep[..., ::-1])[1].tobytes()
    for source in (deep, png, tiff(deep), tiff(deep.astype(">u2"))):
        assert_shows(source, expected)


def test_sixteen_bit_tiff_stored_by_plane_or_with_white_as_zero():
    deep = COLOUR.astype(np.uint16) * 257
    planes = deep.transpose(2, 0, 1)
    assert_shows(tiff(planes, photometric="rgb", planarconfig="separate", compression="zlib"), COLOUR)
    assert "by plane" in cause_of(tiff(planes, photometric="rgb", planarconfig="separate"))
    assert_shows(tiff(65535 - deep[..., 0], photometric="miniswhite"), RGB)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("compression", [None, "tiff_lzw"])
@pytest.mark.parametrize("share", [0.45, 0.6, 0.7, 0.9])
def test_the_pages_before_a_cut_are_kept(compression, share):
    content = saved(_sign, "TIFF", save_all=True, append_images=[_sign] * 2, compression=compression)
    found = []
    with pytest.raises(InputError, match="cut short"):
        found.extend(pixels.pages(content[: int(share * len(content))]))
    assert found[0].number == 1 and all(np.array_equal(page.rgb, RGB) for page in found)


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("hidden", [0, 255])
def test_ink_on_a_clear_background_shows(ink, hidden):
    alpha = 255 - GREY
    shade = np.where(alpha > 0, ink, hidden).astype(np.uint8)
    rgba, expected = np.dstack([shade, shade, shade, alpha]), 255 - RGB if ink else RGB
    deep = cv2.imencode(".png", rgba.astype(np.uint16) * 257)[1].tobytes()
    for source in (
        rgba,
        rgba / 255,
        deep,
        saved(rgba, "PNG"),
        saved(rgba[..., 2:], "PNG"),
        saved(rgba, "TIFF"),
    ):
        assert_shows(source, expected, 0.1)


def test_a_palette_with_a_clear_entry():
    image = Image.fromarray((GREY < 128).astype(np.uint8), "P")
    image.putpalette([255] * 6)
    assert_shows(saved(image, "PNG", transparency=0), (RGB < 128) * 255)


def test_black_and_white_ink_together_both_show():
    shade = np.vstack([np.zeros_like(GREY), np.full_like(GREY, 255)])
    rgb = pixels.load(np.dstack([shade, np.vstack([255 - GREY] * 2)]))
    assert (rgb[0, 0, 0], rgb[:48].min(), rgb[48:].max()) == (128, 0, 255)


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY[..., None],
        RGB / 255,
        RGB.astype(np.float32),
        (RGB / 255).astype(np.float16),
        RGB / 127.5 - 1,
        RGB.astype(np.int64),
        np.asfortranarray(RGB),
        np.repeat(RGB, 2, 1)[:, ::2, ::-1],
        np.dstack([RGB, np.full_like(GREY, 255)]),
    ],
)
def test_each_kind_of_array(array):
    before = array.copy()
    assert_shows(array, RGB)
    assert np.array_equal(array, before)


def test_booleans_and_floats_that_overshoot():
    assert_shows(GREY > 127, (RGB > 127) * 255)
    rough = GREY / 255
    rough[0, :3] = 1.1, np.nan, -0.05
    assert_shows(rough, RGB, 0.2)


def test_a_plain_array_is_not_copied():
    assert np.shares_memory(pixels.load(RGB), RGB)


def test_bytes_and_open_files():
    content = saved(COLOUR, "PNG")
    for source in (bytearray(content), memoryview(content), io.BytesIO(content)):
        assert_shows(source, COLOUR)


def test_pages_differ_in_size_and_mode():
    deep = COLOUR.astype(np.uint16) * 257
    found = list(pixels.pages(tiff(GREY, COLOUR[:20], deep, GREY > 127)))
    assert [page.number for page in found] == [1, 2, 3, 4]
    for page, expected in zip(found, [RGB, COLOUR[:20], COLOUR, (RGB < 128) * 255], strict=True):
        assert np.array_equal(page.rgb, expected)


def test_previews_and_animation_are_not_pages():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(RGB[::4, ::4], subfiletype=1)
        writer.write(RGB)
    animated = saved(_sign, "GIF", save_all=True, append_images=[Image.fromarray(255 - GREY)])
    for content, count in ((file.getvalue(), 1), (animated, 2)):
        ((number, rgb, frames),) = pixels.pages(content)
        assert (number, frames) == (None, count) and np.array_equal(rgb, RGB)


def test_each_bad_input_says_why(tmp_path):
    assert cause_of(b"") == "the file is empty"
    assert "not an image" in cause_of(b"<html></html>")
    assert "PDF" in cause_of(b"%PDF-1.7")
    assert "textspot video" in cause_of(b"\0\0\0\x20ftypisom\0\0")
    assert "not an image" in cause_of(saved(RGB, "EPS"))
    assert cause_of(tmp_path / "gone.jpg") == "no such file or directory"
    assert cause_of(tmp_path) == "is a directory"
    assert "shape (3, 48, 96)" in cause_of(RGB.transpose(2, 0, 1))
    assert "no pixels" in cause_of(RGB[:0])
    assert "must be a path" in cause_of(None)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF"])
def test_a_file_cut_short_says_so(format, capfd):
    content = saved(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), format)
    assert "cut short" in cause_of(content[: len(content) * 2 // 3])
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("side", [16_001, 100_000])
def test_a_huge_image_is_refused_from_its_header(side):
    content = bytearray(saved(GREY, "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    assert "more than 256 megapixels" in cause_of(content)


@settings(max_examples=200)
@given(
    arrays.arrays(arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
)
def test_any_array_gives_pixels_or_our_error(array):
    try:
        rgb = pixels.load(array)
    except InputError as error:
        assert "damaged" not in error.cause
    else:
        assert rgb.shape == (*array.shape[:2], 3) and rgb.dtype == np.uint8


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=200)
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"]), st.integers(0, 200), st.integers(0, 255)
)
def test_any_damage_gives_pixels_or_our_error(format, place, byte):
    content = bytearray(saved(COLOUR, format))
    content[place] = byte
    try:
        assert pixels.load(content).shape[2] == 3
    except InputError as error:
        assert error.source == "<bytearray>"


@pytest.mark.needs("convert")
def test_public_samples_decode_as_imagemagick_does(data):
    paths = [
        path for path in (data / "formats").rglob("*") if path.suffix.lower() in (".png", ".jpg", ".heic")
    ]
    assert len(paths) > 100
    for path in paths:
        lossy = path.suffix != ".png"
        # `-set` keeps the stored values where a PNG declares a gamma.
        to_srgb = ["-colorspace"] if lossy else ["-set", "colorspace"]
        command = ["convert", path, "-auto-orient", *to_srgb, "sRGB", "-depth", "8", "rgba:-"]
        rgb = pixels.load(path)
        theirs = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.uint8)
        theirs = theirs.reshape(*rgb.shape[:2], 4)
        colour, alpha = theirs[..., :3], theirs[..., 3:] / np.float32(255)
        shown = (
            colour * alpha + background * (1 - alpha)
            for background in ((0, 128, 255) if alpha.min() < 1 else (0,))
        )
        errors = [np.abs(picture - rgb) for picture in shown]
        assert min(error.mean() if lossy else error.max() for error in errors) <= 2, path.name
