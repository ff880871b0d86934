"""The two networks. Plain convolutions in multiples of 16 channels are what onnxruntime runs fastest."""

import torch
from torch import Tensor, nn
from torch.nn import functional

Pair = int | tuple[int, int]


class Block(nn.Sequential):
    def __init__(
        self, inputs: int, outputs: int, kernel: Pair = 3, stride: Pair = 1, dilation: int = 1
    ) -> None:
        rows, columns = (kernel, kernel) if isinstance(kernel, int) else kernel
        # A kernel of even height takes in a whole column.
        padding = rows // 2 * (rows % 2), dilation * (columns // 2)
        conv = nn.Conv2d(inputs, outputs, kernel, stride, padding, (1, dilation), bias=False)
        super().__init__(conv, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Stem(nn.Module):
    """Filters on log intensity, saturated: like phase, they see an edge alike in sun and in shadow."""

    def __init__(self, inputs: int, outputs: int, kernel: int, stride: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        with torch.no_grad():
            self.conv.weight -= self.conv.weight.mean((2, 3), keepdim=True)
            self.norm.weight.fill_(1.5)

    def forward(self, intensity: Tensor) -> Tensor:
        return torch.tanh(self.norm(self.conv(intensity)))


class _Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.layers(features)


def _stage(inputs: int, outputs: int, depth: int, stride: Pair = 2) -> nn.Sequential:
    return nn.Sequential(
        Block(inputs, outputs, stride=stride), *(_Residual(Block(outputs, outputs)) for _ in range(depth))
    )


class DetectorNet(nn.Module):
    """Log intensity in RGB, with sides that are multiples of 64, to maps at a quarter of that size."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        widths, depths = (16, 48, 80, 128, 160, 160), (1, 2, 2, 2, 1)
        merged = (32, 64, 96, 128, 160)
        self.stem = Stem(3, widths[0], 4, 2)
        self.down = nn.ModuleList(map(_stage, widths, widths[1:], depths))
        self.across = nn.ModuleList(
            Block(width, out, 1) for width, out in zip(widths[1:-1], merged, strict=False)
        )
        self.narrow = nn.ModuleList(
            Block(wide, out, 1) for wide, out in zip(merged[1:], merged, strict=False)
        )
        self.merge = nn.ModuleList(Block(out, out) for out in merged[:-1])
        self.head = nn.Conv2d(merged[0], outputs, 1)

    def forward(self, intensity: Tensor) -> Tensor:
        features = self.stem(intensity)
        levels = []
        for stage in self.down:
            features = stage(features)
            levels.append(features)
        for level in reversed(range(len(self.merge))):
            coarse = functional.interpolate(self.narrow[level](features), scale_factor=2.0)
            features = self.merge[level](coarse + self.across[level](levels[level]))
        return self.head(features)


class ReaderNet(nn.Module):
    """Standardised log intensity, 32 pixels tall, to each class's score for every fourth column."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.stem = Stem(1, 16, 3, 1)
        self.shapes = nn.Sequential(_stage(16, 64, 1), _stage(64, 128, 2), _stage(128, 176, 2, (2, 1)))
        self.column = Block(176, 320, (4, 1))
        self.context = nn.Sequential(
            *(_Residual(Block(320, 320, (1, 3), dilation=dilation)) for dilation in (1, 2, 4, 8, 2, 1))
        )
        self.head = nn.Conv2d(320, outputs, 1)

    def forward(self, intensity: Tensor) -> Tensor:
        return self.head(self.context(self.column(self.shapes(self.stem(intensity)))))
