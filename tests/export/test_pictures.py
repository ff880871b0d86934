import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from textspot import geometry, layout, overlay
from textspot.export.masks import ink_mask
from textspot.io.typeface import dejavu
from textspot.scene import Glyph, Scene, Word


def scene_of(polygon, **fields):
    return Scene(width=300, height=200, lines=layout.arrange([Word(text="Hotel", polygon=polygon, **fields)]))


@pytest.mark.parametrize("angle", [0, 30])
@pytest.mark.parametrize("face", ["Sans", "Sans-Bold"])
@pytest.mark.parametrize(
    ("ink", "background"),
    [((0, 0, 0), (250, 250, 250)), ((255, 255, 255), (0, 40, 160)), ((220, 30, 30), (30, 130, 30))],
)
def test_ink_is_told_from_its_background(ink, background, face, angle):
    cover = Image.new("L", (300, 200))
    ImageDraw.Draw(cover).text((60, 70), "Hotel", 255, dejavu(56, face))
    turn = cv2.getRotationMatrix2D((150, 100), angle, 1)
    polygon = cv2.transform(geometry.upright_box(*cover.getbbox())[None], turn)[0]
    alpha = cv2.warpAffine(np.asarray(cover), turn, (300, 200))[..., None] / 255
    light = np.linspace(0.6, 1, 300)[:, None]
    rgb = ((alpha * ink + (1 - alpha) * background) * light).astype(np.uint8)
    found, truth = ink_mask(rgb, scene_of(polygon)) > 0, alpha[..., 0] > 0.5
    assert (found & truth).sum() / (found | truth).sum() > 0.88


def test_coarse_glyphs_give_an_exact_mask_with_the_dot_that_they_lack():
    rgb = np.full((200, 300, 3), 220, np.uint8)
    rgb[71:121, 51:58] = rgb[71:121, 81:88] = rgb[57:64, 81:88] = 30
    glyphs = tuple(Glyph(left, 72, np.ones((12, 2), bool), 4.0) for left in (52, 80))
    mask = ink_mask(rgb, scene_of(geometry.upright_box(50, 56, 90, 122), glyphs=glyphs))
    assert np.array_equal(mask > 0, rgb[..., 0] == 30)


def test_a_detectors_glyphs_are_scaled_and_clipped():
    glyphs = (Glyph(10, 20, np.ones((5, 4), bool), 2.0), Glyph(-2, 197, np.ones((5, 4), bool)))
    mask = ink_mask(
        np.zeros((200, 300, 3), np.uint8), scene_of(geometry.upright_box(0, 0, 9, 9), glyphs=glyphs)
    )
    assert mask[20:30, 10:18].all() and mask[197:, :2].all() and np.count_nonzero(mask) == 86


@pytest.mark.parametrize(
    "box", [(0, 0, 1, 1), (-50, -50, -9, -9), (400, 10, 500, 30), (5, 5, 5, 5), (0, 0, 300, 200)]
)
@pytest.mark.parametrize("size", [(1, 1), (200, 300)])
def test_a_blank_image_has_no_ink_wherever_the_word_is(box, size):
    rgb, scene = np.full((*size, 3), 200, np.uint8), scene_of(geometry.upright_box(*box))
    assert not ink_mask(rgb, scene).any()
    assert overlay.draw(rgb, scene.words).shape == rgb.shape


def test_the_overlay_outlines_and_labels_a_word_on_a_copy():
    rgb = np.full((200, 300, 3), 255, np.uint8)
    drawn = overlay.draw(rgb, scene_of(geometry.upright_box(50, 100, 250, 140)).words)
    assert tuple(drawn[139, 150]) == overlay.CONFIDENT
    assert drawn[70:99, 50:110].min() < 30
    assert rgb.min() == drawn[105:135, 60:240].min() == 255
