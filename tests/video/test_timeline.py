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
    misread = [[line("Plotform", score=0.85)]] * 10
    assert tracks(*["Platform"] * 20, *misread, *["Platform"] * 20) == [("Platform", 0, 10)]


@pytest.mark.parametrize("misread", ["Platform", "Platform one.", "PlatfOrm one", "Platformone"])
def test_what_readers_get_wrong_with_no_doubt_is_no_new_track(misread):
    assert tracks(*["Platform one"] * 9, *[misread] * 6, *["Platform one"] * 9) == [("Platform one", 0, 4.8)]


@pytest.mark.parametrize("is_centred", [False, True])
@pytest.mark.parametrize(
    "pair",
    [
        ("We will go.", "We won't go."),
        ("We can stay.", "We can't stay."),
        ("It is legal.", "It is illegal."),
        ("He left!", "She left!"),
        ("They know?", "They know."),
        ("I do not mind", "I do mind"),
        ("It is now here", "It is not here"),
    ],
)
def test_a_caption_of_one_second_is_not_swallowed_by_a_similar_one(pair, is_centred):
    for texts in (pair, pair[::-1], (*pair, pair[0]), (*pair[::-1], pair[1])):
        seen = [[line(text, x=400 - 9 * len(text) * is_centred)] for text in texts for _ in range(5)]
        assert tracks(*seen) == [(text, start, start + 1) for start, text in enumerate(texts)]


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


@pytest.mark.parametrize("layout", ["GATE 4 {}", "{} GATE 4", "GATE 4 | {}"])
@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        (["2031-05-17 23:59:58", "2031-05-17 23:59:59", "2031-05-18 00:00:00"], 1),
        (["9:58 PM", "9:59 PM", "9:00 PM"], 60),
        (["00:10", "00:09", "00:08"], 1),
    ],
)
def test_a_name_on_one_line_with_a_clock_is_given_once(layout, times, seconds):
    found = tracks(*[layout.format(time) for time in times for _ in range(5 * seconds)])
    ticks = [(time, n * seconds, (n + 1) * seconds) for n, time in enumerate(times)]
    assert sorted(found) == sorted([(layout.format("").strip(), 0, 3 * seconds), *ticks])


def test_a_misread_clock_stays_out_of_the_name():
    times = ["10:00:01", "10:00:02", "1O.OO.O3", "10:00:04"]
    found = tracks(*[f"YARD {time}" for time in times for _ in range(5)])
    assert [track for track in found if "YARD" in track[0]] == [("YARD", 0, 4)]


def test_a_time_that_is_no_clock_stays_in_its_sentence():
    texts = ["We leave at 10:30 sharp", "We leave at 10:45 sharp"]
    assert [text for text, *_ in tracks(*np.repeat(texts, 10).tolist())] == texts


NEWS = "Rain in the north and sun in the south as the rain moves on to the east by 6 in the evening"


def scrolled(text, x, window=(0, 640), y=600.0):
    """What a window shows of a line that starts at `x`. A character on its edge is misread."""
    shown = [(x + 18 * n, char) for n, char in enumerate(text) if window[0] - 9 < x + 18 * n < window[1] - 9]
    read = "".join(char if window[0] <= at <= window[1] - 18 or char == " " else "!" for at, char in shown)
    if len(read.strip()) < 3:
        return []
    return [line(read.strip(), shown[len(read) - len(read.lstrip())][0], y)]


@pytest.mark.parametrize("step", [-5, -23, -70, 23])
@pytest.mark.parametrize("text", [NEWS, "Storm warning tonight"])
def test_a_ticker_is_one_text(text, step):
    places = range(640, -18 * len(text), -abs(step))[:: 1 if step < 0 else -1]
    seen = [scrolled(text, x) for x in places]
    shown = np.flatnonzero([bool(lines) for lines in seen])
    assert tracks(*seen) == [(text, shown[0] / 5, pytest.approx((shown[-1] + 1) / 5))]


def test_a_ticker_leaves_out_the_label_and_the_clock_that_it_passes_behind():
    frames = []
    for index in range(125):
        window = (" " * 30 + NEWS + " " * 40)[index : index + 30]
        frames.append([line(f"LIVE{window}12:00:{index // 5:02}", x=28), line("A caption", y=500)])
    found = tracks(*frames)
    assert [text for text, *_ in found if not text.startswith("12:00:")] == ["A caption", "LIVE", NEWS]
    assert len(found) == 3 + len(frames[::5])


def test_a_long_ticker_is_whole_and_tracks_stay_in_order():
    text = " ".join(f"item {n} of the day" for n in range(60))
    frames = [scrolled(text, x) for x in range(640, -18 * len(text), -30)]
    frames[100:110] = [[*lines, line("A caption", y=100)] for lines in frames[100:110]]
    assert [text for text, *_ in tracks(*frames)] == [text, "A caption"]


def test_text_that_slides_in_and_stays_is_one_track():
    frames = [scrolled("Ada Lovelace", max(x, 100)) for x in range(500, -400, -25)]
    assert tracks(*frames) == [("Ada Lovelace", 0, len(frames) / 5)]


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
