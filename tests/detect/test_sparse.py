import numpy as np
import pytest

from textspot.detect.sparse import training
from textspot.detect.sparse.coding import MIN_CORRELATION, POOLS, pooled_responses, standardised
from textspot.errors import UsageError

RNG = np.random.default_rng(0)
ATOMS = standardised(RNG.normal(0, 50, (64, 64)), 0).astype(np.float32)


def test_a_cells_response_is_the_mean_rectified_correlation_of_its_patches():
    grey = np.random.default_rng(1).uniform(0, 255, (43, 50)).astype(np.float32)
    patches = [grey[y : y + 8, x : x + 8].ravel() for y in range(13, 21, 2) for x in range(21, 29, 2)]
    expected = np.maximum(np.abs(standardised(np.array(patches)) @ ATOMS.T) / 64 - MIN_CORRELATION, 0).mean(0)
    responses = pooled_responses(grey, ATOMS)
    assert responses.shape == (6, 7, 65 * len(POOLS)) and expected.any()
    np.testing.assert_allclose(responses[2, 3, :64], expected, atol=1e-5)
    np.testing.assert_allclose(pooled_responses(255 - grey, ATOMS), responses, atol=1e-3)


def test_text_atoms_near_the_background_are_pruned_but_some_always_stay():
    background = np.vstack([ATOMS[:30], -ATOMS[30:]])
    assert (
        training.prune({"atoms": ATOMS}, {"atoms": background})["kept"].tolist() == [False] * 30 + [True] * 34
    )
    nearly = ATOMS + np.linspace(0, 0.1, 64)[:, None]
    assert training.prune({"atoms": ATOMS}, {"atoms": nearly})["kept"].sum() == training.MIN_ATOMS


def test_a_dictionary_is_learnt_from_its_own_class():
    batch = {"patch": np.vstack([ATOMS, -ATOMS]).repeat(5, 0), "label": np.repeat([1, 0], 320)}
    atoms = training.dictionary([batch], label=1, limit=1000, seed=0)["atoms"].astype(np.float32)
    assert np.median((ATOMS @ atoms.T).max(1)) / 64 > 0.99


def test_too_few_patches_get_a_plain_message():
    with pytest.raises(UsageError, match="more scenes"):
        training.dictionary([{"patch": ATOMS[:3], "label": np.ones(3, int)}], label=1, limit=9, seed=0)
