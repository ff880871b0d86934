import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from rapidfuzz.distance import Levenshtein

from textspot import Spotter
from textspot.cli import COMMANDS, main
from textspot.export import IMAGE_FORMATS
from textspot.io.typeface import dejavu


def sign(text="FIRE EXIT", size=(400, 160), at=(60, 50), font_size=52):
    image = Image.new("L", size, 255)
    ImageDraw.Draw(image).text(at, text, 0, dejavu(font_size))
    return image


def tight(image):
    return image.crop(ImageOps.invert(image).getbbox())


@pytest.fixture(scope="module")
def spotter():
    return Spotter()


@pytest.fixture
def run(tmp_path, monkeypatch, capsysbinary):
    """Runs `textspot read` in a folder that holds `sign.png`; gives the exit code, stdout and errors."""
    monkeypatch.chdir(tmp_path)
    sign().save("sign.png")

    def run(*arguments):
        code = main(["read", *arguments])
        out, err = capsysbinary.readouterr()
        return code, out.decode(errors="replace"), err.decode().splitlines()

    return run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def test_text_is_the_default(run):
    assert run("sign.png") == (0, "FIRE EXIT\n", [])


def test_every_kind_of_file_reads_as_its_plain_twin(run, cluster):
    pillow_heif.register_heif_opener()
    Path("in").mkdir()
    grey, ink = sign(), 255 - np.asarray(sign())
    exif = Image.Exif()
    exif[0x0112] = 6
    grey.rotate(90, expand=True).save("in/turned.JPG", exif=exif)
    grey.convert("CMYK").save("in/cmyk.jpeg")
    grey.convert("P").save("in/palette.gif")
    grey.convert("1", dither=Image.Dither.NONE).save("in/-one bit [1].bmp")
    for name, format in [
        ("é.webp", "WEBP"),
        ("中文.avif", "AVIF"),
        ("a.HEIC", "HEIF"),
        ("really-png.jpg", "PNG"),
    ]:
        grey.convert("RGB").save(f"in/{name}", format)
    for shade in (0, 255):
        Image.fromarray(np.dstack([np.full_like(ink, shade), ink])).save(f"in/ink{shade}.png")
    cv2.imwrite("in/ten-bits.png", np.asarray(grey.convert("RGB")).astype(np.uint16) * 4)
    grey.save("in/pages.tiff", save_all=True, append_images=[grey])
    code, out, _ = run("in", "--format", "jsonl", "--threads", "2")
    assert code == 0
    assert [[line["text"] for line in record["lines"]] for record in records(out)] == [["FIRE EXIT"]] * 13
    assert [record["page"] for record in records(out) if "page" in record] == [1, 2]
    assert main(["batch", "in", "--out", "batch.jsonl"]) == 0
    assert records(Path("batch.jsonl").read_text(encoding="utf-8")) == records(out)


def test_standard_input_and_a_leading_dash(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("sign.png").read_bytes())))
    sign().save("-a.png")
    assert run("--", "-", "-a.png")[1] == "==> - <==\nFIRE EXIT\n\n==> -a.png <==\nFIRE EXIT\n"


def test_a_bad_file_fails_alone(run):
    Path("new\nline.jpg").touch()
    Image.new("RGB", (1, 1)).save("dot.png")
    code, out, errors = run("new\nline.jpg", "dot.png", "sign.png", "--format", "jsonl")
    failed, blank, read = records(out)
    assert (code, errors) == (1, ["textspot: new\\nline.jpg: the file is empty"])
    assert (failed["error"], blank["lines"], read["lines"][0]["text"]) == (
        "the file is empty",
        [],
        "FIRE EXIT",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.jpg"], "gone.jpg: no such file"),
        (["--out", "sign.png/out.csv"], "cannot write there"),
        (["--draw", "sign.png/drawn"], "cannot write there"),
        (["--masks", "."], "could replace the input sign.png"),
        (["--out", "sign.png", "--format", "text"], "could replace the input sign.png"),
        (["--format", "srt"], "there is no format 'srt'"),
        (["--lexicon", "gone.txt"], "gone.txt: no such file"),
        (["--model", "."], "not a model folder"),
        (["--threads", "0"], "--threads"),
        (["--colour"], "--colour"),
    ],
)
def test_wrong_usage_is_one_line_before_any_work(run, arguments, message):
    code, out, (error,) = run("sign.png", *arguments)
    assert (code, out) == (2, "") and message in error


def test_a_newer_model_is_refused(run):
    Path("model.json").write_text('{"format": 999}')
    code, _, (error,) = run("sign.png", "--model", ".")
    assert code == 2 and "upgrade textspot" in error


def test_files_of_one_name_get_their_own_overlays_and_masks(run):
    Path("b").mkdir()
    sign("STOP").save("b/sign.png")
    assert run("sign.png", "b", "--draw", "out", "--masks", "out")[0] == 0
    assert sorted(os.listdir("out")) == ["b-sign.jpg", "b-sign.png", "sign.jpg", "sign.png"]  # noqa: PTH208
    found, truth = np.asarray(Image.open("out/b-sign.png")) > 0, np.asarray(sign("STOP")) < 128
    assert (found & truth).sum() / (found | truth).sum() > 0.7


def test_a_cropped_word(run):
    tight(sign("Hotel")).save("word.png")
    assert run("word.png", "--cropped")[1] == "Hotel\n"


@pytest.mark.parametrize("format", IMAGE_FORMATS)
def test_standard_output_and_out_agree(run, format):
    code, out, _ = run("sign.png", "--format", format)
    assert code == run("sign.png", "--format", format, "--out", "out")[0] == 0
    if format == "labelme":
        assert json.loads(out)["shapes"] == json.loads(Path("out/sign.json").read_text())["shapes"] != []
    else:
        assert Path("out").read_bytes().decode(errors="replace") == out != ""


def test_one_spotter_serves_threads_and_another_process(spotter, tmp_path):
    signs = [sign(text) for text in ("OPEN", "Closed", "FIRE EXIT", "Parking")] * 2
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(spotter, signs)) == [spotter(each) for each in signs]
    program = "import pickle, sys; spotter, image = pickle.load(sys.stdin.buffer); print(spotter(image))"
    answer = subprocess.run(
        [sys.executable, "-c", program], input=pickle.dumps((spotter, signs[0])), capture_output=True
    )
    assert answer.stdout == b"OPEN\n"


@given(
    st.integers(1, 70),
    st.integers(1, 70),
    st.sampled_from([(), (3,), (4,)]),
    st.sampled_from("BHf?"),
    st.booleans(),
)
def test_any_shape_and_type_gives_a_scene(spotter, height, width, channels, dtype, cropped):
    noise = np.random.default_rng(height).integers(0, 2, (height, width, *channels)) * 200
    scene = spotter.read(noise.astype(dtype), cropped=cropped)
    assert (scene.height, scene.width) == (height, width)
    json.dumps(scene.to_record(), allow_nan=False)


def test_help_lists_every_command_without_importing_numpy():
    program = "import sys; from textspot.cli import main; main([]); sys.exit('numpy' in sys.modules)"
    answer = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert all(f"\n  {command} " in answer.stdout for command in COMMANDS)


def test_the_shell_completes_a_value():
    shell = {
        "_TEXTSPOT_COMPLETE": "complete_bash",
        "COMP_WORDS": "textspot read --format ho",
        "COMP_CWORD": "3",
    }
    answer = subprocess.run([sys.executable, "-m", "textspot"], env=os.environ | shell, capture_output=True)
    assert answer.stdout == b"hocr\n"


def test_the_default_parts_import_nothing_slow(tmp_path):
    sign().save(tmp_path / "sign.png")
    program = "import sys; from textspot.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    arguments = ["read", "sign.png", "--draw", "out", "--masks", "out"]
    answer = subprocess.run(
        [sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert answer.stdout.startswith("FIRE EXIT\n")
    slow = {"numba", "scipy", "skimage", "sklearn", "matplotlib", "prefect", "dask", "torch", "pyarrow"}
    assert not slow & set(answer.stdout.split())


def test_a_tight_crop_a_lone_digit_and_a_long_strip(spotter):
    assert spotter.read(tight(sign("Hotel"))).text == "Hotel"
    assert spotter.read(sign("1")).text == "1"
    strip = Image.new("L", (200, 12_000), 255)
    for top, text in [(10, "Bread"), (6000, "Milk"), (11_950, "Total")]:
        strip.paste(sign(text, (200, 40), (10, 5), 22), (0, top))
    assert spotter.read(strip).text == "Bread\nMilk\nTotal"


def test_huge_and_small_text_in_48_megapixels(spotter):
    photo = sign("HOTEL", (8000, 6000), (800, 400), 1500)
    photo.paste(sign("Reception", font_size=40), (6500, 5400))
    assert spotter.read(photo).text == "HOTEL\nReception"


def test_an_output_replaces_no_zip_list_or_lexicon(run):
    with zipfile.ZipFile("photos.zip", "w") as archive:
        archive.write("sign.png")
    Path("list.txt").write_text("sign.png")
    for *arguments, out in (
        ("photos.zip", "photos.zip"),
        ("@list.txt", "list.txt"),
        ("sign.png", "--lexicon", "list.txt", "list.txt"),
    ):
        code, _, (error,) = run(*arguments, "--out", out)
        assert code == 2 and "could replace the input" in error


def test_it_ends_by_saying_what_it_did_not_read(run):
    Path("letter.txt").touch()
    sign().save("moving.gif", save_all=True, append_images=[sign("STOP")])
    code, out, errors = run(".", "--format", "jsonl")
    assert (code, [record.get("frames") for record in records(out)]) == (0, [2, None])
    assert errors == [
        "textspot: moving.gif: only the first of its 2 frames was read",
        "textspot: passed over 1 file: 1 .txt",
    ]


def test_a_pipe_is_read_if_it_is_named_and_fails_alone_in_a_folder(run):
    os.mkfifo("cam.jpg")
    code, out, errors = run(".")
    assert (code, errors) == (1, ["textspot: cam.jpg: it is a pipe or a device, not a file"])
    assert "FIRE EXIT" in out
    with ThreadPoolExecutor() as pool:
        pool.submit(Path("cam.jpg").write_bytes, Path("sign.png").read_bytes())
        assert run("cam.jpg") == (0, "FIRE EXIT\n", [])


def test_a_line_of_40_000_pixels(spotter):
    text = " ".join(["garden market station open hotel street north"] * 69)
    assert 38_000 < dejavu(24).getlength(text) < 39_900
    read = spotter.read(sign(text, (40_000, 80), (40, 25), 24)).text
    assert Levenshtein.distance(read.split(), text.split()) <= 4
