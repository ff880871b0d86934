import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot import geometry
from textspot.datasets import Label, degrade
from textspot.datasets.degrade import CLEAN, SWEEPS, Condition, conditions
from textspot.errors import UsageError
from textspot.scene import Char, as_polygon

BOX = as_polygon(geometry.upright_box(20, 30, 100, 50))
LABELS = (Label(BOX, "A", chars=(Char(text="A", polygon=BOX),)),)
GREY = np.full((120, 160, 3), 120, np.uint8)

moves = st.one_of(
    st.builds(Condition, st.just("rotation"), st.floats(-180, 180)),
    st.builds(Condition, st.just("shear"), st.floats(-1, 1)),
    st.builds(Condition, st.just("scale"), st.floats(0.5, 2)),
)


@given(moves)
def test_labels_and_masks_move_with_the_ink(condition):
    image = np.zeros_like(GREY)
    image[30:50, 20:100] = 255
    moved, (label,) = condition.apply(image, LABELS)
    ink = moved[..., 0] > 127
    np.testing.assert_allclose(np.argwhere(ink).mean(0)[::-1] + 0.5, np.mean(label.polygon, 0), atol=0.55)
    np.testing.assert_allclose(label.chars[0].polygon, label.polygon, atol=0.06)
    assert (condition.apply_to_mask(image[..., 0] > 0) == ink).all()


def test_a_turn_is_counter_clockwise_and_loses_no_corner():
    turned, (label,) = degrade.rotation(GREY, LABELS, 45)
    assert geometry.angle_of(label.polygon) == pytest.approx(45)
    assert turned.shape == (198, 198, 3)


def test_hard_shadows_leave_a_tenth_of_the_light_over_half_the_photo():
    shaded, _ = degrade.shadows(GREY, (), 0.1, seed=3)
    assert set(np.unique(shaded)) == {12, 120}
    assert np.mean(shaded == 12) == pytest.approx(0.5, abs=0.03)


def test_noise_has_its_deviation_and_follows_its_seed():
    first, again, other = (degrade.noise(GREY, (), 20, seed)[0] for seed in (1, 1, 2))
    assert (first.mean(), first.std()) == pytest.approx((120, 20), abs=0.3)
    assert (first == again).all() and (first != other).any()


def test_levels_saturate_and_do_not_wrap():
    assert degrade.brightness(GREY, (), 200)[0].min() == 255
    assert degrade.brightness(GREY, (), -200)[0].max() == 0
    assert degrade.contrast(GREY, (), 0.5)[0].max() == 60


def test_a_lower_lamp_lights_less_evenly():
    low, high = (degrade.uneven_light(GREY, (), level)[0] for level in (10, 50))
    assert low.max() == high.max() == 120 and low.min() < high.min() < 120


@pytest.mark.parametrize("name", [name for name, sweep in SWEEPS.items() if sweep.neutral is not None])
def test_the_neutral_level_changes_nothing(name):
    image = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)
    same, labels = Condition(name, SWEEPS[name].neutral).apply(image, LABELS)
    assert (same == image).all() and labels == LABELS


def test_every_level_takes_a_tiny_crop():
    for condition in conditions("all"):
        image, labels = condition.apply(GREY[:1, :2], (Label((), "A"),))
        assert image.dtype == np.uint8 and image.shape[2] == 3 and labels == (Label((), "A"),)


def test_sweeps_are_chosen_by_name_and_level():
    assert conditions(()) == [CLEAN]
    chosen = conditions(["rotation=-45, 45", "blur", "blur=1"])
    assert " ".join(map(str, chosen)) == "clean rotation=-45 rotation=45 blur=1 blur=2 blur=4"


@pytest.mark.parametrize("choice", ["fog", "noise=", "noise=nan", "scale=0", "shadows=2"])
def test_a_wrong_sweep_is_refused(choice):
    with pytest.raises(UsageError):
        conditions(choice)
