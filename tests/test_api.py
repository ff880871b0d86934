"""Each name on the API page has a NumPy-style docstring with its parameters, and an example that works."""

import doctest
import inspect
import re
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
from PIL import Image

import textspot
from tests import manual

PAGE = Path(__file__).parents[1] / "docs/api.md"
NAMES = re.findall(r"`(textspot\.[\w.]+)`", PAGE.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", NAMES)
def test_the_docstring_lists_the_parameters(name):
    documented = resolve_name(name)
    section = re.search(r"^Parameters\n-+\n(.*?)\n\n", inspect.getdoc(documented), re.MULTILINE | re.DOTALL)
    listed = re.findall(
        r"\w+", " ".join(re.findall(r"^[\w*][^:\n]*", section[1] if section else "", re.MULTILINE))
    )
    has_signature = name not in ("textspot.Detector", "textspot.Reader", "textspot.UsageError")
    parameters = inspect.signature(documented).parameters if has_signature else ()
    assert listed == [each for each in parameters if each != "self"]


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.needs(*["av"] * (".video." in name))) for name in NAMES]
)
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    manual.make_inputs()
    if ".video." in name:
        manual.film(Image.open("car.jpg"))
    if ".flows." in name:
        manual.make_training_data()
        request.getfixturevalue("cluster")
    documented = resolve_name(name)
    names = {**vars(inspect.getmodule(documented)), "np": np, "textspot": textspot}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(documented), names, name, None, None)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert attempted and not failed


def test_the_page_has_whatever_the_manuals_snippets_import():
    for page in PAGE.parent.glob("*.md"):
        for module, imported in re.findall(
            r"^from (textspot\S*) import (.*)", page.read_text("utf-8"), re.MULTILINE
        ):
            for name in (f"{module}.{each}" for each in imported.split(", ")):
                assert name in NAMES or inspect.ismodule(resolve_name(name)), name
