"""The training loop that both networks share, alone or in a team of workers."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, distributed, nn
from torch.distributed.algorithms.model_averaging.utils import average_parameters

from textspot.nets import encoding
from textspot.nets.training.progress import Progress
from textspot.stages import Checkpoint

_PEAK_RATE = 2e-3
_CHECKPOINT_SECONDS = 60
# Local SGD (Stich 2019): a team averages its weights after this many steps of each member.
_AVERAGING_PERIOD = 16
# A check scores this share of the steps' batches, within these bounds.
_HELD_OUT_SHARE, _FEWEST_HELD_OUT, _MOST_HELD_OUT = 0.02, 2, 100

Forward = Callable[[Tensor], Tensor]
# A batch's loss, from the network and the batch's own random numbers.
Loss = Callable[[Forward, Generator], Tensor]


@dataclass(frozen=True)
class Run:
    """`steps` counts the batches of the whole `team`, whose first member keeps the checkpoint."""

    steps: int
    seed: int
    checkpoint: Checkpoint
    team: distributed.ProcessGroup | None = None

    @property
    def rank(self) -> int:
        return self.team.rank() if self.team else 0

    @property
    def team_size(self) -> int:
        return self.team.size() if self.team else 1


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def log_intensity(images: Tensor) -> Tensor:
    return torch.from_numpy(encoding.LOG_INTENSITY).to(images.device, non_blocking=True)[images.int()]


def load_weights(net: nn.Module, weights: Mapping[str, Tensor]) -> None:
    counters = {
        name: value for name, value in net.state_dict().items() if name.endswith("num_batches_tracked")
    }
    net.load_state_dict({**counters, **weights})


def rng_at(seed: int, step: int) -> Generator:
    """Seed PyTorch too. Each step has its own seed, so a resumed run goes on as it would have."""
    rng = np.random.default_rng([seed, step])
    torch.manual_seed(int(rng.integers(2**31)))
    return rng


def fit(
    net: nn.Module,
    loss_at: Callable[[int], Loss],
    held_out_loss: Loss | None,
    run: Run,
    *,
    continuing: bool,
    batch_share: float,
) -> np.ndarray:
    """Train in place, end with the weights that did best on held-out examples, and give `Progress.curve`.

    `batch_share` is a batch's size as a share of a GPU's.
    """
    device, steps, size = best_device(), run.steps, run.team_size
    on_gpu = device.type == "cuda"
    net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    learning = [parameter for parameter in net.parameters() if parameter.requires_grad]
    optimiser = _optimiser(learning, on_gpu)
    peak = _PEAK_RATE * (min(math.sqrt(steps / 30_000), 0.6 * math.sqrt(batch_share)) if continuing else 1)
    # Each member takes only its share of the steps, and has to get as far.
    peak = min(size * peak, 1.5 * _PEAK_RATE)
    # Batches differ more than reading will, so the last steps use the statistics that reading uses.
    # A CPU's batches are too small to improve on the statistics of a trained network at all.
    settled_from = 0 if continuing and not on_gpu else int(0.88 * steps)
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = max(0.01, min(10 * size / max(steps, 1), 0.5))
    forward, progress = _forward(net, device), Progress(net, optimiser, steps)

    def check() -> None:
        if held_out_loss:
            net.eval()
            progress.note_check(_mean_loss(held_out_loss, forward, run))

    if not _resumed(progress, run) and steps:
        check()
    saved_at, saved_step = time.monotonic(), progress.step
    for count, step in enumerate(range(progress.step, steps, size), 1):
        if continuing and progress.has_stalled:
            break
        net.train(step < settled_from)
        for group in optimiser.param_groups:
            group["lr"] = peak * min((step + 1) / min(300, 0.1 * steps + 1), (1 - step / steps) / 0.85, 1)
        loss = loss_at(step)(forward, rng_at(run.seed, step + run.rank))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(learning, 2.0)
        optimiser.step()
        checks = progress.checks
        progress.losses[step], progress.step = loss.detach(), min(step + size, steps)
        if run.team and count % _AVERAGING_PERIOD and progress.checks == checks:
            continue
        _average([tensor for tensor in net.state_dict().values() if tensor.is_floating_point()], run)
        if progress.checks > checks:
            check()
        if not run.rank and (time.monotonic() - saved_at > _CHECKPOINT_SECONDS or progress.step == steps):
            _report(type(net).__name__, progress, progress.losses[saved_step : progress.step : size], steps)
            run.checkpoint.save(progress.snapshot())
            saved_at, saved_step = time.monotonic(), progress.step
    progress.take_best()
    return progress.curve()


def _optimiser(parameters: Sequence[nn.Parameter], on_gpu: bool) -> torch.optim.Optimizer:
    groups = [
        {"params": [each for each in parameters if each.ndim > 1], "weight_decay": 0.05},
        {"params": [each for each in parameters if each.ndim <= 1], "weight_decay": 0.0},
    ]
    # With a short memory, Adam pushes a rare character down at full speed whenever a batch lacks it.
    return torch.optim.AdamW(groups, betas=(0.9, 0.98 if on_gpu else 0.999), fused=True)


def _forward(net: nn.Module, device: torch.device) -> Forward:
    # Other CPUs only imitate it, more slowly than they compute in 32 bits.
    has_bfloat16 = device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def forward(images: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16):
            return net(images.contiguous(memory_format=torch.channels_last)).float()

    return forward


def _resumed(progress: Progress, run: Run) -> bool:
    """All go on from what the leader read, since another run may be writing the same checkpoint."""
    saved = None if run.rank else run.checkpoint.load()
    if run.team:
        header = torch.tensor([saved["step"][0], len(saved["state"])] if saved else [0, 0])
        distributed.broadcast(header, group=run.team, group_src=0)
        state = torch.tensor(saved["state"]) if saved else torch.empty(int(header[1]))
        distributed.broadcast(state, group=run.team, group_src=0)
        saved = {"step": header[:1].numpy(), "state": state.numpy()} if len(state) else None
    if saved:
        progress.restore(saved)
    return bool(saved)


def _average(tensors: Sequence[Tensor], run: Run) -> None:
    if run.team:
        # It swaps each tensor's memory for its own, in another layout than the optimiser's state has.
        stand_ins = [nn.Parameter(tensor, requires_grad=False) for tensor in tensors]
        average_parameters(iter(stand_ins), run.team)
        for tensor, mean in zip(tensors, stand_ins, strict=True):
            tensor.copy_(mean)


@torch.no_grad()
def _mean_loss(loss_of: Loss, forward: Forward, run: Run) -> float:
    """Every check draws the same batches."""
    count = min(max(round(_HELD_OUT_SHARE * run.steps), _FEWEST_HELD_OUT), _MOST_HELD_OUT)
    own = (loss_of(forward, rng_at(run.seed + 1, batch)) for batch in range(run.rank, count, run.team_size))
    total = torch.tensor([sum(loss.item() for loss in own)], dtype=torch.float64)
    if run.team:
        distributed.all_reduce(total, group=run.team)
    return total.item() / count


def _report(name: str, progress: Progress, losses: Tensor, steps: int) -> None:
    if not math.isfinite(mean := losses.mean().item()):
        raise FloatingPointError(f"the loss of {name} is {mean} at step {progress.step}")
    held_out = progress.held_out[progress.checks].item()
    checked = f", held-out loss {held_out:.3f}" if math.isfinite(held_out) else ""
    print(f"{name}: step {progress.step} of {steps}, loss {mean:.3f}{checked}", file=sys.stderr)
