import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textspot.phase import Bands, monogenic, phase_congruency, scale_space
from textspot.phase.spectrum import Spectrum

Y, X = np.mgrid[:96, :128]


def step(contrast=100.0):
    """An edge through the middle of column 64."""
    return 50 + contrast * np.clip(X - 63.5, 0, 1)


def test_phase_tells_light_lines_edges_and_dark_lines_apart():
    line = 100.0 * (X == 64)
    assert monogenic(line).phase[48, 64] == pytest.approx(0, abs=0.02)
    assert monogenic(step()).phase[48, 64] == pytest.approx(np.pi / 2, abs=0.02)
    assert monogenic(-line).phase[48, 64] == pytest.approx(np.pi, abs=0.02)


@given(st.floats(-3.1, 3.1))
def test_direction_points_from_dark_to_light(angle):
    image = 100 * np.tanh((X - 64) * np.cos(angle) + (Y - 48) * np.sin(angle))
    signal = monogenic(image)
    assert abs(np.exp(1j * signal.direction[48, 64]) - np.exp(1j * angle)) < 0.03
    assert abs(np.sin(signal.orientation[48, 64] - angle)) < 0.03
    assert 0 <= signal.orientation.min() <= signal.orientation.max() <= np.float32(np.pi)


def test_a_wave_has_the_energy_that_the_filters_pass():
    frequency = 1 / 16
    gain = np.exp(-2 * np.pi * 0.375 * frequency) - np.exp(-2 * np.pi * 3 * frequency)
    energy = monogenic(10 * np.cos(2 * np.pi * frequency * (X + 0.5))).energy
    assert energy[:, 40:88] == pytest.approx(10 * gain, rel=0.01)


def test_the_bands_add_up_and_a_stack_is_done_image_by_image():
    stack = np.random.default_rng(0).uniform(0, 255, (3, 37, 50))
    bands = list(scale_space(stack))
    assert len(bands) == 3
    for part in ("even", "odd_x", "odd_y"):
        total = sum(getattr(band, part) for band in bands)
        np.testing.assert_allclose(total[1], getattr(monogenic(stack[1]), part), atol=1e-3)


@pytest.mark.parametrize("contrast", [2, 20, 200, -40])
def test_congruency_peaks_on_an_edge_whatever_its_contrast(contrast):
    strength = phase_congruency(step(contrast), noise=0).strength
    assert strength[48].argmax() == 64
    assert strength[48, 64] == pytest.approx(phase_congruency(step(), noise=0).strength[48, 64], abs=0.01)
    assert strength[48, 64] > 0.7 > 0.3 > strength[48, 70]


def test_noise_is_discounted_and_the_edge_in_it_is_not():
    noise = np.random.default_rng(0).normal(0, 4, X.shape)
    assert (phase_congruency(noise).strength > 0.1).mean() < 0.01
    assert (phase_congruency(noise, noise=0).strength > 0.1).mean() > 0.9
    assert phase_congruency(step() + noise).strength[:, 64].mean() > 0.5


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([0, 255]))
def test_congruency_lies_between_zero_and_one_at_any_size(height, width, spread):
    image = 7 + spread * np.random.default_rng(0).random((height, width))
    strength = phase_congruency(image).strength
    assert strength.shape == image.shape
    assert 0 <= strength.min() <= strength.max() <= (1 if spread else 0.05)


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="grey image"):
        monogenic(np.zeros(5))
    with pytest.raises(ValueError, match="grey image"):
        phase_congruency(np.zeros((40, 40, 3)))
    with pytest.raises(ValueError, match="ratio"):
        Bands(ratio=2)
    with pytest.raises(ValueError, match="two bands"):
        phase_congruency(step(), bands=Bands(count=1))


@given(st.integers(1, 70), st.integers(1, 70))
def test_a_band_is_what_the_complex_transform_gives(height, width):
    spectrum = Spectrum(np.random.default_rng(0).uniform(0, 255, (height, width)), 3)
    _, rows, columns = spectrum.inside
    margins = [
        (each.start, size - each.stop) for each, size in zip((rows, columns), spectrum.shape, strict=True)
    ]
    padded = np.pad(np.random.default_rng(0).uniform(0, 255, (height, width)), margins, mode="symmetric")
    v, u = np.meshgrid(*map(np.fft.fftfreq, padded.shape), indexing="ij")
    radius = np.hypot(u, v)
    band = np.fft.fft2(padded) * (np.exp(-2 * np.pi * 0.5 * radius) - np.exp(-2 * np.pi * 2 * radius))
    expected = [np.fft.ifft2(band * riesz / (radius + 1e-12)).real for riesz in (radius, 1j * u, 1j * v)]
    np.testing.assert_allclose(spectrum.band(2, 0.5), expected, atol=2e-3)
