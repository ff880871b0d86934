"""Fit the reader to patches, with connectionist temporal classification (CTC)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textspot.nets.architecture import ReaderNet
from textspot.nets.encoding import PATCH_HEIGHT, SPECIAL_CLASSES, standardised
from textspot.nets.training import onnx_export, trainer
from textspot.nets.training.augmentation import degrade
from textspot.nets.training.patches import SLACK, WIDTHS
from textspot.stages import Arrays, Checkpoint

# Patch columns in one batch.
_BATCH_COLUMNS = {"cuda": 65_536, "cpu": 4096}
_VIEWS_OF_A_REAL_WORD = 250
# The rounding is fitted to this many strips of patches, each this wide.
_ROUNDING_STRIPS, _STRIP_COLUMNS = 32, 768


class _Pool:
    """All patches of one width, the real ones last."""

    def __init__(self, rendered: Sequence[Arrays], real: Sequence[Arrays], width: int) -> None:
        groups = [*rendered, *real]
        self.width = width
        texts = [group[f"texts_{width}"] for group in groups]
        counts, shape = list(map(len, texts)), (PATCH_HEIGHT + 2 * SLACK, width + 2 * SLACK)
        self.patches = trainer.gather_pixels(groups, f"patches_{width}", counts, shape)
        self.texts = torch.from_numpy(np.concatenate(texts))
        self.real = sum(counts[len(rendered) :])
        self.rendered = len(self.texts) - self.real


def fit_reader(
    rendered: Sequence[Arrays],
    real: Sequence[Arrays],
    alphabet: str,
    start: Arrays | None,
    steps: int,
    seed: int,
    checkpoint: Checkpoint,
) -> Arrays:
    torch.manual_seed(seed)
    classes = SPECIAL_CLASSES + alphabet
    net = ReaderNet(len(classes))
    if start is not None:
        _inherit(net, classes, start)
    pools = [_Pool(rendered, real, width) for width in WIDTHS]
    columns = _BATCH_COLUMNS[trainer.best_device().type]
    counts = np.array([(pool.rendered, pool.real) for pool in pools], float)
    share = trainer.share_of_real(int(counts[:, 1].sum()), _VIEWS_OF_A_REAL_WORD, steps * columns // 128, 0.5)
    demand = counts / counts.sum(0).clip(1) * [1 - share, share] * np.array(WIDTHS)[:, None]

    def draw(rng: np.random.Generator, columns: int) -> tuple[Tensor, Tensor]:
        chosen = rng.choice(len(pools), p=demand.sum(1) / demand.sum())
        pool, size = pools[chosen], columns // WIDTHS[chosen]
        real_count = rng.binomial(size, demand[chosen, 1] / demand[chosen].sum())
        rows = torch.from_numpy(
            np.concatenate(
                [
                    rng.integers(max(pool.rendered, 1), size=size - real_count),
                    rng.integers(max(pool.real, 1), size=real_count) + pool.rendered,
                ]
            )
        )
        patches = _misplace(pool.patches[rows.to(pool.patches.device, non_blocking=True)], pool.width)
        intensity = trainer.log_intensity(degrade(patches, feature_size=PATCH_HEIGHT, max_blur=1.6))
        return standardised(intensity), pool.texts[rows].long()

    def loss_of(forward: trainer.Forward, rng: np.random.Generator) -> Tensor:
        intensity, texts = draw(rng, columns)
        scores = forward(intensity)[:, :, 0]
        frames = torch.full((len(scores),), scores.shape[-1])
        losses = functional.ctc_loss(
            scores.permute(2, 0, 1).log_softmax(2),
            texts.to(scores.device, non_blocking=True),
            frames,
            (texts > 0).sum(1),
            reduction="sum",
            zero_infinity=True,
        )
        return losses * 32 / columns

    trainer.fit(net, loss_of, steps=steps, seed=seed, continuing=start is not None, checkpoint=checkpoint)
    rng = trainer.rng_at(seed, steps)
    strips = (draw(rng, _STRIP_COLUMNS + WIDTHS[-1])[0].unbind() for _ in range(_ROUNDING_STRIPS))
    examples = torch.stack([torch.cat(strip, -1)[..., :_STRIP_COLUMNS] for strip in strips])
    return {
        "graph": onnx_export.export_graph(net, examples),
        "alphabet": np.array([ord(char) for char in alphabet], np.int32),
    }


def _inherit(net: ReaderNet, classes: str, start: Arrays) -> None:
    """Take over a reader's weights; characters that it did not know start afresh."""
    weights = onnx_export.weights_of(start["graph"])
    known = SPECIAL_CLASSES + "".join(map(chr, start["alphabet"]))
    shared = [(new, known.index(char)) for new, char in enumerate(classes) if char in known]
    new_rows, old_rows = map(list, zip(*shared, strict=True))
    for name in ("head.weight", "head.bias"):
        rows = weights[name][len(SPECIAL_CLASSES) :].mean(0) + 0.1 * net.state_dict()[name]
        rows[new_rows] = weights[name][old_rows]
        weights[name] = rows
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
