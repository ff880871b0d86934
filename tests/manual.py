"""Running a manual's commands and snippets on small stand-ins for the files that they name."""

import io
import re
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import typer
import xarray
from PIL import Image, ImageDraw, ImageFont

import textspot
from textspot import cli
from textspot.datasets import open_dataset
from textspot.datasets.synthetic.fonts import BUNDLED

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# These need other machines or the public data, or never end; their options are only checked.
NOT_RUN = re.compile(r"s3://|--scheduler|\$|^textspot serve")
# These take minutes or hours, or need the model of one that does.
LONG = re.compile(r"^textspot train (?!--quick)|--model (?!model)")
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


def make_inputs():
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
    Path("held-out").mkdir()
    Path("held-out/validation.txt").write_text("img_1.jpg\n")


def make_training_data():
    for folder in map(Path, ("words", "crops", "no-text", "cyrillic-fonts", "armenian-fonts")):
        folder.mkdir()
    for folder in ("words", "crops"):
        sign("MARKET")[0].crop((30, 45, 250, 110)).save(f"{folder}/1.jpg")
        Path(folder, "gt.txt").write_text('1.jpg, "MARKET"\n')
    for number, char in enumerate("01", 1):
        Path(f"characters/Sample{number:03}").mkdir(parents=True)
        sign(char)[0].crop((30, 45, 80, 110)).save(f"characters/Sample{number:03}/1.png")
    sign("")[0].save("no-text/wall.jpg")
    shutil.copy("shop.jpg", "meter.jpg")
    shutil.copy(BUNDLED / "DejaVuSans.ttf", "cyrillic-fonts")
    shutil.copy(BUNDLED / "DejaVuSans.ttf", "armenian-fonts")
    Path("armenian.txt").write_text("շուկա\nելք\n", encoding="utf-8")
    Path("russian.txt").write_text("рынок\nвыход\n", encoding="utf-8")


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


def shortened(line):
    """A training command with the least work; the last of an option counts."""
    steps = " --steps 1" * bool(re.search(r"--(reader|detector) net", line))
    return (
        f"{line.partition(' #')[0]} --quick --scenes 2 --force{steps}"
        if line.startswith("textspot train")
        else line
    )


def run_page(page, monkeypatch, *, trains=False):
    """Run a page in the working folder. With `trains`, its long commands are run too, shortened."""
    make_inputs()
    # That the commands work is the point here, and not what they learn.
    for module, count in (("plans.regions", 4), ("plans.bof", 8), ("training.validation", 2)):
        monkeypatch.setattr(f"textspot.flows.{module}._QUICK_SCENES", count)
    if trains:
        make_training_data()
    parser = typer.main.get_command(cli._application(cli.COMMANDS))
    names = {"__name__": "snippet", **names_taken_as_given(page)}
    for language, block in blocks(page):
        if language == "python":
            code = compile(block, page.name, "exec")
            if not SIGNATURES.search(block):
                exec(code, names)
            continue
        for line in commands(block.replace("$TEXTSPOT_DATA/", "")):
            is_run = not NOT_RUN.search(line) and (trains or not LONG.search(line))
            _, name, *arguments = shlex.split(shortened(line) if trains and is_run else line, comments=True)
            if is_run:
                monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("shop.jpg").read_bytes())))
                assert cli.main([name, *arguments]) == 0, line
            else:
                assert parser.commands[name].make_context(name, arguments).params, line
