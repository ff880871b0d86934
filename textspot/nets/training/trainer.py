"""The training loop that both networks share: schedule, checkpoints and the choice of device."""

import math
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from textspot.nets import encoding
from textspot.stages import Arrays, Checkpoint
from textspot.threads import usable_cores

_PEAK_RATE = 2e-3
_CHECKPOINT_SECONDS = 60

Forward = Callable[[Tensor], Tensor]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def gather_pixels(
    groups: Sequence[Arrays], name: str, counts: Sequence[int], shape: tuple[int, ...]
) -> Tensor:
    """The `counts` images of `shape` in each group, joined on the device and never held twice."""
    joined = torch.empty((sum(counts), *shape), dtype=torch.uint8, device=best_device())

    def fill(group: Arrays, part: Tensor) -> None:
        part.copy_(torch.from_numpy(np.require(group[name], requirements="W")))

    with ThreadPoolExecutor(min(usable_cores(), 6)) as readers:
        list(readers.map(fill, groups, joined.split(list(counts))))
    return joined


def log_intensity(images: Tensor) -> Tensor:
    return torch.from_numpy(encoding.LOG_INTENSITY).to(images.device, non_blocking=True)[images.int()]


def share_of_real(real: int, views: int, draws: int, most: float) -> float:
    """The share of `draws` that shows each real example `views` times; more would be learnt by heart."""
    return min(real * views / max(draws, 1), most)


def draw_weights(counts: Sequence[int], sources: Sequence[int]) -> np.ndarray:
    """A weight for each example of each group, by which a data set counts as the cube root of its size.

    Otherwise one large set would crowd out every other kind of image. The mean weight is 1.
    """
    sizes = np.bincount(np.array(sources, int), counts).clip(1)
    weights = sizes[list(sources)] ** (-2 / 3)
    return weights * sum(counts) / max(weights @ counts, 1e-9)


def load_weights(net: nn.Module, weights: Mapping[str, Tensor]) -> None:
    counters = {
        name: value for name, value in net.state_dict().items() if name.endswith("num_batches_tracked")
    }
    net.load_state_dict({**counters, **weights})


def rng_at(seed: int, step: int) -> np.random.Generator:
    """Seed PyTorch too. Each step has its own seed, so a resumed run goes on as it would have."""
    rng = np.random.default_rng([seed, step])
    torch.manual_seed(int(rng.integers(2**31)))
    return rng


def fit(
    net: nn.Module,
    loss_of: Callable[[Forward, np.random.Generator], Tensor],
    *,
    steps: int,
    seed: int,
    continuing: bool,
    batch_share: float,
    checkpoint: Checkpoint,
) -> None:
    """Train in place. `batch_share` is a batch's size as a share of a GPU's."""
    device = best_device()
    on_gpu = device.type == "cuda"
    net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [parameter for parameter in _learning(net) if parameter.ndim > 1]
    others = [parameter for parameter in _learning(net) if parameter.ndim <= 1]
    groups = [{"params": kernels, "weight_decay": 0.05}, {"params": others, "weight_decay": 0.0}]
    # With a short memory, Adam pushes a rare character down at full speed whenever a batch lacks it.
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98 if on_gpu else 0.999), fused=True)
    peak = _PEAK_RATE * (min(math.sqrt(steps / 30_000), 0.6 * math.sqrt(batch_share)) if continuing else 1)
    # Batches differ more than reading will, so the last steps use the statistics that reading uses.
    # A CPU's batches are too small to improve on the statistics of a trained network at all.
    settled_from = 0 if continuing and not on_gpu else int(0.88 * steps)
    for module in net.modules():
        if isinstance(module, nn.BatchNorm2d):
            module.momentum = max(0.01, min(10 / max(steps, 1), 0.5))

    # Other CPUs only imitate it, more slowly than they compute in 32 bits.
    has_bfloat16 = on_gpu or bool(torch.cpu.get_capabilities().get("avx512_bf16"))

    def forward(images: Tensor) -> Tensor:
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16):
            return net(images.contiguous(memory_format=torch.channels_last)).float()

    saved_at, recent = time.monotonic(), []
    for step in range(_restore(net, optimiser, checkpoint.load()), steps):
        if step >= settled_from or not net.training:
            net.train(step < settled_from)
        for group in optimiser.param_groups:
            group["lr"] = peak * min((step + 1) / min(300, 0.1 * steps + 1), (1 - step / steps) / 0.85, 1)
        loss = loss_of(forward, rng_at(seed, step))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(kernels + others, 2.0)
        optimiser.step()
        recent.append(loss.detach())
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS or step + 1 == steps:
            mean = torch.stack(recent).mean().item()
            if not math.isfinite(mean):
                raise FloatingPointError(f"the loss of {type(net).__name__} is {mean} at step {step + 1}")
            print(f"{type(net).__name__}: step {step + 1} of {steps}, loss {mean:.3f}", file=sys.stderr)
            checkpoint.save(_snapshot(net, optimiser, step + 1))
            saved_at, recent = time.monotonic(), []


def _learning(net: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in net.parameters() if parameter.requires_grad]


def _snapshot(net: nn.Module, optimiser: torch.optim.Optimizer, step: int) -> Arrays:
    # Flat, since a store keeps a few long arrays far faster than hundreds of short ones.
    tensors = _state(net, optimiser)
    return {
        "step": np.array([step]),
        "state": torch.cat([t.detach().float().flatten() for t in tensors]).cpu().numpy(),
    }


def _restore(net: nn.Module, optimiser: torch.optim.Optimizer, saved: Arrays | None) -> int:
    if saved is None:
        return 0
    # An empty step makes the optimiser allocate its state.
    for parameter in _learning(net):
        parameter.grad = torch.zeros_like(parameter)
    optimiser.step()
    tensors = _state(net, optimiser)
    with torch.no_grad():
        for tensor, values in zip(
            tensors, torch.tensor(saved["state"]).split([t.numel() for t in tensors]), strict=True
        ):
            tensor.copy_(values.reshape(tensor.shape))
    return int(saved["step"][0])


def _state(net: nn.Module, optimiser: torch.optim.Optimizer) -> list[Tensor]:
    moments = [
        value for parameter in _learning(net) for _, value in sorted(optimiser.state[parameter].items())
    ]
    return [*net.state_dict().values(), *moments]
