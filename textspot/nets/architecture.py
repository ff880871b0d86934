"""The two networks. Plain convolutions in multiples of 16 channels are what onnxruntime runs fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Pair = int | tuple[int, int]

# Added before the logarithm, so that noise in black areas is not blown up.
_BLACK_LEVEL = 3.0


def _conv(inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, dilation: int = 1) -> nn.Sequential:
    rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (rows - 1) // 2, dilation * ((columns - 1) // 2)
    conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Stem(nn.Module):
    """Filters on log light, saturated: like phase, they see an edge alike in sun and in shadow."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        with torch.no_grad():
            self.conv.weight -= self.conv.weight.mean((2, 3), keepdim=True)
            self.norm.weight.fill_(1.5)

    def forward(self, log_light: Tensor) -> Tensor:
        return torch.tanh(self.norm(self.conv(log_light)))


class _Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def _stage(inputs: int, outputs: int, depth: int, stride: Pair = 2) -> nn.Sequential:
    return nn.Sequential(
        _conv(inputs, outputs, stride=stride), *(_Residual(_conv(outputs, outputs)) for _ in range(depth))
    )


class DetectorNet(nn.Module):
    """RGB from 0 to 255, with sides that are multiples of 64, to maps at a quarter of that size."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        widths, depths = (16, 48, 80, 128, 160, 160), (1, 2, 2, 2, 1)
        merged = (32, 64, 96, 128, 160)
        self.stem = _Stem(3, widths[0], 4, 2)
        self.down = nn.ModuleList(map(_stage, widths, widths[1:], depths))
        self.across = nn.ModuleList(
            _conv(width, out, 1) for width, out in zip(widths[1:-1], merged, strict=False)
        )
        self.narrow = nn.ModuleList(
            _conv(wide, out, 1) for wide, out in zip(merged[1:], merged, strict=False)
        )
        self.merge = nn.ModuleList(_conv(out, out) for out in merged[:-1])
        self.head = nn.Conv2d(merged[0], outputs, 1)

    def forward(self, image: Tensor) -> Tensor:
        features = self.stem(torch.log(image + _BLACK_LEVEL) - 4.5)
        levels = []
        for stage in self.down:
            features = stage(features)
            levels.append(features)
        for level in reversed(range(len(self.merge))):
            coarse = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.merge[level](coarse + self.across[level](levels[level]))
        return self.head(features)


class ReaderNet(nn.Module):
    """Grey from 0 to 255, 32 pixels tall, to each class's score for every fourth column."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.stem = _Stem(1, 16, 3, 1)
        self.shapes = nn.Sequential(_stage(16, 64, 1), _stage(64, 128, 2), _stage(128, 176, 2, (2, 1)))
        self.column = nn.Sequential(
            nn.Conv2d(176, 320, (4, 1), bias=False), nn.BatchNorm2d(320), nn.ReLU(inplace=True)
        )
        self.context = nn.Sequential(
            *(_Residual(_conv(320, 320, (1, 3), dilation=dilation)) for dilation in (1, 2, 4, 8, 2, 1))
        )
        self.head = nn.Conv2d(320, outputs, 1)

    def forward(self, image: Tensor) -> Tensor:
        log_light = torch.log(image + _BLACK_LEVEL)
        centred = log_light - log_light.mean((2, 3), keepdim=True)
        features = self.stem(centred / (centred.abs().mean((2, 3), keepdim=True) + 0.01))
        return self.head(self.context(self.column(self.shapes(features))))
