"""Necks: three backbone maps to three maps of one width."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sideline.training.detector.layers import Residual, conv


class _Gate(nn.Module):
    """Blends the bottom-up and top-down maps by a weight learned for each cell (YOLC, equations 7 and 8)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weigh = nn.Conv2d(2 * width, 1, 1)

    def forward(self, down: Tensor, up: Tensor) -> Tensor:
        unit = [x / ((x * x).sum(1, keepdim=True) + 1e-3).sqrt() for x in (down, up)]
        return up + torch.sigmoid(self.weigh(torch.cat(unit, 1))) * (down - up)


class GatedBiFpn(nn.Module):
    """Top-down sums, bottom-up concatenations, then a gate between the two (YOLC, equations 5 to 8)."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()

        def deep(inputs: int) -> nn.Sequential:
            return nn.Sequential(conv(inputs, width, 3), Residual(conv(width, width, 3)))

        self.lateral = nn.ModuleList(conv(inputs, width) for inputs in channels)
        self.context = Residual(conv(width, width, 3), conv(width, width, 3))
        self.up4, self.up3 = deep(width), conv(width, width, 3)
        self.down4, self.down5 = deep(2 * width), deep(2 * width)
        self.gate4, self.gate5 = _Gate(width), _Gate(width)

    def forward(self, maps: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = (lateral(x) for lateral, x in zip(self.lateral, maps, strict=True))
        p5 = self.context(p5)
        u4 = self.up4(p4 + F.interpolate(p5, scale_factor=2.0, mode="bilinear").to(p4.dtype))
        u3 = self.up3(p3 + F.interpolate(u4, scale_factor=2.0, mode="bilinear").to(p3.dtype))
        d4 = self.down4(torch.cat([u4, F.max_pool2d(u3, 2)], 1))
        d5 = self.down5(torch.cat([p5, F.max_pool2d(d4, 2)], 1))
        return [u3, self.gate4(d4, u4), self.gate5(d5, p5)]
