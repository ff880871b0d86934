import numpy as np
import pytest

from textspot.datasets.examples import draw, pack, unpack
from textspot.detect.regions.boosting import Boosting, Trees, export_trees, fit_classifier
from textspot.detect.regions.training import classifiers


def ring(seed, count=1500):
    features = np.random.default_rng(seed).normal(size=(count, 4)).astype(np.float16)
    return {"features": features, "label": (np.hypot(*features[:, :2].T) < 1).astype(np.int8)}


@pytest.mark.parametrize("max_depth", [1, 3, 6])
def test_plain_arrays_give_scikit_learns_decision_function(max_depth):
    classifier = fit_classifier(*ring(0).values(), Boosting(max_depth=max_depth, n_estimators=25))
    for features in (ring(0)["features"], ring(1, 131)["features"]):
        expected = classifier.decision_function(features.astype(np.float32))
        np.testing.assert_allclose(
            Trees(export_trees(classifier)).log_odds(features) / 2, expected, atol=2e-3
        )


def test_the_search_keeps_the_setting_that_does_best_on_the_other_fold():
    folds = [[ring(0)], [ring(1)]]
    settings = [Boosting(max_depth=1, n_estimators=2), Boosting(max_depth=4, n_estimators=30)]
    fits = [
        classifiers.fit(folds[fold], folds[1 - fold], fold, setting, 999, 0)
        for setting in settings
        for fold in (0, 1)
    ]
    trees, unseen = Trees(classifiers.choose(fits)), ring(2)
    assert len(trees.arrays["leaf"]) == 60
    assert ((trees.log_odds(unseen["features"]) > 0) == unseen["label"]).mean() > 0.95
    np.testing.assert_array_equal(trees.unseen_by(0).arrays["leaf"], fits[3]["leaf"])


def test_examples_of_one_class_give_a_constant():
    batch = ring(0) | {"label": np.zeros(1500, np.int8)}
    assert (Trees(classifiers.fit([batch], [], 0, Boosting(), 99, 0)).log_odds(batch["features"]) < -4).all()


def test_a_draw_is_bounded_per_class_and_keeps_rows_whole():
    batches = [{"label": np.arange(90) % 3 - 1, "row": np.arange(90) + 900 * batch} for batch in range(4)]
    drawn = draw(batches, ["row"], by="label", limit=25, seed=0, other_limits={1: 500})
    assert np.bincount(drawn["label"]).tolist() == [25, 120]
    np.testing.assert_array_equal(drawn["row"] % 3 - 1, drawn["label"])


def test_arrays_of_unlike_shapes_survive_packing():
    items = [
        {"a": np.ones((2, 3)), "b": np.arange(4)},
        {"a": np.empty((0, 3))},
        {"a": np.eye(2), "b": np.arange(1)},
    ]
    np.testing.assert_equal(unpack(pack(items)), items)
