import numpy as np
import pytest

from textspot import geometry
from textspot.video import join
from textspot.video.tracking import Tracker


def line(text, x=100.0, y=600.0, height=30.0, score=0.98):
    polygon = geometry.upright_box(x, y, x + 0.6 * height * max(len(text), 3), y + height).tolist()
    return {"text": text, "polygon": polygon, "score": score, "sureness": [score] * len(text)}


def tracks(*frames):
    """Each argument is what one sample saw: a text, or a list of lines. There are five a second."""
    samples = [
        {"start": index / 5, "end": (index + 1) / 5, "lines": [line(seen)] if isinstance(seen, str) else seen}
        for index, seen in enumerate(frames)
    ]
    return [(track["text"], track["start"], track["end"]) for track in join("a.mp4", samples)]


def test_a_caption_that_stays_is_one_track():
    assert tracks([], *["Breaking news"] * 10, []) == [("Breaking news", 0.2, 2.2)]


def test_misreadings_and_misses_are_outvoted():
    seen = [
        "Breaking news",
        "Breakinq news",
        [],
        [],
        "Breaking",
        "8reaking news",
        "Breaking news",
        "Breaking news.",
    ]
    assert tracks(*seen * 30) == [("Breaking news", 0, 48)]


def test_the_vote_can_be_right_where_every_reading_is_wrong():
    assert tracks("Xelcome home", "WelXome home", "Welcome hXme", "Wecome home") == [("Welcome home", 0, 0.8)]


def test_a_misreading_that_lasts_and_then_goes_is_no_new_track():
    assert tracks(*["Platform"] * 20, *["Plotform"] * 10, *["Platform"] * 20) == [("Platform", 0, 10)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Gate A", "Gate B"),
        ("Hello", "Hello world"),
        ("Good morning", "See you later"),
        ("Chapter 1", "Chapter 2"),
        ("9", "8"),
    ],
)
def test_a_caption_that_changes_starts_a_new_track(first, second):
    assert tracks(*[first] * 8, *[second] * 8) == [(first, 0, 1.6), (second, 1.6, 3.2)]


def test_a_clock_gives_a_track_a_second_beside_a_name_that_stays():
    times = [f"07:{45 + second // 60}:{second % 60:02}" for second in range(90)]
    found = tracks(*[[line("CAMERA ONE", y=20), line(time)] for time in times for _ in range(5)])
    assert found == [("CAMERA ONE", 0, 90), *[(time, start, start + 1) for start, time in enumerate(times)]]


def test_a_number_that_comes_back_is_a_new_track():
    speeds = ["61 km/h", "62 km/h", "61 km/h"]
    assert [text for text, *_ in tracks(*np.repeat(speeds, 5).tolist())] == speeds


def test_a_caption_shown_twice_is_two_tracks():
    assert tracks(*["Sale"] * 5, *[[]] * 5, *["Sale"] * 5) == [("Sale", 0, 1), ("Sale", 2, 3)]


def test_a_sign_that_moves_and_grows_is_one_track_read_from_near():
    readings = ["Dlxan Rd"] * 8 + ["Dixon Rd."] * 5
    frames = [
        [line(text, 600 + 20 * 1.3**n, 300 - 8 * 1.3**n, 10 * 1.12**n, 0.7 + n / 50)]
        for n, text in enumerate(readings)
    ]
    assert tracks(*frames) == [("Dixon Rd.", 0, 2.6)]


def test_the_same_text_in_two_places_is_two_tracks():
    assert tracks(*[[line("EXIT", y=100), line("EXIT", y=140)]] * 5) == [("EXIT", 0, 1)] * 2


def test_a_line_found_in_pieces_is_one_track():
    pieces = [line("Welcome to"), line("our show", x=100 + 18 * 15)]
    assert tracks(pieces, pieces, *["Welcome to the our show"] * 6, pieces, pieces) == [
        ("Welcome to the our show", 0, 2)
    ]


def test_a_glimpse_of_texture_is_not_text():
    assert tracks([], [line("il", score=0.7)], []) == []


def test_text_that_cannot_be_read_is_kept_without_text():
    assert tracks(*[[line("", score=0.5)]] * 20) == [("", 0, 4)]


def test_a_flickering_logo_takes_bounded_memory():
    rng, tracker = np.random.default_rng(0), Tracker()
    for index in range(1000):
        text = list("CHANNEL SEVEN")
        text[rng.integers(len(text))] = chr(rng.integers(65, 91))
        assert tracker.see([line("".join(text), score=0.8)], index / 5, (index + 1) / 5) == []
        assert len(tracker.tracklets[0].observations) < 40
    assert [(track.text, track.start, track.end) for track in tracker.finish()] == [("CHANNEL SEVEN", 0, 200)]
