"""`--lang`, and what a run says without it."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from PIL import Image

from tests import manual
from tests.pretrained.pictures import scroll, sign
from textspot import LocatedWord, Scene, Spotter, UsageError, cli, geometry
from textspot.datasets import degrade
from textspot.recognise.columns import with_columns
from textspot.recognise.ppocr import PpOcrReader

MIXED = "Garden Market", "欢迎光临 北京大学", "ВЫХОД В ГОРОД", "电话 62752529"


@pytest.fixture(scope="module")
def chinese():
    return Spotter(lang="zh,ja")


def test_each_reader_reads_its_own_scripts(chinese):
    scene = chinese.read(sign(*MIXED))
    assert scene.text == "Garden Market\n欢迎光临北京大学\nВЫХОД В ГОРОД\n电话62752529"
    assert all(word.chars and word.score > 0.5 and not word.foreign for word in scene.words)


def test_japanese_and_shadows_are_read(chinese):
    assert chinese.read(sign("東京へようこそ")).text == "東京へようこそ"
    assert chinese.read(degrade.shadows(sign("欢迎光临北京大学"), (), 0.2)[0]).text == "欢迎光临北京大学"


def test_vertical_lines_are_read_downwards_from_the_right(chinese):
    scene = chinese.read(scroll("欢迎光临本店", "北京大学"))
    assert scene.text == "欢迎光临本店\n北京大学" and all(abs(line.angle + 90) < 4 for line in scene.lines)


def test_characters_form_a_column_only_if_nothing_is_nearer_beside_them():
    def grid(across, down):
        cells = [(across * x, down * y) for x in range(2) for y in range(3)]
        boxes = [LocatedWord(geometry.upright_box(x, y, x + 40, y + 40)) for x, y in cells]
        return [geometry.size_of(word.polygon) for word in with_columns(boxes)]

    assert grid(across=80, down=50) == [(140, 40)] * 2
    assert grid(across=50, down=60) == [(40, 40)] * 6


def test_latin_text_never_reaches_the_other_model(chinese, monkeypatch):
    monkeypatch.delattr(PpOcrReader, "symbols")
    image = sign("Garden Market", "ВЫХОД В ГОРОД")
    assert chinese.read(image) == Spotter().read(image)


def test_a_reader_that_does_not_mark_other_scripts_hands_over_too():
    assert Spotter("net", "bof", lang="zh").read(sign("欢迎光临北京大学")).text == "欢迎光临北京大学"


def test_leftward_text_comes_out_in_logical_order(tmp_path, monkeypatch):
    """There is no Arabic model to test with, so a real one has its small letters renamed."""
    name = "PP-OCRv6_tiny_rec_onnx"
    config = shutil.copytree(Path(os.environ["TEXTSPOT_MODELS"], name), tmp_path / name) / "inference.yml"
    arabic = str.maketrans("abcdefghijklmnopqrst", "".join(map(chr, range(0x627, 0x63B))))
    settings = yaml.safe_load(config.read_bytes())
    letters = settings["PostProcess"]["character_dict"]
    letters[:] = [letter.translate(arabic) for letter in letters]
    config.write_text(yaml.safe_dump(settings))
    monkeypatch.setenv("TEXTSPOT_MODELS", str(tmp_path))
    (line,) = Spotter(reader="ppocr-tiny", lang="ar").read(sign("market 250 garden")).lines
    assert line.text == "nedrag 250 tekram".translate(arabic)
    assert line.words[0].chars[0].polygon[0] > line.words[0].chars[1].polygon[0] > line.words[1].polygon[0]


def test_a_language_costs_a_model_only_if_the_reader_lacks_its_letters():
    assert Spotter(lang=["RU", "el", "en"]).identity() == Spotter().identity()
    assert Spotter(reader="ppocr-tiny", lang="zh").model.files.keys() == {
        "net_detector",
        "PP-OCRv6_tiny_rec_onnx",
    }
    assert "PP-OCRv6_small_rec_onnx" in Spotter(reader="ppocr-tiny", lang="ja").model.files
    with pytest.raises(UsageError, match="lacks the letters of 'ru'"):
        Spotter(reader="ppocr-tiny", lang="ru")
    with pytest.raises(UsageError, match="no language 'cn'; choose from zh, ja"):
        Spotter(lang="zh,cn")


def test_naming_other_latin_languages_turns_the_english_dictionary_off():
    assert Spotter(lang="es").identity() == Spotter(correct=False).identity()
    assert Spotter(lang="es,en").identity() == Spotter().identity()


def test_without_it_a_run_says_once_that_it_met_another_script(tmp_path, capsys):
    for name, lines in {"a": MIXED, "b": MIXED, "latin": MIXED[:1]}.items():
        Image.fromarray(sign(*lines)).save(tmp_path / f"{name}.png")
    for arguments, notices in (
        ([tmp_path], 1),
        ([tmp_path, "--lang", "zh"], 0),
        ([tmp_path / "latin.png"], 0),
    ):
        assert cli.main(["read", *map(str, arguments)]) == 0
        printed = capsys.readouterr()
        assert printed.err.count("--lang") == notices and ("欢迎" in printed.out) == ("zh" in arguments)
    scene = Spotter().read(sign(*MIXED))
    assert any(word.foreign for word in scene.words) and Scene.from_record(scene.to_record()) == scene


@pytest.mark.needs("av")
def test_video_takes_it_too(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    manual.film(Image.fromarray(sign("欢迎光临 北京大学")))
    assert cli.main(["video", "talk.mp4"]) == 0
    assert capsys.readouterr().err.count("--lang") == 1
    assert cli.main(["video", "talk.mp4", "--lang", "zh", "--format", "srt"]) == 0
    printed = capsys.readouterr()
    assert printed.out.count("\n欢迎光临北京大学\n") == 1 and not printed.err
