import json
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textspot
from tests import manual
from textspot import Line, Scene, UsageError, Word, cli, export, geometry
from textspot.search import results, search


def record(source, text, score=0.95, page=None):
    def line(row, text):
        words = [
            Word(
                text=word,
                score=score,
                polygon=geometry.upright_box(50 * n, 20 * row, 50 * n + 40, 20 * row + 9),
            )
            for n, word in enumerate(text.split())
        ]
        return Line(text=text, polygon=words[0].polygon, words=tuple(words))

    lines = tuple(line(*each) for each in enumerate(text.splitlines()))
    return Scene(source=source, page=page, width=900, height=900, lines=lines).to_record()


@pytest.fixture(params=["r.jsonl", "r.parquet"])
def found(request, tmp_path):
    def run(phrase, *records, rows="word"):
        export.save(records, tmp_path / request.param, rows=rows if "parquet" in request.param else "word")
        return list(search(tmp_path / request.param, phrase))

    return run


@pytest.mark.parametrize(
    ("phrase", "text", "matched"),
    [
        ("pho capital", "EAT PH0 CAPITAL", "PH0 CAPITAL"),
        ("barbecues", "NO 8ARBECUES.", "8ARBECUES."),
        ("cafe creme", "Café Crème", "Café Crème"),
        ("Łódź", "LODZ", "LODZ"),
        ("strasse", "Straße 4", "Straße"),
        ("οδος", "ΟΔΌΣ", "ΟΔΌΣ"),
        ("ресторан", "PECTOPAH", "PECTOPAH"),
        ("fire exit", "the FIRE\nEXIT door", "FIRE EXIT"),
        ("function", "a func-\ntion of", "func- tion"),
        ("university", "UNIVE RSITY", "UNIVE RSITY"),
        ("freshly made", "FRESHLYMADE", "FRESHLYMADE"),
        ("neals", "NEAL'S YARD", "NEAL'S"),
        ("singapore", "SINGAPCRE", "SINGAPCRE"),
        ("example", "www.example.org", "www.example.org"),
        ("北京", "欢迎来北京旅游", "欢迎来北京旅游"),
    ],
)
def test_a_phrase_is_found_despite(found, phrase, text, matched):
    (hit,) = found(phrase, record("other.jpg", "nothing here"), record("a.jpg", text))
    assert (hit.source, hit.page, hit.text) == ("a.jpg", 1, matched)
    assert len(hit.polygons) == len(matched.split())


@pytest.mark.parametrize(
    ("phrase", "text"),
    [("house", "horse"), ("postal", "HOSTEL"), ("form", "information"), ("20481", "20431"), ("cat", "car")],
)
def test_another_word_is_no_hit(found, phrase, text):
    assert found(phrase, record("a.jpg", text, score=0.6)) == []


def test_a_phrase_does_not_run_from_one_page_into_the_next(found):
    pages = record("a.pdf", "FIRE", page=1), record("a.pdf", "EXIT FIRE", page=2), record("b.jpg", "EXIT")
    assert found("fire exit", *pages) == []


def test_the_best_hit_comes_first_and_each_place_once(found):
    records = [record("1", "BARBECVES"), record("2", "8ARBECUES"), record("3", "barbecues barbecues")]
    assert [hit.source for hit in found("barbecues", *records)] == ["3", "3", "2", "1"]


@pytest.mark.parametrize("rows", ["line", "image"])
def test_tables_of_lines_and_of_images_are_searched(found, rows):
    assert [hit.source for hit in found("fire exit", record("a", "NO FIRE\nEXIT"), rows=rows)] == ["a"]


def test_a_track_has_its_time(found):
    track = {"source": "v.mp4", "text": "Good evening", "start": 2.0, "end": 3.0, "score": 0.9}
    (hit,) = found("evening", track | {"polygon": [[0, 0], [9, 0], [9, 9], [0, 9]]})
    assert (hit.page, hit.start, hit.end, len(hit.polygons)) == (None, 2.0, 3.0, 1)


@given(st.lists(st.text("abcdefgh", min_size=1, max_size=7), min_size=1, max_size=40), st.data())
def test_any_run_of_words_is_found_however_the_table_is_cut(tmp_path_factory, words, data):
    start = data.draw(st.integers(0, len(words) - 1))
    path = tmp_path_factory.mktemp("results") / "r.parquet"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(results, "_ROWS_AT_ONCE", 3)
        patch.setattr("textspot.export.table._ROWS_PER_GROUP", 2)
        export.save([record("x", "xyz xyz xyz"), record("a", " ".join(words)), record("y", "xyz")], path)
        best = next(search(path, " ".join(words[start : start + 4])))
    assert best.source == "a" and best.score > 0.99


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.csv", b"source,text\n", "line 1 is not a result"),
        ("r.jsonl", b'{"a": 1}\n', "line 1 is not a result"),
        ("r.parquet", b"PAR1 cut", "damaged or cut short"),
        ("absent.parquet", None, "no such file"),
    ],
)
def test_what_is_not_results_is_refused(tmp_path, name, content, cause):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(UsageError, match=f"{name}: .*{cause}"):
        search(tmp_path / name, "word")


def test_json_lines_open_as_an_editor_saves_them_and_failures_are_counted(tmp_path):
    lines = [json.dumps(record("a", "word")), "", json.dumps({"source": "b", "error": "bad"})]
    (tmp_path / "r.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    with pytest.warns(UserWarning, match="1 of its inputs could not be read"):
        assert len(list(search(tmp_path / "r.jsonl", "word"))) == 1


def test_the_command_prints_a_hit_on_each_line(tmp_path, capsys):
    export.save([record("a\n.pdf", "NO FIRE\nEXIT here", page=3)], tmp_path / "r.jsonl")
    assert cli.main(["search", str(tmp_path), "fire exit"]) == 0
    assert capsys.readouterr().out == "a .pdf\tpage 3\tNO FIRE EXIT here\n"
    assert cli.main(["search", str(tmp_path), "exit", "--format", "jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["polygons"] == [[[0, 20], [40, 20], [40, 29], [0, 29]]]
    assert cli.main(["search", str(tmp_path), "?"]) == 2


@pytest.mark.needs("chromium", "av")
def test_the_report_shows_crops_that_link_to_their_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sign, name = manual.sign("MARKET")[0], '<img src=x> #1".pdf'
    manual.sign("")[0].save(name, save_all=True, append_images=[sign])
    manual.film(sign)
    from textspot import video

    pages = [scene.to_record() for scene in textspot.Spotter().read_pages(name)]
    others = [record("gone.jpg", "MARKET"), record("https://127.0.0.1:1/a.jpg", "MARKET")]
    export.save([*pages, *others, *(track.to_record() for track in video.read("talk.mp4"))], "r.jsonl")
    assert cli.main(["search", "r.jsonl", "market", "--report", "hits"]) == 0
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    page = subprocess.check_output(["chromium", *flags, (tmp_path / "hits/index.html").as_uri()], text=True)
    assert page.count("<img ") == page.count('<img src="data:image/jpeg') == 2
    assert f'href="{Path(name).absolute().as_uri()}#page=2"' in page and "talk.mp4#t=0.0" in page
    assert page.count("No picture") == 1
