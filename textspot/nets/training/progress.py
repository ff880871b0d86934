"""How far a fit has come: its losses and its best weights, and all of its state for a checkpoint."""

import numpy as np
import torch
from torch import Tensor, nn

from textspot.stages import Arrays

# The held-out loss is taken at the start and after each tenth of the steps.
CHECKS = 10
_PATIENCE = 3


class Progress:
    def __init__(self, net: nn.Module, optimiser: torch.optim.Optimizer, steps: int) -> None:
        self.step = 0
        self.losses = torch.full((steps,), torch.nan, device=next(net.parameters()).device)
        self.held_out = torch.full((CHECKS + 1,), torch.inf)
        self._steps, self._optimiser = steps, optimiser
        self._weights = list(net.state_dict().values())
        self._best = [tensor.clone() for tensor in self._weights]

    @property
    def checks(self) -> int:
        """How many have fallen due, after the one at the start."""
        return self.step * CHECKS // max(self._steps, 1)

    @property
    def has_stalled(self) -> bool:
        """Against the best check after the start: the first steps unsettle even weights that will gain."""
        best = self._best_check()
        return best is not None and self.checks - best > _PATIENCE

    def note_check(self, loss: float) -> None:
        self.held_out[self.checks] = loss
        if self.checks == self._best_check():
            _copy(self._weights, self._best)

    def take_best(self) -> None:
        if self._best_check() is not None:
            _copy(self._best, self._weights)

    def curve(self) -> np.ndarray:
        """Rows of a step, the mean training loss since the row before, and the held-out loss; or NaN."""
        ends = sorted({-(-check * self._steps // CHECKS) for check in range(self.checks + 1)})
        held_out = self.held_out.nan_to_num(posinf=torch.nan)
        rows = [
            (end, self.losses[start:end].nanmean().item(), held_out[end * CHECKS // max(self._steps, 1)])
            for start, end in zip([0, *ends], ends, strict=False)
        ]
        return np.array(rows, np.float32)

    def snapshot(self) -> Arrays:
        # Flat, since a store keeps a few long arrays far faster than hundreds of short ones.
        state = torch.cat([tensor.detach().float().flatten().cpu() for tensor in self._state()])
        return {"step": np.array([self.step]), "state": state.numpy()}

    def restore(self, saved: Arrays) -> None:
        # An empty step makes the optimiser allocate its state.
        for parameter in self._parameters():
            parameter.grad = torch.zeros_like(parameter)
        self._optimiser.step()
        tensors = self._state()
        _copy(list(torch.tensor(saved["state"]).split([tensor.numel() for tensor in tensors])), tensors)
        self.step = int(saved["step"][0])

    def _best_check(self) -> int | None:
        return 1 + int(self.held_out[1:].argmin()) if self.held_out[1:].isfinite().any() else None

    def _parameters(self) -> list[nn.Parameter]:
        return [parameter for group in self._optimiser.param_groups for parameter in group["params"]]

    def _state(self) -> list[Tensor]:
        moments = [
            value for each in self._parameters() for _, value in sorted(self._optimiser.state[each].items())
        ]
        return [*self._weights, *self._best, *moments, self.losses, self.held_out]


def _copy(sources: list[Tensor], targets: list[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source.reshape(target.shape))
