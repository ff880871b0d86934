"""How far the detector's maps are from what the labels say."""

import torch
from torch import Tensor
from torch.nn import functional

from textspot.nets import encoding as maps
from textspot.nets.training.tiles import EMPTY, IGNORED, LINE, WORD

# Heights in pixels: words under the first are only marked as tiny, words over the second are located.
_UNLOCATABLE, _LOCATABLE = 4.5, 6.5


def loss_against(output: Tensor, quads: Tensor, beyond: Tensor, roles: Tensor) -> Tensor:
    pieces = _visible_pieces(quads, beyond, roles, output.shape[-1] * maps.STRIDE)
    # Each cell answers for the piece that it lies deepest in.
    cells = (torch.arange(output.shape[-1], device=output.device) + 0.5) * maps.STRIDE
    owner = _place_in(pieces[..., None, None], cells)[-1].argmax(1).flatten(1)
    owned = pieces.gather(2, owner.expand(len(pieces), -1, -1)).reshape(len(pieces), *output[:, 0].shape)
    to_end, t, depth = _place_in(owned, cells)
    _, _, cos, sin, length, height, before, after, role = owned
    length = length + before + after

    end_trim = torch.minimum((0.22 * height).clamp(min=2), (length / 2 - (0.25 * length).clamp(min=2.2)))
    into_core = torch.minimum((0.25 * height).clamp(min=2.2) - t.abs(), to_end - end_trim)
    near, is_text = depth > -2, (role == WORD) | (role == LINE)
    located = is_text & (height >= _LOCATABLE)
    core = (0.5 + into_core / (0.12 * height + 1)).clamp(0, 1) * located * (depth > -4)
    unsure = near & ((role == IGNORED) | ((height > _UNLOCATABLE) & (height < _LOCATABLE)))
    # A line asks for cores along it, and leaves it to the network where its words part.
    is_found = functional.max_pool2d(output[:, maps.CORE].detach(), 7, 1, 3) > 0
    is_gap = (role == LINE) & (core > 0) & is_found & (output[:, maps.CORE] < 0)
    # Small and short words have few cells, and must not be outvoted by large ones.
    brevity = (1.8 * height / length.clamp(min=1)).clamp(1, 3)
    importance = torch.where(near & located, (32 / height).clamp(0.3, 2.5) * brevity, 1.0) * ~(
        unsure | is_gap
    )
    loss = _map_loss(output[:, maps.CORE], core, importance)

    tiny = near & is_text & (height < 9)
    is_known = (tiny | ~near | (height > 13)) & ~(near & (role == IGNORED))
    loss = loss + 0.4 * _map_loss(output[:, maps.TINY], tiny.float(), is_known * (1.0 + 2 * tiny))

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
        + torch.where(to_end < height, 1.5, 0.2) * (role == WORD) * error[:, 1]
        + 2 * error[:, 2:4].sum(1)
        + 0.6 * error[:, 4:6].sum(1)
        + 0.3 * error[:, 6:].sum(1)
    )
    # Each image counts by the root of its text, or one dense page would be the whole batch.
    weight = (core > 0.1) * ~is_gap * (32 / height).clamp(0.15, 4) ** 1.5
    weight = weight * (200 / weight.sum((1, 2), keepdim=True).clamp(min=200)).sqrt()
    loss = loss + (shape_error * weight).sum() / weight.sum().clamp(min=50)
    # The height of tiny text says how far to zoom.
    return loss + 0.3 * (error[:, 0] * tiny).sum() / tiny.sum().clamp(min=200)


def _visible_pieces(quads: Tensor, beyond: Tensor, roles: Tensor, side: int) -> Tensor:
    """Planes of x, y, cosine, sine, length, height, the word's length before and after, and role."""
    visible = (roles != EMPTY) & (quads.amax(2) > -8).all(-1) & (quads.amin(2) < side + 8).all(-1)
    along = (quads[:, :, 1] - quads[:, :, 0] + quads[:, :, 2] - quads[:, :, 3]) / 2
    length = along.norm(dim=-1).clamp(min=1e-3)
    cos, sin = (along / length[..., None]).unbind(-1)
    down = (quads[:, :, 3] - quads[:, :, 0] + quads[:, :, 2] - quads[:, :, 1]) / 2
    height = (down[..., 1] * cos - down[..., 0] * sin).abs().clamp(min=0.5)
    before, after = (beyond * length[..., None]).unbind(-1)
    length = torch.where(visible, length, -1e4)
    pieces = torch.stack(
        [*quads.mean(2).unbind(-1), cos, sin, length, height, before, after, roles * visible]
    )
    first = visible.float().topk(max(int(visible.sum(1).max()), 1)).indices
    return pieces.gather(2, first.expand(len(pieces), -1, -1))


def _place_in(pieces: Tensor, cells: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each cell's distance to its word's nearer end, its place across a piece, and how far inside it lies."""
    x, y, cos, sin, length, height, before, after, role = pieces
    right, below = cells - x, cells[:, None] - y
    s, t = right * cos + below * sin, below * cos - right * sin
    to_end = torch.minimum(s + (before + length / 2), (after + length / 2) - s)
    # Pieces reach past their joints, to fill the wedge on the outside of a bend.
    along = torch.minimum(to_end, (length / 2 + 0.3 * height) - s.abs())
    # Text wins over the ignored area that holds it.
    most = torch.where(role == IGNORED, 0.0, torch.inf)
    return to_end, t, torch.minimum(torch.minimum(along, height / 2 - t.abs()), most)


def _map_loss(logits: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    """Cross-entropy, and Dice's overlap, which the great number of empty cells cannot drown."""
    entropy = (functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none") * weight).mean()
    found = logits.sigmoid()
    share = (200 / (wanted * weight).sum((1, 2), keepdim=True).clamp(min=200)).sqrt()
    overlap = (
        2 * (found * wanted * weight * share).sum() / (((found**2 + wanted**2) * weight * share).sum() + 10)
    )
    return 8 * entropy + 1 - overlap
