import io
import os
import sys
import zipfile
from pathlib import Path

import pytest

from textspot.errors import UsageError
from textspot.io import inputs, lists

JPEG_START = b"\xff\xd8\xff\xe0" + bytes(20)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    images = ["b.JPG", "a [1].png", "a/z.HEIC", "é 中文.webp", "-dash.tif", "no-extension"]
    junk = [".DS_Store", "._b.jpg", "Thumbs.db", "gt_b.txt", "b.json", "b.NEF", ".cache/c.jpg"]
    for name in [*images, *junk, "clip.MP4"]:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_bytes(JPEG_START)
    Path("in/LICENSE").write_text("Terms")


def names(*arguments, **options):
    return [each.name for each in inputs.expand(arguments, **options)]


def test_a_folder_gives_its_images_in_code_point_order(folder):
    expected = [
        "in/-dash.tif",
        "in/a [1].png",
        "in/a/z.HEIC",
        "in/b.JPG",
        "in/no-extension",
        "in/é 中文.webp",
    ]
    assert names("in") == names("in/") == names("in/**") == names("in/*") == expected


def test_videos_are_listed_on_request(folder):
    assert [each.name for each in inputs.expand(["in"], videos=True) if each.is_video] == ["in/clip.MP4"]


def test_named_files_keep_their_order_whatever_they_are(folder):
    given = ["in/b.JPG", "in/a [1].png", "in/gt_b.txt", "in/b.JPG"]
    assert names(*given) == given


def test_a_list_as_windows_saves_it(folder):
    Path("list.txt").write_bytes('\ufeff# photos\r\nin/b.JPG \r\n\r\n"in/é 中文.webp"\r\nin/a\r\n'.encode())
    assert names("@list.txt") == ["in/b.JPG", "in/é 中文.webp", "in/a/z.HEIC"]


def test_a_zip_is_a_folder(folder):
    with zipfile.ZipFile("photos.zip", "w") as archive:
        archive.writestr("x/a.jpg", b"content")
        archive.writestr("__MACOSX/x/._a.jpg", b"")
    (only,) = inputs.expand(["photos.zip"])
    assert (only.name, only.source()) == ("photos.zip/x/a.jpg", b"content")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"piped")))
    assert [(each.name, each.source()) for each in inputs.expand(["-"])] == [("-", b"piped")]


def test_a_pipe_in_a_folder_is_not_opened(folder):
    os.mkfifo("in/a/pipe")
    assert names("in/a") == ["in/a/z.HEIC"]


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("gone.jpg", "gone.jpg: no such file or folder"),
        ("*.gif", "nothing matches"),
        ("@gone.txt", "gone.txt: no such file"),
        ("empty", "empty: there are no images there"),
        ("ftp://example.org/a.jpg", "download it first"),
        ("", "is not a path"),
    ],
)
def test_what_is_missing_is_wrong_usage(folder, argument, message):
    Path("empty").mkdir()
    with pytest.raises(UsageError, match=message):
        names("in", argument)


@pytest.mark.parametrize(
    "content",
    [
        "café\nopen\n1,000\n",
        "\ufeffCAFÉ\r\n\r\n Open \r\n1,000\r\nopen",
        "# words\rcafe\u0301\ropen\r1,000",
        '"café","open"; 1,000',
        "café\topen\u00a01,000",
    ],
)
def test_a_lexicon_however_it_is_saved(tmp_path, content):
    (tmp_path / "words").write_bytes(content.encode())
    assert lists.lexicon_words(tmp_path / "words") == ("1,000", "café", "open")


@pytest.mark.parametrize(
    ("content", "message"),
    [("café".encode("cp1252"), "UTF-8"), ("open".encode("utf-16-le"), "UTF-8"), (b"\n\n", "no words")],
)
def test_a_lexicon_that_cannot_be_used_says_why(tmp_path, content, message):
    (tmp_path / "words").write_bytes(content)
    with pytest.raises(UsageError, match=f"words: .*{message}"):
        lists.lexicon_words(tmp_path / "words")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_every_image_in_a_zip_is_read_whatever_its_name(folder):
    members = [
        "./sub/a.png",
        "/abs/b.png",
        "../c.png",
        "win\\d.png",
        "e.png",
        "e.png",
        "e (2).png",
        "./e.png",
        "f",
    ]
    with zipfile.ZipFile("photos.zip", "w") as archive:
        for number, name in enumerate(members):
            archive.writestr(name, JPEG_START + bytes([number]))
    found = inputs.expand(["photos.zip"])
    assert {each.name.removeprefix("photos.zip/"): each.source()[-1] for each in found} == {
        **{"sub/a.png": 0, "abs/b.png": 1, "c.png": 2, "win/d.png": 3, "f": 8},
        **{"e.png": 4, "e (3).png": 5, "e (2).png": 6, "e (4).png": 7},
    }


def test_what_is_passed_over_is_counted_by_kind(folder):
    for name in ("a.zip", "a/b.ZIP"):
        Path("in", name).write_bytes(b"%PDF")
    inputs.expand(["in", "in/"], passed_over=(passed_over := inputs.PassedOver()))
    expected = {"hidden": 3, ".zip": 2, ".db": 1, ".txt": 1, ".json": 1, ".nef": 1, ".mp4": 1, "other": 1}
    assert passed_over.counts() == expected
    with pytest.raises(UsageError, match=r"no images there \(passed over 1 file: 1 .txt\)"):
        names("in/*.txt")
