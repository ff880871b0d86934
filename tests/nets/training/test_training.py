import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from textspot import Spotter
from textspot.alphabet import ALPHABET
from textspot.datasets.habits import Habits
from textspot.datasets.labels import Label, Sample
from textspot.datasets.synthetic.fonts import BUNDLED, find_fonts
from textspot.flows.plans import net_examples
from textspot.flows.plans.request import Request
from textspot.io import files
from textspot.models import Model, pack
from textspot.nets.encoding import SPECIAL_CLASSES
from textspot.nets.training import patches, tiles

with_torch = pytest.mark.needs("torch", "onnx")
FONTS = find_fonts(BUNDLED)[:8]
RUSSIAN = Request((), FONTS, words=("выход", "Касса"))


class Memory:
    def __init__(self, state=None):
        self.states = [state]

    def load(self):
        return self.states[0]

    def save(self, state):
        self.states.append(state)


@cache
def sign():
    image = Image.new("RGB", (320, 120), "white")
    ImageDraw.Draw(image).text((40, 40), "Open daily", "black", font_size=40)
    return image


def test_the_alphabet_comes_from_the_words_the_model_or_the_option():
    assert {char for char in net_examples.alphabet_for(RUSSIAN) if char.isalpha()} == set("выходкасВЫХОДКАС")
    assert set(net_examples.alphabet_for(replace(RUSSIAN, start=Model.load()))) > set("Ыыzé€")
    assert net_examples.alphabet_for(replace(RUSSIAN, alphabet="0 1 1 .")) == "01."


def test_without_pytorch_train_says_what_to_install(tmp_path):
    hide = "import sys; sys.modules['torch'] = None; from textspot.cli import main; sys.exit(main())"
    command = [
        sys.executable,
        "-c",
        hide,
        "train",
        "--reader",
        "net",
        "--detector",
        "none",
        "--out",
        tmp_path,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "extra `train`" in done.stderr and "Traceback" not in done.stderr


@with_torch
def test_a_resumed_fit_ends_with_the_same_weights(monkeypatch):
    import torch

    from textspot.nets.training import trainer

    def fitted(checkpoint):
        torch.manual_seed(0)
        net = torch.nn.Sequential(torch.nn.Conv2d(1, 4, 3), torch.nn.BatchNorm2d(4))

        def loss_of(forward, rng):
            return (forward(torch.rand(2, 1, 8, 8)) - rng.random()).square().mean()

        run = trainer.Run(12, 0, checkpoint)
        trainer.fit(net, lambda step: loss_of, loss_of, run, continuing=False, batch_share=1)
        return torch.cat([value.flatten() for value in net.state_dict().values()])

    monkeypatch.setattr(trainer, "_CHECKPOINT_SECONDS", -1)
    whole = Memory()
    weights = fitted(whole)
    resumed = Memory(whole.states[5])
    assert torch.equal(fitted(resumed), weights)
    assert len(resumed.states) == 1 + 7


@with_torch
def test_fine_tuning_stops_when_held_out_examples_no_longer_gain_and_keeps_the_best_weights():
    import torch

    from textspot.nets.training import trainer

    net = torch.nn.Conv2d(1, 1, 1)
    torch.nn.init.zeros_(net.bias)

    def towards(target):
        return lambda forward, _: (forward(torch.zeros(1, 1, 1, 1)) - target).square().mean()

    # Training pulls the bias past the value that suits the held-out examples.
    run = trainer.Run(1000, 0, Memory())
    curve = trainer.fit(net, lambda step: towards(1), towards(0.06), run, continuing=True, batch_share=1)
    assert curve[:, 0].tolist() == list(range(0, 700, 100)) and curve[:, 2].argmin() == 2
    assert net.bias.item() == pytest.approx(0.06, abs=0.01)


@with_torch
def test_the_shipped_reader_takes_new_characters():
    from textspot.nets.training.fit_reader import fit_reader

    shipped = Model.load()
    armenian = replace(RUSSIAN, words=("ելք",), start=shipped)
    alphabet = net_examples.alphabet_for(armenian)
    examples = patches.render_patches((0,), 60, FONTS, [], alphabet, armenian.words)
    reader = fit_reader([examples], [], (), [], alphabet, shipped.weights("net_reader"), 2, 0, Memory())
    tuned = Spotter(model=Model("net", "net", {**shipped.files, "net_reader": pack(reader)}))
    assert tuned.read(sign()).text == "Open daily" and "ք" in tuned.reader.classes
    assert str(Path(patches.__file__).parent).encode() not in reader["graph"].tobytes()


def test_a_label_may_be_any_polygon(tmp_path):
    sign().save(tmp_path / "sign.png")
    hexagon = ((40, 50), (130, 45), (230, 50), (230, 90), (130, 95), (40, 90))
    samples = [Sample("sign.png", files.at(tmp_path / "sign.png"), (Label(hexagon, "Open daily"),))]
    assert tiles.cut_tiles((0,), samples, "scenes", 1)["roles"].sum() == 2 * tiles.WORD
    assert tiles.blank_photos(samples)["photos"][0, 250:350, 100:400].min() > 200
    cut = patches.cut_patches((0,), samples, "scenes", 0, "Opendaily")
    assert sum(len(cut[f"texts_{width}"]) for width in patches.WIDTHS) == 1


def test_labels_habits_are_not_learnt():
    classes = SPECIAL_CLASSES + ALPHABET

    def as_taught(text, habits):
        return "".join(classes[patches.labelled_class(char, habits, classes)] for char in text).replace(
            "\0", ""
        )

    assert as_taught("Café – 4.50", Habits(0)) == "Café – 4.50"
    assert as_taught("Café – 4.50", Habits.NO_CASE | Habits.PLAIN_MARKS) == "CAFÉ - 4.50"
    assert as_taught("Café – 4.50", Habits.NO_MARKS | Habits.NO_SPACES) == "Café450"


@with_torch
def test_lines_labelled_in_capitals_leave_the_reader_its_small_letters(tmp_path):
    from textspot.nets.training.fit_reader import fit_reader

    sign().save(tmp_path / "sign.png")
    line = Label(((30, 40), (250, 40), (250, 95), (30, 95)), "OPEN DAILY")
    samples = [Sample("sign.png", files.at(tmp_path / "sign.png"), (line,))] * 8
    start = Model.load().weights("net_reader")
    alphabet = "".join(map(chr, start["alphabet"]))
    real = patches.cut_patches((0,), samples, "lines", Habits.NO_CASE, alphabet)
    rendered = patches.render_patches((0,), 40, FONTS, [], alphabet, ())
    tuned = pack(fit_reader([rendered], [real], (0,), [real], alphabet, start, 12, 0, Memory()))
    model = Model("net", "net", {**Model.load().files, "net_reader": tuned})
    assert Spotter(model=model).read(sign()).text == "Open daily"


@with_torch
def test_a_new_accented_letter_starts_from_its_letter_and_its_mark():
    import torch

    from textspot.nets.training.shared_letters import guessed_rows

    a, e, c, acute = 10 * torch.eye(4)
    (guess,) = guessed_rows("ć", "aecáé", torch.stack([a, e, c, a + acute, e + acute]))
    assert (guess - c - acute).abs().max() < 2
