"""Accented letters learn from one another: each one's weights are its letter's, its marks' and its own."""

import unicodedata

import torch
from torch import Tensor, nn

# Rare characters are seen in few batches, and have to move further in each.
_PACE = 2.0


def parts_of(classes: str) -> Tensor:
    """A row for each class, with 1 for each of its parts: its plain letter, its marks and its case."""
    parts = [
        [*unicodedata.normalize("NFD", char), *(["capital"] if char.isupper() else [])] for char in classes
    ]
    names = sorted({part for own in parts for part in own})
    return torch.tensor([[float(name in own) for name in names] for own in parts])


def guessed_rows(classes: str, known: str, rows: Tensor) -> Tensor:
    """Weights for `classes`, from the `rows` of the `known` ones that share their parts."""
    old, new = parts_of(known + classes).split([len(known), len(classes)])
    mean = rows.mean(0)
    ridge = 0.1 * torch.eye(old.shape[1])
    return mean + new @ torch.linalg.solve(old.T @ old + ridge, old.T @ (rows - mean))


class SharedParts(nn.Module):
    """A parametrization of the head's weights, which leaves plain weights behind when it is removed."""

    parts: Tensor

    def __init__(self, classes: str, features: int) -> None:
        super().__init__()
        self.register_buffer("parts", parts_of(classes))
        self.changes = nn.Parameter(torch.zeros(self.parts.shape[1], features))

    def forward(self, weights: Tensor) -> Tensor:
        with torch.autocast(weights.device.type, enabled=False):
            return weights + _PACE * (self.parts @ self.changes)[..., None, None]
