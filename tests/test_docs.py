"""The manual's commands and snippets, run on small stand-ins for the files that they name."""

import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest
import typer
import xarray
from PIL import Image, ImageDraw, ImageFont

import textspot
from benchmarks.__main__ import SECTIONS
from textspot import cli
from textspot.datasets import open_dataset
from textspot.datasets.synthetic.fonts import BUNDLED

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "textspot/model/CARD.md",
    *sorted(ROOT.glob("docs/*.md")),
]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These need other machines or the public data, never end, or take minutes; their options are only checked.
NOT_RUN = re.compile(r"s3://|--scheduler|\$|^textspot serve|^textspot train (?!--quick)|--model (?!model)")
SIGNATURES = re.compile(r"\(Protocol\)|\*\*options")


def blocks(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def commands(block):
    lines = (line.split("| ")[-1].strip() for line in block.replace("\\\n", " ").splitlines())
    return [line for line in lines if line.startswith("textspot ")]


def sign(text):
    image = Image.new("RGB", (360, 160), "white")
    font = ImageFont.truetype(BUNDLED / "DejaVuSans.ttf", 48)
    ImageDraw.Draw(image).text((40, 50), text, "black", font)
    return image, ImageDraw.Draw(image).textbbox((40, 50), text, font)


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (shop, box), (car, _) = sign("MARKET"), sign("AB12 CDE")
    label = "{}, {}, {}, {}, MARKET\n".format(*box)
    for folder in map(Path, ("photos", "icdar2013/train", "icdar2013/test")):
        folder.mkdir(parents=True)
        shop.save(folder / "img_1.jpg")
        (folder / "gt_img_1.txt").write_text(label)
    for archive, name in (("gt.zip", "gt_img_1.txt"), ("submission.zip", "res_img_1.txt")):
        with zipfile.ZipFile(archive, "w") as file:
            file.writestr(name, label)
    shop.save("shop.jpg")
    shop.save("fax.tif", save_all=True, append_images=[car])
    Path("cars").mkdir()
    car.save("car.jpg")
    car.save("cars/car.jpg")
    Path("validation.txt").write_text("img_2.jpg\n")
    return tmp_path


def film(frame):
    import av

    with av.open("talk.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=frame.width, height=frame.height)
        for picture in [*(av.VideoFrame.from_image(frame) for _ in range(10)), None]:
            file.mux(stream.encode(picture))
    Path("recordings").mkdir()
    for copy in ("gate.mp4", "recordings"):
        shutil.copy("talk.mp4", copy)


def names_taken_as_given(page):
    """What a page's snippets use without making it, and the files that its prose has the reader make."""
    if page.name == "video.md":
        film(Image.open("car.jpg"))
    if page.name == "store.md":
        assert (
            cli.main(shlex.split("batch photos --out r.jsonl --store store --detector phase --keep phase"))
            == 0
        )
    names = {"image": np.asarray(Image.open("shop.jpg"))}
    if page.name != "evaluating.md":
        return names
    assert cli.main(shlex.split("evaluate icdar2013/test --store store")) == 0
    return names | {
        "textspot": textspot,
        "xarray": xarray,
        "path": next(Path("store/scores").glob("*/*/")),
        "MyDetector": NothingFound,
        "sample": open_dataset("icdar2013/test").samples[0],
    }


class NothingFound:
    def detect(self, image):
        return []


NEEDS = {"video.md": ["av"]}


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=pytest.mark.needs(*NEEDS.get(page.name, ())))
        for page in PAGES
        if blocks(page)
    ],
)
def test_a_pages_commands_and_snippets_work(page, workshop, cluster):
    parser = typer.main.get_command(cli._application(cli.COMMANDS))
    names = {"__name__": "snippet", **names_taken_as_given(page)}
    for language, block in blocks(page):
        if language == "python":
            code = compile(block, page.name, "exec")
            if not SIGNATURES.search(block):
                exec(code, names)
            continue
        for line in commands(block):
            _, name, *arguments = shlex.split(line, comments=True)
            if NOT_RUN.search(line) or "-" in arguments:
                assert parser.commands[name].make_context(name, arguments).params, line
            else:
                assert cli.main([name, *arguments]) == 0, line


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
