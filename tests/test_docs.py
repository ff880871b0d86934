"""The manual's commands, snippets and links work."""

import re
from pathlib import Path

import pytest

from benchmarks.__main__ import SECTIONS
from tests.manual import blocks, run_page

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "textspot/model/CARD.md",
    *sorted(ROOT.glob("docs/*.md")),
]
NEEDS = {"video.md": ["av"]}


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=pytest.mark.needs(*NEEDS.get(page.name, ())))
        for page in PAGES
        if blocks(page)
    ],
)
def test_a_pages_commands_and_snippets_work(page, tmp_path, monkeypatch, cluster):
    monkeypatch.chdir(tmp_path)
    run_page(page, monkeypatch)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_scripts_exist(page):
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
    assert all((ROOT / script).exists() for script in re.findall(r"benchmarks/\w+\.py", text))
    for names in re.findall(r"(?:python -m\sbenchmarks |Section `)(\w[\w ]*(?:-\w+)?)", text):
        assert set(names.split()) <= SECTIONS.keys()


@pytest.mark.parametrize("section", SECTIONS)
def test_each_benchmark_exists_and_the_manual_names_it(section):
    assert (ROOT / f"benchmarks/{SECTIONS[section].split()[0]}.py").exists()
    assert re.search(f"[` ]{section}[` ]", (ROOT / "docs/benchmarks.md").read_text(encoding="utf-8"))


def test_the_architecture_page_gives_each_folder_its_job():
    listed = set(re.findall(r"`([\w/]+)/`", (ROOT / "docs/architecture.md").read_text(encoding="utf-8")))
    sources = (
        path
        for top in ("textspot", "flows", "tasks", "storage")
        for path in (ROOT / top).rglob("__init__.py")
    )
    assert {str(path.parent.relative_to(ROOT)) for path in sources} <= listed
    assert all((ROOT / folder).is_dir() for folder in listed)
