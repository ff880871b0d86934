"""Every plan runs in the flow at a tiny size, and learns. `phase` and `bof` are in test_train."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from textspot.datasets.synthetic.fonts import BUNDLED
from textspot.flows import train
from textspot.models import Model, pack

WORDS = ["GARDEN", "MARKET", "STATION", "HARBOUR", "LIBRARY", "BAKERY", "SCHOOL", "CINEMA"]
WORDS += ["MUSEUM", "OFFICE", "BRIDGE", "TUNNEL"]


@pytest.fixture(scope="module")
def options(cluster, tmp_path_factory):
    """Labelled signs, of which the last four are held out."""
    folder = tmp_path_factory.mktemp("plans")
    (signs := folder / "signs").mkdir()
    for number, word in enumerate(WORDS):
        sign, font = (
            Image.new("RGB", (340, 140), "#ebebeb"),
            ImageFont.truetype(BUNDLED / "DejaVuSans.ttf", 36 + number),
        )
        ImageDraw.Draw(sign).text((40, 40), word, "#14141e", font)
        sign.save(signs / f"{word}.png")
        box = ImageDraw.Draw(sign).textbbox((40, 40), word, font)
        (signs / f"gt_{word}.txt").write_text("{}, {}, {}, {}, {}\n".format(*box, word))
    (folder / "held.txt").write_text("".join(f"{word}.png\n" for word in WORDS[-4:]))
    return {"datasets": signs, "validation": folder / "held.txt", "store": folder / "store", "fonts": BUNDLED}


@pytest.mark.parametrize("detector", ["phase-masks", "swt", "colour", "sparse"])
def test_a_classical_detector_learns_to_find_signs(options, tmp_path, detector):
    outcome = train(out=tmp_path, detector=detector, reader="none", quick=True, scenes=4, **options)
    assert outcome.scores["scenes deteval"] > 0.5


def spoilt(part, change):
    """The shipped model, with a change to the bias of one network's first output."""
    import onnx

    shipped = Model.load()
    graph = onnx.load_from_string((weights := shipped.weights(part))["graph"].tobytes())
    (bias,) = (each for each in graph.graph.initializer if each.name == "head.bias")
    values = onnx.numpy_helper.to_array(bias).copy()
    values[0] += change
    bias.CopyFrom(onnx.numpy_helper.from_array(values, bias.name))
    packed = pack({**weights, "graph": np.frombuffer(graph.SerializeToString(), np.uint8)})
    return replace(shipped, files={**shipped.files, part: packed})


# A detector that sees no word's core, and a reader that sees only blanks.
@pytest.mark.needs("torch", "onnx")
@pytest.mark.parametrize(("role", "change"), [("detector", -7), ("reader", 12)])
def test_a_network_learns_what_it_could_not_do(options, tmp_path, role, change):
    spoilt(part := f"net_{role}", change).save(tmp_path / "start")
    outcome = train(
        out=tmp_path / "model", model=tmp_path / "start", steps=40, scenes=10, **{role: "net"}, **options
    )
    assert float(outcome.notes[0].rpartition("end-to-end ")[2]) < 30
    assert outcome.scores["scenes end-to-end"] > 0.7
    curve = Model.load(tmp_path / "model").training[part]["curve"]
    assert curve["step"][0] == 0 and min(curve["held-out loss"]) < 0.7 * curve["held-out loss"][0]
    assert Image.open(tmp_path / "model/training.png").width > 400
