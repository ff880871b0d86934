"""Fit the reader to patches, with connectionist temporal classification (CTC)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import parametrize

from textspot.datasets.habits import Habits
from textspot.nets.architecture import ReaderNet
from textspot.nets.encoding import PATCH_HEIGHT, SPECIAL_CLASSES, standardised
from textspot.nets.training import onnx_export, trainer
from textspot.nets.training.augmentation import degrade
from textspot.nets.training.patches import SLACK, WIDTHS, labelled_class
from textspot.nets.training.shared_letters import SharedParts, guessed_rows
from textspot.stages import Arrays, Checkpoint

# Patch columns in one batch.
_BATCH_COLUMNS = {"cuda": 65_536, "cpu": 4096}
_VIEWS_OF_A_REAL_WORD = 250
# In logits, so that a new accented letter does not start level with its plain one.
_NEWCOMER_HANDICAP = 3.0
_OUTLYING_LOSS = 12.0
# The rounding is fitted to this many strips of patches, each this wide.
_ROUNDING_STRIPS, _STRIP_COLUMNS = 32, 768


class _Pool:
    """All patches of one width, the real ones last."""

    def __init__(
        self, groups: Sequence[Arrays], weights: np.ndarray, rendered_groups: int, width: int
    ) -> None:
        self.width = width
        texts = [group[f"texts_{width}"] for group in groups]
        counts, shape = list(map(len, texts)), (PATCH_HEIGHT + 2 * SLACK, width + 2 * SLACK)
        self.patches = trainer.gather_pixels(groups, f"patches_{width}", counts, shape)
        self.texts = torch.from_numpy(np.concatenate(texts))
        self.habits = torch.from_numpy(np.concatenate([group[f"habits_{width}"] for group in groups]))
        self.rendered = sum(counts[:rendered_groups])
        self.real_weights = np.append(0, np.repeat(weights, counts[rendered_groups:]).cumsum())


def fit_reader(
    rendered: Sequence[Arrays],
    real: Sequence[Arrays],
    sources: Sequence[int],
    alphabet: str,
    start: Arrays | None,
    steps: int,
    seed: int,
    checkpoint: Checkpoint,
) -> Arrays:
    """`sources` numbers the data set of each group of `real`."""
    torch.manual_seed(seed)
    device = trainer.best_device()
    classes = SPECIAL_CLASSES + alphabet
    net = ReaderNet(len(classes))
    if start is not None:
        _inherit(net, classes, start)
        if device.type == "cpu":
            # The first layers take a quarter of the time, and have the least to learn.
            net.stem.requires_grad_(False)
            net.shapes[0].requires_grad_(False)
    parametrize.register_parametrization(net.head, "weight", SharedParts(classes, net.head.in_channels))
    sizes = [sum(len(group[f"habits_{width}"]) for width in WIDTHS) for group in real]
    weights = trainer.draw_weights(sizes, sources)
    pools = [_Pool([*rendered, *real], weights, len(rendered), width) for width in WIDTHS]
    columns = _BATCH_COLUMNS[device.type]
    counts = np.array([(pool.rendered, pool.real_weights[-1]) for pool in pools], float)
    share = trainer.share_of_real(sum(sizes), _VIEWS_OF_A_REAL_WORD, steps * columns // 128, 0.5)
    demand = counts / counts.sum(0).clip(1) * [1 - share, share] * np.array(WIDTHS)[:, None]
    merged_classes = _merged_classes(classes).to(device)

    def draw(rng: np.random.Generator, columns: int) -> tuple[Tensor, Tensor, Tensor]:
        chosen = rng.choice(len(pools), p=demand.sum(1) / demand.sum())
        pool, size = pools[chosen], columns // WIDTHS[chosen]
        real_count = rng.binomial(size, demand[chosen, 1] / demand[chosen].sum())
        real_rows = (
            pool.real_weights.searchsorted(rng.random(real_count) * pool.real_weights[-1], "right") - 1
        )
        rendered_rows = rng.integers(max(pool.rendered, 1), size=size - real_count)
        rows = torch.from_numpy(np.concatenate([rendered_rows, real_rows + pool.rendered]))
        patches = _misplace(pool.patches[rows.to(device, non_blocking=True)], pool.width)
        # Real words have faults of their own, and more would often leave nothing to read.
        spared = ((rows >= pool.rendered) & (torch.rand(size) < 0.45)).to(device)
        intensity = trainer.log_intensity(
            degrade(patches, feature_size=PATCH_HEIGHT, max_blur=1.4, spared=spared)
        )
        return standardised(intensity), pool.texts[rows].long(), pool.habits[rows].long()

    def loss_of(forward: trainer.Forward, rng: np.random.Generator) -> Tensor:
        intensity, texts, habits = draw(rng, columns)
        scores = forward(intensity)[:, :, 0]
        frames = torch.full((len(scores),), scores.shape[-1])
        probabilities = scores.permute(2, 0, 1).softmax(2)
        merged = merged_classes[habits.to(device)].expand_as(probabilities)
        losses = functional.ctc_loss(
            torch.full_like(probabilities, 1e-30).scatter_add(2, merged, probabilities).log(),
            texts.to(device, non_blocking=True),
            frames,
            (texts > 0).sum(1),
            reduction="none",
            zero_infinity=True,
        )
        # A wrong label, or a word that no one could read, must not outweigh the rest of the batch.
        return (_OUTLYING_LOSS * (losses / _OUTLYING_LOSS).log1p()).sum() * 32 / columns

    trainer.fit(
        net,
        loss_of,
        steps=steps,
        seed=seed,
        continuing=start is not None,
        batch_share=columns / _BATCH_COLUMNS["cuda"],
        checkpoint=checkpoint,
    )
    parametrize.remove_parametrizations(net.head, "weight")
    rng = trainer.rng_at(seed, steps)
    strips = (draw(rng, _STRIP_COLUMNS + WIDTHS[-1])[0].unbind() for _ in range(_ROUNDING_STRIPS))
    examples = torch.stack([torch.cat(strip, -1)[..., :_STRIP_COLUMNS] for strip in strips])
    return {
        "graph": onnx_export.export_graph(net, examples),
        "alphabet": np.array([ord(char) for char in alphabet], np.int32),
    }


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
