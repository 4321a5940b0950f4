"""A cheap memory of how each person looks: the mean colour of a few bands down the middle of the box."""

import numpy as np

from sideline.core.boxes import Array

BANDS = 4
_ACROSS, _DOWN = np.linspace(0.35, 0.65, 5), np.linspace(0.15, 0.85, 5 * BANDS)
UNLIKE = 0.1  # the mean difference at which likeness falls to a half


def colours(rgb: Array, boxes: Array) -> Array:
    """(N, BANDS, 3): the square root of each band's colour from 0 to 1, so that dark clothes differ too."""
    x1, y1, x2, y2 = boxes.T[..., None]
    x = (x1 + _ACROSS * (x2 - x1)).clip(0, rgb.shape[1] - 1).astype(int)
    y = (y1 + _DOWN * (y2 - y1)).clip(0, rgb.shape[0] - 1).astype(int)
    return np.sqrt(rgb[y[:, :, None], x[:, None]].reshape(len(boxes), BANDS, 25, 3).mean(2) / 255)


def colour_likeness(tracks: Array, detections: Array) -> Array:
    """(T, D) from 0 to 1, and 1 where either's colours are NaN."""
    difference = np.nan_to_num(np.abs(tracks[:, None] - detections).mean((2, 3)))
    return 1 / (1 + (difference / UNLIKE) ** 2)
