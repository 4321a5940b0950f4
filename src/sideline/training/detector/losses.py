"""Task-aligned assignment of cells to labelled boxes, and the losses on them."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

BoxLoss = Callable[[Tensor, Tensor], Tensor]

CELLS_PER_BOX = 10
SMALLEST_REACH_PX = 4.0  # half the finest stride, so that every box holds a cell
BOX_WEIGHT = 2.5


@dataclass
class Targets:
    """All boxes of a batch. Class -1 marks a region where predictions are neither rewarded nor punished."""

    image: Tensor  # (G,) index in the batch
    classes: Tensor  # (G,)
    boxes: Tensor  # (G, 4)


def _area(boxes: Tensor) -> Tensor:
    return (boxes[..., 2] - boxes[..., 0]).clamp(min=0) * (boxes[..., 3] - boxes[..., 1]).clamp(min=0)


def _shared(a: Tensor, b: Tensor) -> Tensor:
    return _area(torch.cat([torch.maximum(a[..., :2], b[..., :2]), torch.minimum(a[..., 2:], b[..., 2:])], -1))


def giou_loss(guess: Tensor, truth: Tensor) -> Tensor:
    """One minus generalised IoU for paired boxes, (N, 4) -> (N,)."""
    shared = _shared(guess, truth)
    union = _area(guess) + _area(truth) - shared
    hull = _area(torch.cat([torch.minimum(guess[:, :2], truth[:, :2]), torch.maximum(guess[:, 2:], truth[:, 2:])], -1))
    return 1 - shared / union + (hull - union) / hull


@torch.no_grad()
def assign(boxes: Tensor, logits: Tensor, centres: Tensor, targets: Targets) -> tuple[Tensor, Tensor, Tensor]:
    """Give each labelled box the cells inside it that best agree in score and overlap (TOOD).

    Returns, for each chosen cell: the index of its target, its index in the image, and the score to learn.
    """
    real = (targets.classes >= 0).nonzero()[:, 0]
    image, truth = targets.image[real], targets.boxes[real, None]
    guesses = boxes[image]
    shared = _shared(guesses, truth)
    overlap = shared / (_area(guesses) + _area(truth) - shared)
    reach = ((truth[..., 2:] - truth[..., :2]) / 2).clamp(min=SMALLEST_REACH_PX)
    inside = ((centres - (truth[..., :2] + truth[..., 2:]) / 2).abs() <= reach).all(-1)
    alignment = (logits[image, :, targets.classes[real]].sigmoid().sqrt() * overlap**6 + 1e-20) * inside
    best, cell = alignment.topk(CELLS_PER_BOX, dim=1)
    overlap = overlap.gather(1, cell) * (best > 0)

    # A cell that two boxes chose goes to the one it overlaps more.
    slot = image[:, None] * len(centres) + cell
    top = overlap.new_zeros(boxes.shape[0] * len(centres)).scatter_reduce(0, slot.flatten(), overlap.flatten(), "amax")
    chosen = (best > 0) & (overlap == top[slot])
    best, overlap = best * chosen, overlap * chosen
    quality = (best / (best.amax(1, keepdim=True) + 1e-30)).sqrt() * overlap.amax(1, keepdim=True)
    return real[:, None].expand_as(cell)[chosen], cell[chosen], quality[chosen]


def detection_loss(
    boxes: Tensor, logits: Tensor, centres: Tensor, targets: Targets, box_loss: BoxLoss
) -> tuple[Tensor, Tensor]:
    """The score loss and the box loss of a batch, from what `decode` returns."""
    target, cell, quality = assign(boxes, logits, centres, targets)
    image = targets.image[target]
    wanted = torch.zeros_like(logits)
    wanted[image, cell, targets.classes[target]] = quality

    with torch.no_grad():
        unsure = targets.classes < 0
        guesses = boxes[targets.image[unsure]]
        covered = _shared(guesses, targets.boxes[unsure, None]) > 0.6 * _area(guesses)
        counted = torch.zeros_like(logits[..., 0]).index_add_(0, targets.image[unsure], covered.float()) == 0
        counted[image, cell] = True

    total = quality.sum().clamp(min=len(boxes))
    scores = F.binary_cross_entropy_with_logits(logits, wanted, weight=counted[..., None].float(), reduction="sum")
    places = (box_loss(boxes[image, cell], targets.boxes[target]) * quality).sum()
    return scores / total, BOX_WEIGHT * places / total
