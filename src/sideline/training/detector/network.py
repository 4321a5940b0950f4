"""The detector, its presets, and the decoding of its outputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sideline.training.detector.backbones import CspMobileNet
from sideline.training.detector.heads import SharedHead
from sideline.training.detector.layers import SparseSpatialAttention
from sideline.training.detector.losses import BoxLoss, giou_loss
from sideline.training.detector.necks import GatedBiFpn

STRIDES = (8, 16, 32)


@dataclass(frozen=True)
class Preset:
    """The parts of a detector. A backbone has a `stem`, which training freezes, and lists its `channels`."""

    backbone: Callable[[bool], Any] = CspMobileNet
    keep_percent: tuple[int, int, int] = (30, 30, 30)  # sparse attention at each stride; 100 turns it off
    neck: Callable[[Sequence[int], int], nn.Module] = GatedBiFpn
    head: Callable[[int, int], nn.Module] = SharedHead
    box_loss: BoxLoss = giou_loss
    width: int = 64


YOLC = Preset()
# The shipped preset masks only the finest map: a large person's plain torso has little texture.
YOLC_PEOPLE = replace(YOLC, keep_percent=(50, 100, 100))


class DetectorNetwork(nn.Module):
    """RGB in 0..1, with sides that are multiples of 32, to one raw map for each stride."""

    def __init__(self, preset: Preset, classes: Sequence[str] = ("person",), *, pretrained: bool = False) -> None:
        super().__init__()
        self.preset, self.classes = preset, tuple(classes)
        self.backbone = preset.backbone(pretrained)
        self.attention = nn.ModuleList(
            SparseSpatialAttention(keep) if keep < 100 else nn.Identity() for keep in preset.keep_percent
        )
        self.neck = preset.neck(self.backbone.channels, preset.width)
        self.head = preset.head(preset.width, len(classes))

    def forward(self, images: Tensor) -> list[Tensor]:
        maps = [attend(x) for attend, x in zip(self.attention, self.backbone(images), strict=True)]
        return self.head(self.neck(maps))


def decode(maps: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    """Raw maps to boxes (B, N, 4) in pixels, logits (B, N, classes) and the cells' centres (N, 2).

    A distance may be down to minus half a cell, so that a cell can claim a box too small to hold its centre.
    """
    cells, strides = [], []
    for raw, stride in zip(maps, STRIDES, strict=True):
        rows, columns = (torch.arange(side, device=raw.device) for side in raw.shape[2:])
        centre = (torch.stack(torch.meshgrid(columns, rows, indexing="xy"), -1).flatten(0, 1) + 0.5) * stride
        cells.append(centre)
        strides.append(torch.full_like(centre[:, :1], stride))
    centres = torch.cat(cells)
    flat = torch.cat([raw.flatten(2) for raw in maps], 2).transpose(1, 2).float()
    reach = (2 * F.softplus(flat[..., :4]) - 0.5) * torch.cat(strides)
    return torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], -1), flat[..., 4:], centres
