import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from textspot.datasets.labels import Label, Sample
from textspot.evaluation import report_gallery
from textspot.evaluation.analysis import Analysis
from textspot.metrics.annotations import GroundTruth, Prediction
from textspot.metrics.verdicts import verdicts


def at(text, left, right, top=0, ignore=False):
    return Label(((left, top), (right, top), (right, top + 12), (left, top + 12)), text, ignore)


def judged(labels, words, kind="scenes"):
    return verdicts(GroundTruth(labels, kind), Prediction.of(words))


def test_each_cause():
    labels = [at("Open", 0, 40), at("SALE", 50, 90), at("gone", 100, 140), at("TOWER", 150, 200)]
    labels += [at("TO", 210, 230), at("LET", 235, 260), at("", 400, 440, ignore=True)]
    words = [at("OPEN!", 0, 40), at("SOLE", 50, 90), at("TOW", 150, 178), at("ER", 180, 200)]
    words += [at("TOLET", 210, 260), at("x", 300, 310), at("spared", 400, 440)]
    assert [(each.cause, each.expected, each.read) for each in judged(labels, words)] == [
        ("right", "Open", "OPEN!"),
        ("misread", "SALE", "SOLE"),
        ("missed", "gone", ""),
        ("split", "TOWER", "TOW ER"),
        ("joined", "TO LET", "TOLET"),
        ("false", "", "x"),
    ]


def test_a_line_is_right_with_its_spaces_or_without():
    words = [at("Thank", 0, 45), at("you", 55, 90)]
    assert {judged([at(text, 0, 90)], words, "lines")[0].cause for text in ("THANK YOU", "THANKYOU")} == {
        "right"
    }


BOXES = st.lists(
    st.builds(lambda x, y: at("ab", x, x + 30, y), st.integers(0, 99), st.integers(0, 40)), max_size=8
)


@given(BOXES, BOXES)
def test_every_label_and_word_has_one_verdict(labels, words):
    found = judged(labels, words)
    assert sorted(number for each in found for number in each.labels) == list(range(len(labels)))
    assert sum(len(each.read.split()) for each in found) == len(words)


def test_two_systems_are_compared_word_by_word_and_by_height():
    sample, analysis = Sample("a", None, (at("ONE", 0, 40), at("TWO", 50, 90))), Analysis(["old", "new"])
    analysis.add("old", sample, judged(sample.labels, [at("ONE", 0, 40), at("TW0", 50, 90)]))
    analysis.add("new", sample, judged(sample.labels, sample.labels))
    assert list(analysis.differences) == [("old", "new")]
    assert [each.verdict.read for each in analysis.differences["old", "new"].shown()] == ["TW0"]
    assert analysis.recall_by("height") == [("10 to 16", 2, [0.5, 1.0])]


def test_a_curved_word_is_pictured():
    outline = (10, 30), (50, 10), (90, 30), (90, 50), (50, 30), (10, 50)
    assert report_gallery._drawn(np.zeros((60, 100, 3), np.uint8), [Label(outline, "ARCH")])
