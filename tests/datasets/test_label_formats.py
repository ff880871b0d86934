import json
import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from tests.flows.s3_server import BUCKET, S3Server
from textspot import export, pixels
from textspot.datasets import Label, SampleList, open_dataset
from textspot.datasets.formats import read_entries
from textspot.datasets.formats.masks import load_mask
from textspot.datasets.saving import save_dataset
from textspot.errors import UsageError
from textspot.export import labelme as labelme_export
from textspot.layout import arrange
from textspot.scene import Char, Scene, Word

BOX = ((10, 20), (50, 20), (50, 40), (10, 40))
QUAD = "10,20,50,20,50,40,10,40"
TAGSET = """<?xml version="1.0" encoding="ISO-8859-1"?>
<tagset><image><imageName>img/1.jpg</imageName><taggedRectangles>
<taggedRectangle x="10.0" y="20" width="40" height="20"><tag>{}</tag>{}</taggedRectangle>
</taggedRectangles></image></tagset>"""


def lay_out(folder, contents):
    """None stands for a blank photo."""
    for name, content in contents.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or isinstance(content, np.ndarray):
            (Image.new("RGB", (80, 60)) if content is None else Image.fromarray(content)).save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def labelme(**shape):
    return json.dumps({"imagePath": "..\\img\\1.jpg", "shapes": [{"label": "100,000", **shape}]})


def record(**line):
    return json.dumps({"source": "img/1.jpg", "lines": [{"text": "100,000", "polygon": BOX, **line}]})


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("gt/gt_1.txt", '10 20 50 40 "100,000"'),
        ("gt/gt_1.txt", '\ufeff10, 20, 50, 40, "100,000"\r\n\r\n'),
        ("gt/GT_1.TXT", '"10";"20";"50";"40";"100,000";;\n;;;;;;\n'),
        ("img/1.txt", "10\t20\t50\t40\t100,000"),
        ("gt/gt_1.txt", f"{QUAD},100,000"),
        ("words.xml", TAGSET.format("100,000", "")),
        ("labels/1.json", labelme(points=BOX)),
        ("labels/1.json", labelme(points=[[50, 20], [10, 40]], shape_type="rectangle")),
        ("labels.jsonl", record()),
    ],
)
def test_every_format_gives_the_same_label(tmp_path, name, content, zipped):
    folder = lay_out(tmp_path / "set", {name: content, "img/1.jpg": None, "readme.txt": "By us, 2013"})
    dataset = open_dataset(shutil.make_archive(folder, "zip", folder) if zipped else folder)
    (sample,) = dataset.samples
    assert (dataset.kind, sample.name, sample.labels) == ("scenes", "img/1.jpg", (Label(BOX, "100,000"),))
    assert pixels.load(sample.file.read()).shape == (60, 80, 3)


@pytest.mark.parametrize(
    ("row", "label"),
    [
        (f"{QUAD},###", Label(BOX, ignore=True)),
        (QUAD, Label(BOX)),
        (f"{QUAD},SOAP,", Label(BOX, "SOAP,")),
        (f"{QUAD},Cafe\u0301", Label(BOX, "Café")),
        (r'10,20,50,40,"\"A\\B\""', Label(BOX, '"A\\B"')),
        ('10,20,50,40,"5"" nail"', Label(BOX, '5" nail')),
        ('10,20,50,40,"1,2,3,4"', Label(BOX, "1,2,3,4")),
        ("10,20,50,40", Label(BOX)),
    ],
)
def test_a_rows_text(tmp_path, row, label):
    assert open_dataset(lay_out(tmp_path, {"gt_1.txt": row, "1.jpg": None})).samples[0].labels == (label,)


def test_an_empty_last_column_is_no_part_of_the_words(tmp_path):
    folder = lay_out(tmp_path, {"gt_1.txt": f"{QUAD},A,\n" * 3, "1.jpg": None})
    assert open_dataset(folder).samples[0].labels == (Label(BOX, "A"),) * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gt_1.txt", f"{QUAD},A\n\n10,20,50,20,50,40,10", r"gt_1\.txt: line 3: expected x1,y1"),
        ("gt_1.txt", f"{QUAD},A\nNaN,20,50,20,50,40,10,40,B", "line 2: expected"),
        ("gt_1.txt", "Exported today", "line 1: expected left"),
        ("gt_1.txt", '50,20,10,40,"A"', "line 1: the box ends before it starts"),
        ("gt_1.txt", '10,20,1e99,40,"A"', "line 1: a coordinate is out of range"),
        ("gt_1.txt", "10,5;20,5;50,5;40,5;A", "line 1: expected"),
        ("gt_1.txt", "10;20;1.050;1.200;A", "line 1: a point may mark thousands"),
        ("gt_1.txt", '10,20,50,40,"A",0.9', "line 1: there are more fields"),
        ("gt_1.txt", f"{QUAD},0.9,A\n" * 3, "a column too many"),
        ("gt_1.txt", '1,2,3,4,"A"\n1,2,3,4,"é"'.encode("cp1252"), "line 2 is not UTF-8"),
        pytest.param("gt_1.txt", f"{QUAD}\n" * 3001, "more than 3000 labels", id="crowded"),
        ("gt_2.txt", f"{QUAD},A", "there is no image 2"),
        ("1.gt", "0 0 10 20 40 20", "line 1: expected index difficult"),
        ("gt.txt", 'img/1.jpg, "A"\nimg/1.jpg', 'line 2: expected image, "word"'),
        ("gt.txt", 'img/1.jpg, "A"\nimg/1.jpg, "B"', "labelled a second time"),
        ("a.xml", TAGSET.format("A&B", ""), "bad XML: .* line 3"),
        ("a.xml", TAGSET.format("A", "").replace(' y="20"', ""), "lacks 'y'"),
        ("a/1.json", labelme(points=[[1, 2]], shape_type="point"), "shape 1 is bad: a point"),
        ("a.jsonl", record() + "\n" + record()[:-9], "line 2: not a textspot record"),
        ("a.jsonl", record(polygon=[]), "line 1: .*fewer than three corners"),
    ],
)
def test_bad_labels_are_refused_by_file_and_line(tmp_path, name, content, message):
    with pytest.raises(UsageError, match=message):
        open_dataset(lay_out(tmp_path, {name: content, "img/1.jpg": None}))


def test_tagset_offsets_become_character_boxes(tmp_path):
    cuts = "<segmentation><xOff>15</xOff></segmentation>"
    contents = {
        "locations.xml": TAGSET.format("", ""),
        "cut.xml": TAGSET.format("né", cuts).encode("latin-1"),
    }
    (label,) = open_dataset(lay_out(tmp_path, contents | {"img/1.jpg": None})).samples[0].labels
    assert [(char.text, char.polygon[0][0], char.polygon[1][0]) for char in label.chars] == [
        ("n", 10, 25),
        ("é", 25, 50),
    ]


def test_td500_lines_turn_clockwise_about_their_centre(tmp_path):
    dataset = open_dataset(lay_out(tmp_path, {"1.gt": f"0 1 10 20 40 20 {math.pi / 2}", "1.JPG": None}))
    (label,) = dataset.samples[0].labels
    assert dataset.kind == "lines" and label.ignore
    np.testing.assert_allclose(label.polygon, [(40, 10), (40, 50), (20, 50), (20, 10)])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_td500_labels_follow_the_photos_orientation(tmp_path, orientation):
    stored, exif = np.zeros((60, 80), np.uint8), Image.Exif()
    stored[5:25, 10:50], exif[ExifTags.Base.Orientation] = 255, orientation
    Image.fromarray(stored).save(tmp_path / "1.png", exif=exif)
    (sample,) = open_dataset(lay_out(tmp_path, {"1.gt": "0 0 10 5 40 20 0"})).samples
    ink, corners = np.argwhere(pixels.load(sample.file.read())[..., 0])[:, ::-1], sample.labels[0].polygon
    np.testing.assert_array_equal([np.min(corners, 0), np.max(corners, 0)], [ink.min(0), ink.max(0) + 1])


@pytest.mark.parametrize(
    ("contents", "kind", "label"),
    [
        ({"car.txt": "car.jpg\t10\t20\t40\t20\tM5XSX", "car.jpg": None}, "plates", Label(BOX, "M5XSX")),
        (
            {"gt.txt": 'w 1.png, "a, b"', "coords.txt": f"w 1.png,{QUAD}", "w 1.png": None},
            "words",
            Label((), "a, b"),
        ),
        ({"labels.csv": "filename,words\n1.png,42", "crops/1.png": None}, "words", Label((), "42")),
        ({"Bmp/Sample037/1.png": None, "Msk/Sample037/1.png": None}, "characters", Label((), "a")),
    ],
)
def test_other_kinds(tmp_path, contents, kind, label):
    dataset = open_dataset(lay_out(tmp_path, contents))
    assert (dataset.kind, [sample.labels for sample in dataset.samples]) == (kind, [(label,)])


@pytest.mark.parametrize(("name", "ground", "ink"), [("masks/1.png", 0, 1), ("1_GT.bmp", 255, (200, 0, 90))])
def test_a_mask_alone_gives_words_of_characters(tmp_path, name, ground, ink):
    mask = np.full((60, 80, 3), ground, np.uint8)
    colours = {"1_GT.txt": '200 0 90 15 30 10 20 20 40 "F"'} if name.endswith(".bmp") else {}
    mask[20:40, 10:20] = mask[20:40, 23:33] = mask[20:40, 60:70] = ink
    (sample,) = open_dataset(lay_out(tmp_path, {"1.jpg": None, name: mask} | colours)).samples
    assert load_mask(sample.mask).sum() == 600
    assert [(label.polygon[0], len(label.chars)) for label in sample.labels] == [((10, 20), 2), ((60, 20), 1)]


def test_labels_go_with_the_image_in_the_matching_folder(tmp_path):
    contents = {f"images/{part}/1.jpg": None for part in "ab"}
    contents |= {f"gt/{part}/gt_1.txt": f"{QUAD},{part}" for part in "ab"}
    samples = open_dataset(lay_out(tmp_path, contents)).samples
    assert {s.name: s.labels[0].text for s in samples} == {"images/a/1.jpg": "a", "images/b/1.jpg": "b"}


@pytest.mark.needs("weed")
def test_a_data_set_in_a_bucket(tmp_path, monkeypatch):
    folder = lay_out(tmp_path / "set", {"gt/gt_1.txt": QUAD, "my photos/1.jpg": None})
    archive = Path(shutil.make_archive(folder, "zip", folder))
    (tmp_path / "s3").mkdir()
    server = S3Server(tmp_path / "s3")
    server.start()
    try:
        server.wait()
        for path in archive, *folder.glob("*/*"):
            server.bucket.put(str(path.relative_to(tmp_path)), path)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        for name in "set", "set/", "set.zip":
            (sample,) = open_dataset(f"s3://{BUCKET}/{name}").samples
            assert (sample.name, sample.labels) == ("my photos/1.jpg", (Label(BOX),))
            assert sample.file.read() == (folder / sample.name).read_bytes()
        with pytest.raises(UsageError, match="no such file or folder"):
            open_dataset(f"s3://{BUCKET}/se")
    finally:
        server.kill()


def test_images_and_labels_may_be_two_zips(tmp_path):
    for name, contents in ("images", {"1.jpg": None}), ("gt", {"gt_1.txt": QUAD}):
        shutil.make_archive(tmp_path / "download" / name, "zip", lay_out(tmp_path / name, contents))
    (sample,) = open_dataset(tmp_path / "download").samples
    assert (sample.name, sample.labels) == ("images.zip/1.jpg", (Label(BOX),))


def test_an_image_without_a_label_file_is_left_out_and_an_empty_file_means_no_text(tmp_path):
    with pytest.warns(UserWarning, match=r"without labels, such as 2\.jpg"):
        dataset = open_dataset(lay_out(tmp_path, {"gt_1.txt": "", "1.jpg": None, "2.jpg": None}))
    assert [(sample.name, sample.labels) for sample in dataset.samples] == [("1.jpg", ())]


def test_photos_are_free_of_text_only_if_someone_says_so(tmp_path):
    folder = lay_out(tmp_path / "photos", {"1.jpg": None})
    with pytest.raises(UsageError, match="images but no labels"):
        open_dataset(folder)
    assert open_dataset(lay_out(folder, {"no-text": ""})).kind == "no-text"
    with pytest.raises(UsageError, match=r"not recognised: gt\.mat"):
        open_dataset(lay_out(folder, {"gt.mat": "?"}))


def test_a_folder_of_several_kinds_is_refused(tmp_path):
    with pytest.raises(UsageError, match="mixes scenes"):
        open_dataset(lay_out(tmp_path, {"gt_1.txt": QUAD, "1.jpg": None, "Sample001/2.jpg": None}))


def test_lists_choose_samples_by_the_end_of_their_path(tmp_path):
    names = ["Sample001/1.png", "Sample001/11.png", "Sample002/1.png"]
    folder = lay_out(
        tmp_path / "chars", dict.fromkeys(names) | {"some.txt": "# chosen\r\nchars\\Sample001\\1.png"}
    )
    listed = folder / "some.txt"
    assert [sample.name for sample in open_dataset(folder, only=listed).samples] == names[:1]
    assert [sample.name for sample in open_dataset(folder, exclude=[listed]).samples] == names[1:]
    assert open_dataset(listed).samples == SampleList.read(listed).split(open_dataset(folder))[0].samples


def test_a_list_as_a_data_set_must_be_whole(tmp_path):
    lay_out(tmp_path, {"Sample001/1.png": None, "some.txt": "Sample001/1.png\nSample001/2.png"})
    with pytest.raises(UsageError, match=r"no labelled image Sample001/2\.png"):
        open_dataset(tmp_path / "some.txt")


def test_a_saved_data_set_opens_as_it_was(tmp_path):
    labels = (Label(BOX, "A", chars=(Char(text="A", polygon=BOX),)), Label(BOX, ignore=True))
    mask = np.pad(np.ones((20, 40), bool), 20)
    save_dataset(tmp_path, [(np.zeros((60, 80, 3), np.uint8), labels, mask)])
    (sample,) = open_dataset(tmp_path).samples
    assert sample.labels == labels and (load_mask(sample.mask) == mask).all()


@pytest.mark.parametrize("suffix", [".zip", ".jsonl"])
@given(texts=st.lists(st.text('aé1,;|"\\#.', min_size=1).filter("###".__ne__), min_size=1, max_size=4))
def test_whatever_we_export_is_read_back(tmp_path_factory, suffix, texts):
    words = [Word(text=text, polygon=np.add(BOX, (0, 50 * row))) for row, text in enumerate(texts)]
    path = tmp_path_factory.mktemp("export") / f"results{suffix}"
    export.save([Scene(source="1.jpg", width=99, height=999, lines=arrange(words)).to_record()], path)
    (entry,) = read_entries(path, "results")[1]
    assert entry.labels == tuple(Label(word.polygon, word.text) for word in words)


def test_our_labelme_files_are_a_data_set(tmp_path):
    lay_out(tmp_path, {"photos/1.jpg": None, "labels/.keep": ""})
    lines = arrange([Word(text="A", polygon=BOX)])
    scene = Scene(source=str(tmp_path / "photos/1.jpg"), width=80, height=60, lines=lines)
    labelme_export.save([scene.to_record()], tmp_path / "labels")
    assert open_dataset(tmp_path / "labels").samples[0].labels == (Label(BOX, "A"),)


@pytest.mark.parametrize(
    ("location", "kind", "images", "labels"),
    [
        ("icdar2013/test", "scenes", 217, 966),
        ("icdar2003/segmentation.xml", "scenes", 180, 659),
        ("icdar2015", "scenes", 20, 239),
        ("svt", "scenes", 8, 20),
        ("msra-td500/test", "lines", 100, 339),
        ("plates", "plates", 110, 110),
        ("words", "words", 6725, 6725),
        ("chars74k/test15.txt", "characters", 930, 930),
        ("no-text", "no-text", 80, 0),
    ],
)
def test_public_data_opens_as_published(data, location, kind, images, labels):
    dataset = open_dataset(data / location)
    assert (dataset.kind, len(dataset.samples)) == (kind, images)
    assert sum(len(sample.labels) for sample in dataset.samples) == labels


def test_a_plate_goes_with_the_image_that_its_row_names(tmp_path):
    for name in ("car.jpg", "car.png"):
        Image.new("RGB", (80, 60)).save(tmp_path / name)
    (tmp_path / "car.txt").write_text("car.png\t10\t20\t40\t20\tAB123\n")
    with pytest.warns(UserWarning, match="such as car.jpg"):
        (sample,) = open_dataset(tmp_path).samples
    assert (sample.name, sample.labels) == ("car.png", (Label(BOX, "AB123"),))
