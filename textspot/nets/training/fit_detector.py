"""Fit the detector to tiles."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textspot.nets import encoding as maps
from textspot.nets.architecture import DetectorNet
from textspot.nets.training import onnx_export, trainer
from textspot.nets.training.augmentation import degrade, sometimes, uniform
from textspot.nets.training.tiles import IGNORED, TILE, WORD
from textspot.stages import Arrays, Checkpoint

# Crops in one batch, and their side.
_BATCHES = {"cuda": (48, 384), "cpu": (6, 256)}
_VIEWS_OF_A_REAL_TILE = 70
_ROUNDING_CROPS = 32
# Heights in pixels: words under the first are only marked as tiny, words over the second are located.
_UNLOCATABLE, _LOCATABLE = 4.5, 6.5


def fit_detector(
    rendered: Sequence[Arrays],
    real: Sequence[Arrays],
    start: Arrays | None,
    steps: int,
    seed: int,
    checkpoint: Checkpoint,
) -> Arrays:
    torch.manual_seed(seed)
    net = DetectorNet(maps.MAP_COUNT)
    torch.nn.init.normal_(net.head.weight, std=0.01)
    net.state_dict()["head.bias"][[maps.CORE, maps.TINY]] = -3.0
    if start is not None:
        trainer.load_weights(net, onnx_export.weights_of(start["graph"]))
    device = trainer.best_device()
    groups = [*rendered, *real]
    counts = [len(group["roles"]) for group in groups]
    images = trainer.gather_pixels(groups, "images", counts, (TILE, TILE, 3))
    quads, roles = (
        torch.tensor(np.concatenate([group[name] for group in groups]), device=device)
        for name in ("quads", "roles")
    )
    real_count = sum(counts[len(rendered) :])
    rendered_count = len(roles) - real_count
    size, side = _BATCHES[device.type]
    share = trainer.share_of_real(real_count, _VIEWS_OF_A_REAL_TILE, steps * size, 0.35)

    def draw(rng: np.random.Generator, size: int, side: int) -> tuple[Tensor, Tensor, Tensor]:
        from_real = rendered_count + rng.integers(max(real_count, 1), size=size)
        drawn = np.where(rng.random(size) < share, from_real, rng.integers(rendered_count, size=size))
        rows = torch.from_numpy(drawn).to(device, non_blocking=True)
        crops, corners = _crop(images[rows], quads[rows], side)
        return trainer.log_intensity(degrade(crops, feature_size=96, max_blur=1.8)), corners, roles[rows]

    def loss_of(forward: trainer.Forward, rng: np.random.Generator) -> Tensor:
        intensity, *words = draw(rng, size, side)
        return loss_against(forward(intensity), *words)

    trainer.fit(net, loss_of, steps=steps, seed=seed, continuing=start is not None, checkpoint=checkpoint)
    examples, _, _ = draw(trainer.rng_at(seed, steps), min(len(roles), _ROUNDING_CROPS), 384)
    return {"graph": onnx_export.export_graph(net, examples)}


def _crop(tiles: Tensor, quads: Tensor, side: int) -> tuple[Tensor, Tensor]:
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
    steps = torch.arange(side, device=planes.device) + 0.5 - side / 2
    across, down = to_tile[:, None, None].unbind(-1)
    grid = (across * steps[:, None] + centre[:, None, None] + down * steps[:, None, None]) * (2 / TILE)
    outside = uniform(planes, -60, 315).clamp(0, 255)
    crops = functional.grid_sample(planes - outside, grid, align_corners=False) + outside
    moved = quads - TILE / 2 - centre[:, None, None]
    return crops, (to_crop[:, None, None] * moved[..., None, :]).sum(-1) + side / 2


def loss_against(output: Tensor, quads: Tensor, roles: Tensor) -> Tensor:
    along = (quads[:, :, 1] - quads[:, :, 0] + quads[:, :, 2] - quads[:, :, 3]) / 2
    length = along.norm(dim=-1).clamp(min=1e-3)
    cos, sin = (along / length[..., None]).unbind(-1)
    down = (quads[:, :, 3] - quads[:, :, 0] + quads[:, :, 2] - quads[:, :, 1]) / 2
    height = (down[..., 1] * cos - down[..., 0] * sin).abs().clamp(min=0.5)
    length = torch.where(roles > 0, length, -1e4)
    words = torch.stack([*quads.mean(2).unbind(-1), cos, sin, length, height, roles.float()])

    # Each cell answers for the word that it lies deepest in.
    cells = (torch.arange(output.shape[-1], device=output.device) + 0.5) * maps.STRIDE
    _, _, depth = _place_in(words[..., None, None], cells)
    owner = depth.argmax(1).flatten(1)
    owned = words.gather(2, owner.expand(len(words), -1, -1)).reshape(len(words), *output[:, 0].shape)
    s, t, depth = _place_in(owned, cells)
    _, _, cos, sin, length, height, role = owned
    to_end = length / 2 - s.abs()

    end_trim = torch.minimum((0.22 * height).clamp(min=2), (length / 2 - (0.25 * length).clamp(min=2.2)))
    into_core = torch.minimum((0.25 * height).clamp(min=2.2) - t.abs(), to_end - end_trim)
    located = (role == WORD) & (height >= _LOCATABLE)
    core = (0.5 + into_core / (0.12 * height + 1)).clamp(0, 1) * located
    near = depth > -2
    unsure = near & ((role == IGNORED) | ((height > _UNLOCATABLE) & (height < _LOCATABLE)))
    # Small words have few cells, and must not be outvoted by large ones.
    importance = torch.where(near & located, (32 / height).clamp(0.3, 2.5), 1.0) * ~unsure
    loss = _map_loss(output[:, maps.CORE], core, importance)

    tiny = near & (role == WORD) & (height < 9)
    loss = loss + 0.25 * _map_loss(
        output[:, maps.TINY], tiny.float(), (tiny | ~near | (height > 13)) & ~(near & (role == IGNORED))
    )

    wanted = torch.stack(
        [
            (height / maps.TYPICAL_HEIGHT).log(),
            (to_end.clamp(min=0) / height + maps.END_OFFSET).clamp(max=2.5).log(),
            t * sin / height,
            -t * cos / height,
            cos * cos - sin * sin,
            2 * sin * cos,
            cos,
            sin,
        ],
        1,
    )
    error = functional.smooth_l1_loss(output[:, maps.LOG_HEIGHT :], wanted, reduction="none", beta=0.03)
    shape_error = (
        2.5 * error[:, 0]
        + torch.where(to_end < height, 1.5, 0.2) * error[:, 1]
        + 2 * error[:, 2:4].sum(1)
        + 0.6 * error[:, 4:6].sum(1)
        + 0.3 * error[:, 6:].sum(1)
    )
    weight = (core > 0.1) * (32 / height).clamp(0.15, 4) ** 1.5
    return loss + (shape_error * weight).sum() / weight.sum().clamp(min=50)


def _place_in(words: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each cell's place along and across a word, and how far inside its box it lies."""
    x, y, cos, sin, length, height, _ = words
    right, below = cells - x, cells[:, None] - y
    s, t = right * cos + below * sin, below * cos - right * sin
    return s, t, torch.minimum(length / 2 - s.abs(), height / 2 - t.abs())


def _map_loss(logits: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy, and Dice's overlap, which the great number of empty cells cannot drown."""
    entropy = (functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * weight).mean()
    found = logits.sigmoid()
    overlap = 2 * (found * wanted * weight).sum() / (((found**2 + wanted**2) * weight).sum() + 10)
    return 8 * entropy + 1 - overlap
