"""Bad light and bad cameras, drawn afresh for each image of a training batch."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def uniform(like: Tensor, low: float = 0.0, high: float = 1.0) -> Tensor:
    """One draw for each image of a batch, shaped to broadcast over it."""
    return torch.empty(len(like), 1, 1, 1, device=like.device).uniform_(low, high)


def sometimes(like: Tensor, probability: float, low: float, high: float, otherwise: float = 0.0) -> Tensor:
    return torch.where(uniform(like) < probability, uniform(like, low, high), otherwise)


def degrade(images: Tensor, *, feature_size: int, max_blur: float, spared: Tensor | None = None) -> Tensor:
    """Images from 0 to 255, in and out. Shadows and glare change over about `feature_size` pixels.

    The `spared` images get no fault but a shadow, which hides nothing.
    """
    intensity = images / 255
    if intensity.shape[1] == 3:
        intensity = _recolour(intensity)
    inverted = (uniform(intensity) < 0.12).float()
    intensity = torch.addcmul(inverted, intensity.clamp(0, 1), 1 - 2 * inverted)
    intensity = intensity ** sometimes(intensity, 0.4, -0.5, 0.5).exp()

    # One severe fault at a time: together they leave nothing to read.
    fault = uniform(intensity)
    shadowed, noisy = fault < 0.28, (fault >= 0.28) & (fault < 0.38)
    faint, blurred = (fault >= 0.38) & (fault < 0.48), (fault >= 0.48) & (fault < 0.58)
    contrast = torch.where(faint, uniform(intensity, 0.2, 0.6), sometimes(intensity, 0.5, 0.7, 1.15, 1.0))
    intensity = torch.addcmul((1 - contrast) * uniform(intensity), intensity, contrast)
    glare = (_field(intensity, feature_size) - 0.5).clamp(0, 1.2) * sometimes(intensity, 0.15, 0.2, 0.8)
    intensity = torch.addcmul(
        glare, intensity, (_field(intensity, 2 * feature_size) * sometimes(intensity, 0.5, 0, 0.4)).exp()
    )
    intensity = _blur(intensity.clamp(0, 1), torch.where(blurred, max_blur, 0.7) * uniform(intensity, 0.3, 1))

    depth = torch.where(shadowed, uniform(intensity, math.log(0.06), math.log(0.4)).exp(), 1.0)
    light = 1 - _shadow(intensity, feature_size) * (1 - depth)
    sigma = torch.where(noisy, uniform(intensity, 6, 24), uniform(intensity) ** 2 * 5 * depth.sqrt())
    seen = torch.addcmul(intensity * light * 255, torch.randn_like(intensity), sigma)
    # Screenshots and scans have no camera.
    is_kept = fault > 0.75 if spared is None else (fault > 0.75) | spared[:, None, None, None]
    return torch.where(is_kept, images * light, seen).round().clamp(0, 255)


def _recolour(intensity: Tensor) -> Tensor:
    count, device = len(intensity), intensity.device
    same = torch.eye(3, device=device).expand(count, 3, 3)
    shuffled = functional.one_hot(torch.rand(count, 3, device=device).argsort(1), 3).float()
    mix = torch.where(uniform(intensity)[:, 0] < 0.4, shuffled, same)
    mix = mix + (1 / 3 - mix) * sometimes(intensity, 0.4, -0.3, 1.1)[:, 0].clamp(max=1)
    mix = mix * (1 + 0.08 * torch.randn(count, 3, 1, device=device))
    return torch.einsum("nij,njhw->nihw", mix, intensity)


def _field(like: Tensor, grain: int) -> Tensor:
    count, _, height, width = like.shape
    coarse = torch.randn(count, 1, height // grain + 2, width // grain + 2, device=like.device)
    return functional.interpolate(coarse, (height, width), mode="bilinear", align_corners=True)


def _shadow(like: Tensor, grain: int) -> Tensor:
    """1 in shadow and 0 in the light: wedges with straight edges, or patches with winding ones."""
    height, width = like.shape[2:]
    x = torch.arange(width, device=like.device)
    y = torch.arange(height, device=like.device)[:, None]

    def half_plane() -> Tensor:
        turn = uniform(like, 0, 2 * math.pi)
        return (x - uniform(like, 0, width)) * turn.cos() + (y - uniform(like, 0, height)) * turn.sin()

    wedges = torch.maximum(
        torch.minimum(half_plane(), half_plane()), torch.minimum(half_plane(), half_plane())
    )
    patches = (_field(like, grain) + uniform(like, -0.5, 1)) * grain
    inside = torch.where(uniform(like) < 0.5, wedges, patches)
    return (inside / sometimes(like, 0.3, 1, 8, 1.0) + 0.5).clamp(0, 1)


def _blur(intensity: Tensor, sigma: Tensor) -> Tensor:
    """A Gaussian whose two axes differ, as with a shaken camera."""
    count, channels, height, width = intensity.shape
    steps = torch.arange(-3, 4, device=intensity.device)
    planes = functional.pad(intensity, (3, 3, 3, 3), mode="replicate").reshape(1, -1, height + 6, width + 6)
    for shape in ((1, 7), (7, 1)):
        kernel = (-0.5 * (steps / (sigma * uniform(intensity, 0.6, 1.2))) ** 2).softmax(-1)
        kernel = kernel.repeat_interleave(channels, 0).reshape(-1, 1, *shape)
        planes = functional.conv2d(planes, kernel, groups=count * channels)
    return planes.reshape(intensity.shape)
