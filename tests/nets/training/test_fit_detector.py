import numpy as np
import pytest
from shapely import Polygon

from textspot import geometry, outlines
from textspot.datasets.labels import Label
from textspot.detect.net.boxes import word_boxes
from textspot.nets import encoding

pytestmark = pytest.mark.needs("torch", "onnx")


def word(x, y, length, height, degrees):
    turn = np.radians(degrees)
    box = geometry.upright_box(-length / 2, -height / 2, length / 2, height / 2)
    return box @ geometry.text_axes([np.cos(turn), -np.sin(turn)]) + [x, y]


def decoded(polygons):
    """The words in maps that were fitted to these labels, with no network in between."""
    import torch

    from textspot.nets.training import tiles
    from textspot.nets.training.detector_loss import loss_against

    tile = tiles._empty_tiles(1)
    tiles._put(tile, 0, tile["images"][0], [Label(polygon) for polygon in polygons], (), 1.0, np.zeros(2))
    labelled = [torch.tensor(tile[name]) for name in ("quads", "beyond", "roles")]
    maps = torch.zeros(1, encoding.MAP_COUNT, 48, 48, requires_grad=True)
    optimiser = torch.optim.Adam([maps])
    for rate in np.geomspace(0.3, 0.002, 200):
        optimiser.param_groups[0]["lr"] = rate
        optimiser.zero_grad()
        loss_against(maps, *labelled).backward()
        optimiser.step()
    return list(word_boxes(maps[0].detach().numpy(), 0.4))


def test_maps_that_minimise_the_loss_decode_to_the_labelled_boxes():
    quads = [
        word(50, 20, 70, 20, 0),
        word(121, 20, 60, 20, 0),
        word(70, 110, 110, 26, 35),
        word(170, 110, 80, 12, -90),
        word(100, 172, 60, 9, 180),
        word(20, 60, 12, 24, 0),
    ]
    found = decoded(quads)
    assert [each.outline for each in found] == [None] * len(quads)
    for quad in quads:
        assert min(np.abs(quad - other.polygon).max() for other in found) < 1


@pytest.mark.parametrize(("first", "last"), [(-140, -40), (-200, 20), (160, 20)])
def test_they_decode_to_a_curved_words_outline_from_its_start(first, last):
    turns = np.radians(np.linspace(first, last, 9))
    ring = np.stack([np.cos(turns), np.sin(turns)], 1)
    top, bottom = (80, 58) if first < last else (58, 80)
    outline = outlines.joined(96 + top * ring, 96 + bottom * ring)
    (found,) = decoded([outline])
    truth, shape = Polygon(outline), Polygon(found.outline)
    assert (truth & shape).area > 0.8 * (truth | shape).area
    assert np.abs(found.outline[0] - outline[0]).max() < 6
