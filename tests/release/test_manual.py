"""Programs that follow release 0.1.0's manual keep working."""

import inspect
import re
from pkgutil import resolve_name

import pytest
import typer

from tests.manual import blocks, run_page
from textspot import cli, flows

TRAINS = ("torch", "onnx")
PAGES = {
    "README.md": (),
    "textspot/model/CARD.md": (),
    **{
        f"docs/{name}.md": ()
        for name in [
            "architecture",
            "benchmarks",
            "clusters",
            "detectors",
            "evaluating",
            "formats",
            "label-formats",
        ]
    },
    **{f"docs/{name}.md": () for name in ("methods", "plates", "reading", "store", "thesis")},
    "docs/networks.md": TRAINS,
    "docs/training.md": TRAINS,
    "docs/video.md": ("av",),
}
# What its prose and tables name, beside the snippets.
NAMED = {
    "textspot": "Detector Reader LocatedWord Word InputError UsageError export.save stages.stage",
    "textspot.datasets": "saving.save_dataset",
    "textspot.detect": "swt.polarity.block_polarity regions.RegionDetector",
    "textspot.phase": "Bands scale_space luift_points luift_descriptors",
    "textspot.video": "plan samples join",
}


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=pytest.mark.needs(*needs)) for page, needs in PAGES.items()]
)
def test_a_pages_commands_and_snippets_still_work(
    page, release, release_model, tmp_path, monkeypatch, cluster
):
    monkeypatch.chdir(tmp_path)
    run_page(release / page, monkeypatch, trains=True)


def test_no_page_is_left_out(release):
    assert {str(page.relative_to(release)) for page in release.rglob("*.md") if blocks(page)} == PAGES.keys()


def test_what_the_prose_names_is_where_it_was():
    for package, names in NAMED.items():
        assert all(callable(resolve_name(f"{package}.{name}")) for name in names.split())


def test_every_option_in_its_tables_is_still_taken(release):
    commands = typer.main.get_command(cli._application(cli.COMMANDS)).commands
    taken = {
        option for each in commands.values() for p in each.params for option in (*p.opts, *p.secondary_opts)
    }
    text = "".join((release / page).read_text(encoding="utf-8") for page in PAGES)
    first_cells = "".join(re.findall(r"^\| (`--.*?) \|", text, re.MULTILINE))
    listed = set(re.findall(r"--[a-z-]+", first_cells))
    assert len(listed) > 30 and listed <= taken
    for name in ("batch", "evaluate", "train"):
        options = {parameter.name for parameter in commands[name].params} - {"json"}
        assert options <= inspect.signature(getattr(flows, name)).parameters.keys()
