"""Fit the reader to patches, with connectionist temporal classification (CTC)."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.distributed import ProcessGroup
from torch.nn import functional
from torch.nn.utils import parametrize

from textspot.datasets.habits import Habits
from textspot.nets.architecture import ReaderNet
from textspot.nets.encoding import PATCH_HEIGHT, SPECIAL_CLASSES, standardised
from textspot.nets.training import onnx_export, trainer
from textspot.nets.training.augmentation import degrade
from textspot.nets.training.patches import SLACK, WIDTHS, labelled_class
from textspot.nets.training.shared_letters import SharedParts, guessed_rows
from textspot.nets.training.shuffle_buffer import (
    Capacity,
    ShuffleBuffer,
    balanced,
    fixed_sample,
    mixed,
    sizes_of,
)
from textspot.stages import CURVE, Arrays, Checkpoint

# Patch columns in one batch.
_BATCH_COLUMNS = {"cuda": 65_536, "cpu": 4096}
_TYPICAL_WIDTH = 128
_BUCKETS = [[f"{name}_{width}" for name in ("habits", "texts", "patches")] for width in WIDTHS]
# At 6 kB a patch. A GPU would outrun the store if it took each slot's examples only once.
_CAPACITIES = {"cuda": Capacity(64, 10_000, 30_000), "cpu": Capacity(48, 600, 600)}
_HELD_OUT_ROWS = 200
_VIEWS_OF_A_REAL_WORD = 250
# In logits, so that a new accented letter does not start level with its plain one.
_NEWCOMER_HANDICAP = 3.0
_OUTLYING_LOSS = 12.0
# The rounding is fitted to this many strips of patches, each this wide.
_ROUNDING_STRIPS, _STRIP_COLUMNS = 32, 768


def fit_reader(
    rendered: Sequence[Arrays],
    real: Sequence[Arrays],
    sources: Sequence[int],
    held_out: Sequence[Arrays],
    alphabet: str,
    start: Arrays | None,
    steps: int,
    seed: int,
    checkpoint: Checkpoint,
    team: ProcessGroup | None = None,
) -> Arrays:
    """`sources` numbers the data set of each group of `real`."""
    torch.manual_seed(seed)
    run, device = trainer.Run(steps, seed, checkpoint, team), trainer.best_device()
    classes = SPECIAL_CLASSES + alphabet
    net = _network(classes, start)
    columns, capacity = _BATCH_COLUMNS[device.type], _CAPACITIES[device.type]
    per_step = columns // _TYPICAL_WIDTH
    real_sizes = balanced(sizes_of(real, _BUCKETS), sources)
    weights = mixed(sizes_of(rendered, _BUCKETS), real_sizes, _VIEWS_OF_A_REAL_WORD, steps * per_step, 0.55)
    training = ShuffleBuffer([*rendered, *real], weights, _BUCKETS, capacity, run.rank, run.team_size)
    checking = fixed_sample(held_out, _BUCKETS, _HELD_OUT_ROWS)
    merged_classes = _merged_classes(classes).to(device)

    def draw(buffer: ShuffleBuffer, rng: Generator, columns: int) -> tuple[Tensor, Tensor, Tensor]:
        demand = buffer.bucket_shares() * WIDTHS
        bucket = rng.choice(len(WIDTHS), p=demand / demand.sum())
        arrays, groups = buffer.draw(rng, columns // WIDTHS[bucket], bucket)
        habits, texts, patches = map(torch.from_numpy, arrays)
        patches = _misplace(patches.to(device, non_blocking=True), WIDTHS[bucket])
        if buffer is training:
            # Real words have faults of their own, and more would often leave nothing to read.
            spared = torch.from_numpy((groups >= len(rendered)) & (rng.random(len(groups)) < 0.45))
            patches = degrade(patches, feature_size=PATCH_HEIGHT, max_blur=1.4, spared=spared.to(device))
        intensity = trainer.log_intensity(patches.round().clamp(0, 255))
        return standardised(intensity), texts.long(), habits.long()

    def loss_on(buffer: ShuffleBuffer, forward: trainer.Forward, rng: Generator) -> Tensor:
        intensity, texts, habits = draw(buffer, rng, columns)
        return _loss(forward(intensity)[:, :, 0], texts, merged_classes[habits.to(device)]) * 32 / columns

    def loss_at(step: int) -> trainer.Loss:
        training.seek(step * per_step)
        return partial(loss_on, training)

    curve = trainer.fit(
        net,
        loss_at,
        partial(loss_on, checking) if checking else None,
        run,
        continuing=start is not None,
        batch_share=columns / _BATCH_COLUMNS["cuda"],
    )
    if run.rank:
        return {}
    parametrize.remove_parametrizations(net.head, "weight")
    training.seek(steps * per_step)
    rng = trainer.rng_at(seed, steps)
    strips = (draw(training, rng, _STRIP_COLUMNS + WIDTHS[-1])[0].unbind() for _ in range(_ROUNDING_STRIPS))
    examples = torch.stack([torch.cat(strip, -1)[..., :_STRIP_COLUMNS] for strip in strips])
    return {
        "graph": onnx_export.export_graph(net, examples),
        "alphabet": np.array([ord(char) for char in alphabet], np.int32),
        CURVE: curve,
    }


def _network(classes: str, start: Arrays | None) -> ReaderNet:
    net = ReaderNet(len(classes))
    if start is not None:
        _inherit(net, classes, start)
        if trainer.best_device().type == "cpu":
            # The first layers take a quarter of the time, and have the least to learn.
            net.stem.requires_grad_(False)
            net.shapes[0].requires_grad_(False)
    parametrize.register_parametrization(net.head, "weight", SharedParts(classes, net.head.in_channels))
    return net


def _loss(scores: Tensor, texts: Tensor, merged: Tensor) -> Tensor:
    """`merged` has, for each patch, the class that each class counts as."""
    probabilities = scores.permute(2, 0, 1).softmax(2)
    counted = torch.full_like(probabilities, 1e-30).scatter_add(
        2, merged.expand_as(probabilities), probabilities
    )
    losses = functional.ctc_loss(
        counted.log(),
        texts.to(scores.device, non_blocking=True),
        torch.full((len(scores),), scores.shape[-1]),
        (texts > 0).sum(1),
        reduction="none",
        zero_infinity=True,
    )
    # A wrong label, or a word that no one could read, must not outweigh the rest of the batch.
    return (_OUTLYING_LOSS * (losses / _OUTLYING_LOSS).log1p()).sum()


def _merged_classes(classes: str) -> Tensor:
    """For each set of habits, the class that each class counts as. The loss cannot tell merged ones apart."""
    every_set = map(Habits, range(2 ** len(Habits)))
    return torch.tensor([[labelled_class(char, habits, classes) for char in classes] for habits in every_set])


def _inherit(net: ReaderNet, classes: str, start: Arrays) -> None:
    """Take over a reader's weights. A character that it did not know starts from those that it resembles."""
    weights = onnx_export.weights_of(start["graph"])
    known, special = SPECIAL_CLASSES + "".join(map(chr, start["alphabet"])), len(SPECIAL_CLASSES)
    old = torch.cat([weights["head.weight"].flatten(1), weights["head.bias"][:, None]], 1)
    rows = guessed_rows(classes, known[special:], old[special:])
    rows[:, -1] -= _NEWCOMER_HANDICAP
    for number, char in enumerate(classes):
        if char in known:
            rows[number] = old[known.index(char)]
    # The same change to every class changes no probability, and small scores round best.
    rows -= rows[0].clone()
    weights["head.weight"], weights["head.bias"] = rows[:, :-1, None, None], rows[:, -1]
    trainer.load_weights(net, weights)


def _misplace(patches: Tensor, width: int) -> Tensor:
    """Drop the slack, with each corner a little off."""
    count, device = len(patches), patches.device
    sloppiness = torch.rand(count, 1, 1, 1, device=device) * 1.1 + 0.2

    def error(pixels: float, *shape: int) -> Tensor:
        return (torch.rand(count, 1, *shape, device=device) * 2 - 1) * pixels * sloppiness

    across = error(4, 1, 2) + error(2, 2, 1)
    down = error(2.5, 2, 1) + error(1.5, 1, 2) + error(0.8, 2, 2)
    sides = torch.arange(-1, 2, 2, device=device)
    x = (sides * (width - 1) / 2 + across) / ((width + 2 * SLACK - 1) / 2)
    y = (sides[:, None] * (PATCH_HEIGHT - 1) / 2 + down) / ((PATCH_HEIGHT + 2 * SLACK - 1) / 2)
    grid = functional.interpolate(
        torch.cat([x, y], 1), (PATCH_HEIGHT, width), mode="bilinear", align_corners=True
    )
    return functional.grid_sample(
        patches[:, None].float(), grid.permute(0, 2, 3, 1), "bicubic", "border", True
    )
