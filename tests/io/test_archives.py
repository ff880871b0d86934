import gzip
import io
import pickle
import tarfile

import pyarrow
import pytest
from pyarrow import parquet

from textspot import InputError, UsageError
from textspot.io import files
from textspot.io.inputs import PassedOver, expand

PICTURES = [b"\x89PNG" + bytes([number]) * 700 for number in range(5)]


def shard(mode="w"):
    """As WebDataset writes one: a label beside each image."""
    with io.BytesIO() as saved:
        with tarfile.open(fileobj=saved, mode=mode) as tar:
            for number, picture in enumerate(PICTURES):
                for name, content in ((f"./{number}.png", picture), (f"./{number}.cls", b"7")):
                    header = tarfile.TarInfo(name)
                    header.size = len(content)
                    tar.addfile(header, io.BytesIO(content))
        return saved.getvalue()


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("name", "mode"), [("s.tar", "w"), ("s.TGZ", "w:gz"), ("s.tar.xz", "w:xz")])
@pytest.mark.parametrize("argument", ["{}", ".", "s.*"])
def test_a_shard_gives_its_images_when_named_matched_or_found(tmp_path, name, mode, argument):
    (tmp_path / name).write_bytes(shard(mode))
    passed_over = PassedOver()
    found = expand([argument.format(name)], passed_over=passed_over)
    assert [each.name for each in found] == [f"{name}/{number}.png" for number in range(5)]
    assert [each.source() for each in pickle.loads(pickle.dumps(found))[::-1]] == PICTURES[::-1]
    assert files.locate(found[2].file.location) == found[2].file
    assert passed_over.counts() == {".cls": 5}


@pytest.mark.parametrize("length", [0, 100, 1000, 1536, 1600])
def test_a_shard_that_is_cut_short_is_never_taken_for_a_short_one(tmp_path, length):
    (tmp_path / "s.tar").write_bytes(shard()[:length])
    with pytest.raises(UsageError, match=r"s\.tar: the archive is damaged or cut short"):
        expand(["s.tar"])
    (found,) = expand(["."])
    with pytest.raises(InputError, match="damaged or cut short"):
        found.source()


@pytest.mark.parametrize(
    ("kind", "cause"), [(tarfile.REGTYPE, "limit of 4 GiB"), (tarfile.XHDTYPE, "damaged")]
)
def test_a_vast_member_is_refused_from_its_header(tmp_path, kind, cause):
    header = tarfile.TarInfo("a.png")
    header.size, header.type = 2**33 - 1, kind
    (tmp_path / "s.tgz").write_bytes(gzip.compress(header.tobuf(tarfile.USTAR_FORMAT) + bytes(10_000)))
    with pytest.raises(UsageError, match=cause):
        expand(["s.tgz"])


@pytest.mark.parametrize("cell", [bytes, lambda picture: {"bytes": picture, "path": "a.png"}])
def test_a_tables_cells_are_inputs(cell):
    table = pyarrow.table({"label": list("abcdef"), "image": [*map(cell, PICTURES), None]})
    parquet.write_table(table, "t.parquet", row_group_size=2)
    found = expand(["t.parquet"])
    assert [each.name for each in found] == [f"t.parquet/{row}.image" for row in range(6)]
    assert [each.source() for each in found] == [*PICTURES, b""]


def test_a_table_without_images_is_passed_over(tmp_path):
    parquet.write_table(pyarrow.table({"text": ["a"]}), "results.parquet")
    (tmp_path / "a.png").touch()
    passed_over = PassedOver()
    assert [each.name for each in expand(["."], passed_over=passed_over)] == ["a.png"]
    assert passed_over.counts() == {".parquet": 1}
