"""Quantize a trained layer's weights and outputs, losing as little as possible."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# CPUs without VNNI add two products of a byte and a weight in 16 bits. Up to this weight the sum fits,
# so that every CPU gives the same result.
LARGEST_WEIGHT = 64
_MAX_PATCHES = 20_000


def output_scale(values: Tensor) -> float:
    """The size of one of 255 levels up from zero. A finer scale clips, which costs more than it gains."""
    return max(values.max().item(), 1e-6) / 255


def quantized_weights(conv: nn.Conv2d, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Whole weights, and each output channel's scale, that answer to `inputs` as the exact ones do.

    Each weight's error is passed on to those not yet rounded, as far as their inputs can stand in for
    its own (Frantar et al. 2023, GPTQ).
    """
    weights = conv.weight.detach().flatten(1).double()
    scales = weights.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
    quantized = (weights / scales[:, None]).T.contiguous()
    moments = _second_moments(conv, inputs)
    moments.diagonal().add_(0.02 * moments.diagonal().mean() + 1e-9)
    shares = torch.linalg.cholesky(torch.cholesky_inverse(torch.linalg.cholesky(moments)), upper=True)
    for index, exact in enumerate(quantized):
        whole = exact.round().clamp(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        quantized[index:].addr_(shares[index, index:] / shares[index, index], whole - exact)
    return quantized.T.round().to(torch.int8).reshape(conv.weight.shape), scales.float().reshape(-1, 1, 1, 1)


def _second_moments(conv: nn.Conv2d, inputs: Tensor) -> Tensor:
    """The mean outer product of the patches that the convolution sees."""
    assert not isinstance(conv.padding, str)
    kept = []
    for image in inputs:
        patches = functional.unfold(image, conv.kernel_size, conv.dilation, conv.padding, conv.stride).T
        # An odd stride does not fall into step with the rows.
        kept.append(patches[:: len(patches) * len(inputs) // _MAX_PATCHES | 1].clone())
    patches = torch.cat(kept)
    return (patches.T @ patches).double() / len(patches)
