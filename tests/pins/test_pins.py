"""A store reuses whatever has the same key, so a stage's output must not change unless its key does."""

import pytest

from tests.conftest import lacking
from tests.pins.__main__ import refreshed
from tests.pins.stages import STAGES, recorded, renderer
from textspot import layout, spotter


@pytest.mark.parametrize(
    "title", [pytest.param(title, marks=pytest.mark.needs(*stage.needs)) for title, stage in STAGES.items()]
)
def test_an_output_changes_only_with_its_key(title):
    if STAGES[title].renders and renderer() != recorded()["renderer"]:
        lacking(f"the libraries that rendered the pins, {recorded()['renderer']}")
    old = recorded().get(title, {})
    pins, stale = refreshed(STAGES[title], old)
    assert not stale, "stores would reuse the old output: raise the stage's version, then run `make pins`"
    assert pins and pins == old, "a key has changed: run `make pins`"


def test_a_forgotten_version_is_caught_and_cannot_be_pinned(monkeypatch):
    stage = STAGES["correction and layout"]
    old, _ = refreshed(stage, {})
    arrange = layout.arrange
    monkeypatch.setattr(layout, "arrange", lambda words: arrange(words)[::-1])
    assert refreshed(stage, old) == (old, ["results"])

    monkeypatch.setattr(spotter, "_VERSION", spotter._VERSION + 1)
    pins, stale = refreshed(stage, old)
    assert not stale and pins["results"]["output"] != old["results"]["output"]
