import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from textspot import Line, geometry, video
from textspot.io import files
from textspot.io.typeface import dejavu
from textspot.video import changes
from textspot.video.frames import frames

pytestmark = pytest.mark.needs("av")
ONE = 1 << 16


def caption(text, x=20, ink="white", ground="navy", size=24):
    image = Image.new("RGB", (256, 96), ground)
    ImageDraw.Draw(image).text((x, 30), text, ink, dejavu(size))
    return np.array(image)


def write(path, pictures, *, format="rgb24", matrix=None, options=(), **context):
    import av

    with av.open(path, "w") as container:
        stream = container.add_stream("h264", 10, width=256, height=96, options={"crf": "5", **dict(options)})
        stream.codec_context.pix_fmt = "yuv444p"
        for name, value in context.items():
            setattr(stream.codec_context, name, value)
        if matrix:
            stream.set_display_matrix(matrix)
        for picture in pictures:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def first_frame(path):
    return next(frames(files.at(path))).rgb()


def distance(one, other):
    assert one.shape == other.shape
    return cv2.absdiff(one, other).mean()


@pytest.mark.needs("ffmpeg")
@pytest.mark.parametrize("signs", [(1, 1), (-1, 1), (1, -1), (-1, -1)])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_every_turn_and_mirroring_is_shown_as_ffmpeg_shows_it(tmp_path, signs, is_transposed):
    one, other = ONE * signs[0], ONE * signs[1]
    matrix = [0, one, 0, other, 0, 0] if is_transposed else [one, 0, 0, 0, other, 0]
    path = write(tmp_path / "v.mp4", [caption("Mirror")], matrix=[*matrix, 0, 0, 1 << 30])
    subprocess.run(["ffmpeg", "-v", "error", "-i", path, tmp_path / "shown.png"], check=True)
    assert distance(first_frame(path), np.array(Image.open(tmp_path / "shown.png"))) < 1


@pytest.mark.parametrize("options", [{"flags": "+ildct"}, {}], ids=["flagged", "unflagged"])
def test_interlaced_text_that_moves_is_shown_once(tmp_path, options):
    first, woven = caption("Moving", 20), caption("Moving", 28)
    woven[::2] = first[::2]
    shown = first_frame(write(tmp_path / "v.mp4", [woven], options=options))
    first[1:-1:2] = first[:-2:2] // 2 + first[2::2] // 2
    assert cv2.absdiff(shown, first).max() < 100 < 200 < cv2.absdiff(woven, first).max()


def test_small_progressive_text_keeps_all_its_rows(tmp_path):
    picture = caption("Seize these 35 EBES = 8 seas", size=9)
    assert cv2.absdiff(first_frame(write(tmp_path / "v.mp4", [picture])), picture).max() < 40


@pytest.mark.parametrize("is_full_range", [False, True])
def test_ycgco_gives_the_true_colours(tmp_path, is_full_range):
    picture = caption("Colour", ink="gold", ground="teal")
    to_ycgco = np.array([[1, 2, 1], [-1, 2, -1], [2, 0, -2]]) / 4 * (1 if is_full_range else 219 / 255)
    planes = (picture @ to_ycgco.T + (0 if is_full_range else 16, 128, 128)).round().astype(np.uint8)
    tags = {"colorspace": 8, "color_range": 1 + is_full_range}
    path = write(tmp_path / "v.mp4", [planes.transpose(2, 0, 1)], format="yuv444p", **tags)
    assert distance(first_frame(path), picture) < 2


@pytest.mark.parametrize("matrix", range(1, 15))
def test_grey_text_is_shown_under_every_matrix_of_coefficients(tmp_path, matrix):
    picture = caption("Grey", ground="dimgrey")
    planes = np.full((3, 96, 256), 128, np.uint8)
    planes[0] = 16.5 + picture[..., 0] * (219 / 255)
    path = write(tmp_path / "v.mp4", [planes], format="yuv444p", colorspace=matrix)
    assert distance(first_frame(path), picture) < 2


def test_black_text_on_nothing_is_visible(tmp_path):
    alpha = caption("Clear", ground="black")[..., 0]
    page = Image.fromarray(np.dstack([np.zeros((96, 256, 3), np.uint8), alpha]))
    page.save(tmp_path / "v.png", save_all=True, append_images=[page.rotate(180)])
    assert distance(first_frame(tmp_path / "v.png")[..., 0], 255 - alpha) < 1


def test_an_encoder_that_refines_a_still_picture_changes_nothing(tmp_path):
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 40, (96, 256, 3)), (0, 0), 1.5)
    picture = (caption("Still", ground="grey") + texture).clip(0, 255).astype(np.uint8)
    path = write(tmp_path / "v.mp4", [picture] * 20, options={"crf": "23", "preset": "veryfast"})
    first, *later = (changes.thumbnail(frame.rgb()) for frame in frames(files.at(path)))
    assert not any(changes.has_changed(first, each) for each in later)


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize(
    ("ink", "ground"), [((28, 28, 28), (20, 20, 20)), ((0, 130, 0), (255, 0, 0)), ("white", "black")]
)
def test_a_change_of_text_is_told_from_noise(ink, ground, noise):
    rng = np.random.default_rng(0)

    def seen(text):
        picture = caption(text, ink=ink, ground=ground, size=32) + rng.normal(0, noise, (96, 256, 3))
        return changes.thumbnail(picture.clip(0, 255).round().astype(np.uint8))

    assert changes.has_changed(seen("Gate 1"), seen("Gate 7"))
    assert not changes.has_changed(seen("Gate 1"), seen("Gate 1"))


@pytest.mark.parametrize(("ink", "ground"), [((28, 28, 28), (20, 20, 20)), ((0, 130, 0), (255, 0, 0))])
def test_dim_text_and_text_of_another_hue_are_read_again_when_they_change(tmp_path, ink, ground):
    texts = ["GARDEN", "MARKET", "STATION"]
    pictures = [caption(text, ink=ink, ground=ground) for text in texts]

    class Matcher:
        def read_lines(self, rgb):
            text = texts[np.argmin([cv2.norm(rgb, picture) for picture in pictures])]
            return [Line(text=text, polygon=geometry.upright_box(20, 30, 120, 60))]

    path = write(tmp_path / "v.mp4", np.repeat(pictures, 10, axis=0))
    assert [(track.text, round(track.start)) for track in video.read(path, Matcher())] == [
        *zip(texts, range(3), strict=True)
    ]
