import numpy as np
import pytest

from textspot import geometry
from textspot.detect.net.boxes import word_boxes
from textspot.nets import encoding

pytestmark = pytest.mark.needs("torch", "onnx")


def word(x, y, length, height, degrees):
    turn = np.radians(degrees)
    box = geometry.upright_box(-length / 2, -height / 2, length / 2, height / 2)
    return box @ geometry.text_axes([np.cos(turn), -np.sin(turn)]) + [x, y]


def test_maps_that_minimise_the_loss_decode_to_the_labelled_boxes():
    import torch

    from textspot.nets.training.fit_detector import loss_against
    from textspot.nets.training.tiles import WORD

    quads = [
        word(50, 20, 70, 20, 0),
        word(121, 20, 60, 20, 0),
        word(70, 110, 110, 26, 35),
        word(170, 110, 80, 12, -90),
        word(100, 172, 60, 9, 180),
        word(20, 60, 12, 24, 0),
    ]
    maps = torch.zeros(1, encoding.MAP_COUNT, 48, 48, requires_grad=True)
    optimiser = torch.optim.Adam([maps])
    labelled = torch.tensor(np.array([quads]), dtype=torch.float32), torch.full((1, len(quads)), WORD)
    for rate in np.geomspace(0.3, 0.002, 200):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss_against(maps, *labelled).backward()
        optimiser.step()

    found = [quad for quad, _ in word_boxes(maps[0].detach().numpy(), 0.4)]
    assert len(found) == len(quads)
    for quad in quads:
        assert min(np.abs(quad - other).max() for other in found) < 1
