import os
import pickle
import zipfile

import pytest

from textspot.errors import InputError
from textspot.io import files

NAMES = ["B.txt", "a-b.txt", "a.txt", "a/z.txt", "é.txt"]
HIDDEN = [".git/config", "a/.DS_Store", "__MACOSX/a.txt"]


@pytest.fixture(params=["folder", "zip"])
def root(request, tmp_path):
    if request.param == "zip":
        with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
            for name in [*HIDDEN, *reversed(NAMES)]:
                archive.writestr(name, name)
        return tmp_path / "set.zip"
    for name in HIDDEN + NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(name.encode())
    return tmp_path


def test_a_walk_gives_the_visible_files_in_code_point_order(root):
    listing = pickle.loads(pickle.dumps(dict(files.walk(root))))
    assert list(listing) == NAMES
    for name, file in listing.items():
        assert file.read() == name.encode()
        assert files.size_of(file) == len(name.encode())


def test_a_neighbour_is_found_by_its_relative_path(root):
    inner = dict(files.walk(root))["a/z.txt"]
    assert files.beside(inner, "../B.txt").read() == b"B.txt"
    with pytest.raises(InputError, match="no such file"):
        files.beside(inner, "gone.txt").read()


def test_a_neighbour_in_a_bucket():
    assert files.beside(files.at("s3://b/gt/1.txt"), "../img/1.jpg") == files.at("s3://b/img/1.jpg")


def test_a_link_back_to_a_parent_is_not_followed(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/1.txt").touch()
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert [name for name, _ in files.walk(tmp_path)] == ["a/1.txt"]


def test_the_fingerprint_follows_a_replaced_file(tmp_path):
    path = tmp_path / "1.txt"
    path.write_text("a")
    before = files.at(path).fingerprint()
    os.utime(path, ns=(1, 1))
    assert files.at(path).fingerprint() != before


def test_a_damaged_zip_is_named(tmp_path):
    (tmp_path / "set.zip").write_bytes(b"PK no")
    with pytest.raises(InputError, match=r"set\.zip: File is not a zip"):
        list(files.walk(tmp_path / "set.zip"))
