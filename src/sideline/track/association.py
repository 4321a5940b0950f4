"""Pairs tracks with detections."""

import lap
import numpy as np

from sideline.core import boxes as geometry
from sideline.core.boxes import Array

STRONG = 0.4


def strength(scores: Array, confident: float) -> Array:
    """Any detector's scores on one scale from 0 to 1, on which its `confident` score is `STRONG`."""
    return np.interp(scores, (0, confident, 1), (0, STRONG, 1))


def best_pairs(affinity: Array, least: float) -> tuple[Array, Array]:
    """The rows and columns of the one-to-one pairing with the most affinity above `least`."""
    if not affinity.size:
        return np.empty(0, int), np.empty(0, int)
    _, columns, _ = lap.lapjv(1 - affinity, extend_cost=True, cost_limit=1 - least)
    rows = np.flatnonzero(columns >= 0)
    return rows, columns[rows]


def likeness(tracks: Array, detections: Array, slack: float) -> Array:
    """(T, D) overlap of boxes grown by `slack` of their size, lowered where heights differ.

    Growing them lets a small, fast person match a box that no longer touches the prediction.
    """
    track_sizes, sizes = geometry.sizes(tracks), geometry.sizes(detections)
    grown = [
        geometry.from_centres(geometry.centres(boxes), own * (1 + 2 * slack))
        for boxes, own in ((tracks, track_sizes), (detections, sizes))
    ]
    ratio = track_sizes[:, 1:] / sizes[:, 1]
    return geometry.iou(*grown) * np.minimum(ratio, 1 / ratio)


def within_reach(tracks: Array, detections: Array, reach: Array) -> Array:
    """YOLC's motion-consistency gate: (T, D), whether each centre is within a track's `reach` (T,) of its own."""
    apart = geometry.centres(tracks)[:, None] - geometry.centres(detections)
    return (apart**2).sum(2) <= reach[:, None] ** 2
