"""Heads: each neck map to (batch, 4 + classes, H, W): raw distances to the box's sides, then logits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from sideline.training.detector.layers import CoordinateAttention


class SharedHead(nn.Module):
    """One 3x3 convolution for both tasks and all levels, then coordinate attention (YOLC, equations 9 to 15)."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.shared = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(width) for _ in range(3))
        self.attention = CoordinateAttention(width)
        # The paper's separate 1x1 convolutions for boxes and classes, stacked into one.
        self.predict = nn.ModuleList(nn.Conv2d(width, 4 + classes, 1) for _ in range(3))
        for layer in self.predict:
            assert isinstance(layer, nn.Conv2d)
            layer.bias = nn.Parameter(torch.tensor([0.5, 1.0, 0.5, 1.0] + [-5.0] * classes))

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        # Each attention weight starts near a half, so four times their product starts near one.
        return [
            predict(4 * self.attention(norm(self.shared(x)).relu()))
            for x, norm, predict in zip(maps, self.norms, self.predict, strict=True)
        ]
