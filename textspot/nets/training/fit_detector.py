"""Fit the detector to tiles."""

import math
from collections.abc import Sequence
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor
from torch.distributed import ProcessGroup
from torch.nn import functional

from textspot.nets import encoding as maps
from textspot.nets.architecture import DetectorNet
from textspot.nets.training import onnx_export, trainer
from textspot.nets.training.augmentation import degrade, sometimes, uniform
from textspot.nets.training.detector_loss import loss_against
from textspot.nets.training.shuffle_buffer import Capacity, ShuffleBuffer, fixed_sample, mixed, sizes_of
from textspot.nets.training.tiles import EMPTY, IGNORED, TILE
from textspot.stages import CURVE, Arrays, Checkpoint

# Crops in one batch, and their side.
_BATCHES = {"cuda": (48, 384), "cpu": (5, 320)}
_BUCKETS = [("roles", "beyond", "quads", "images")]
# At 0.8 MB a tile. Each draw takes another crop of it.
_CAPACITIES = {"cuda": Capacity(48, 100, 800), "cpu": Capacity(21, 20, 60)}
_HELD_OUT_ROWS = 8
_VIEWS_OF_A_REAL_TILE = 70
_ROUNDING_CROPS = 32


def fit_detector(
    rendered: Sequence[Arrays],
    real: Sequence[Arrays],
    held_out: Sequence[Arrays],
    start: Arrays | None,
    steps: int,
    seed: int,
    checkpoint: Checkpoint,
    team: ProcessGroup | None = None,
) -> Arrays:
    torch.manual_seed(seed)
    net = DetectorNet(maps.MAP_COUNT)
    torch.nn.init.normal_(net.head.weight, std=0.01)
    net.state_dict()["head.bias"][[maps.CORE, maps.TINY]] = -3.0
    if start is not None:
        trainer.load_weights(net, onnx_export.weights_of(start["graph"]))
    run, device = trainer.Run(steps, seed, checkpoint, team), trainer.best_device()
    (size, side), capacity = _BATCHES[device.type], _CAPACITIES[device.type]
    rendered_sizes, real_sizes = sizes_of(rendered, _BUCKETS), sizes_of(real, _BUCKETS)
    weights = mixed(rendered_sizes, real_sizes, _VIEWS_OF_A_REAL_TILE, steps * size, 0.55)
    training = ShuffleBuffer([*rendered, *real], weights, _BUCKETS, capacity, run.rank, run.team_size)
    checking = fixed_sample(held_out, _BUCKETS, _HELD_OUT_ROWS)

    def draw(buffer: ShuffleBuffer, rng: Generator, size: int, side: int) -> tuple[Tensor, ...]:
        roles, beyond, quads, images = (
            torch.from_numpy(array).to(device, non_blocking=True) for array in buffer.draw(rng, size).arrays
        )
        crops, corners = _crop(images, quads, roles, side)
        if buffer is training:
            crops = degrade(crops, feature_size=96, max_blur=1.8)
        return trainer.log_intensity(crops.round().clamp(0, 255)), corners, beyond, roles

    def loss_on(buffer: ShuffleBuffer, forward: trainer.Forward, rng: Generator) -> Tensor:
        intensity, *words = draw(buffer, rng, size, side)
        return loss_against(forward(intensity), *words)

    def loss_at(step: int) -> trainer.Loss:
        training.seek(step * size)
        return partial(loss_on, training)

    curve = trainer.fit(
        net,
        loss_at,
        partial(loss_on, checking) if checking else None,
        run,
        continuing=start is not None,
        batch_share=size * side**2 / (_BATCHES["cuda"][0] * _BATCHES["cuda"][1] ** 2),
    )
    if run.rank:
        return {}
    training.seek(steps * size)
    count = min(rendered_sizes.sum() + real_sizes.sum(), _ROUNDING_CROPS)
    examples, *_ = draw(training, trainer.rng_at(seed, steps), count, 384)
    return {"graph": onnx_export.export_graph(net, examples), CURVE: curve}


def _crop(tiles: Tensor, quads: Tensor, roles: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """Turned and scaled windows of tiles, and the words' corners in them."""
    planes = tiles.permute(0, 3, 1, 2).float()
    turn = sometimes(planes, 0.4, -0.1, 0.1) + sometimes(planes, 0.15, -0.9, 0.9)
    turn = (
        turn
        + sometimes(planes, 0.08, -math.pi, math.pi)
        + sometimes(planes, 0.06, 0.5, 3.5).round() * math.pi / 2
    )
    zoom, squeeze = uniform(planes, -0.45, 0.35).exp(), uniform(planes, -0.12, 0.12).exp()
    cos, sin, wide, tall = (
        value.flatten() for value in (turn.cos(), turn.sin(), zoom * squeeze, zoom / squeeze)
    )
    # Tile pixels for each crop pixel, and back.
    to_tile = torch.stack([wide * cos, -wide * sin, tall * sin, tall * cos], 1).reshape(-1, 2, 2)
    to_crop = torch.stack([cos / wide, sin / tall, -sin / wide, cos / tall], 1).reshape(-1, 2, 2)
    reach = (TILE - side * zoom.reshape(-1, 1)).clamp(min=0) / 2 + 24
    centre = (torch.rand(len(planes), 2, device=planes.device) * 2 - 1) * reach
    # Most windows take in a word, or a sparse photo would teach little.
    is_text = (roles != EMPTY) & (roles != IGNORED)
    chosen = (torch.rand(roles.shape, device=roles.device) * is_text).argmax(1)
    word = quads[torch.arange(len(quads)), chosen].mean(1) - TILE / 2
    is_aimed = is_text.any(1, keepdim=True) & (uniform(planes)[:, 0, 0] < 0.7)
    centre = torch.where(is_aimed, (word + 0.7 * centre).clamp(-reach, reach), centre)
    steps = torch.arange(side, device=planes.device) + 0.5 - side / 2
    across, down = to_tile[:, None, None].unbind(-1)
    grid = (across * steps[:, None] + centre[:, None, None] + down * steps[:, None, None]) * (2 / TILE)
    outside = uniform(planes, -60, 315).clamp(0, 255)
    crops = functional.grid_sample(planes - outside, grid, align_corners=False) + outside
    moved = quads - TILE / 2 - centre[:, None, None]
    return crops, (to_crop[:, None, None] * moved[..., None, :]).sum(-1) + side / 2
