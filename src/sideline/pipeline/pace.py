"""Chooses the time between key frames from how well boxes were carried to the last one."""

import numpy as np

from sideline.core.boxes import Array

SHORTEST_S, FIRST_S, LONGEST_S = 0.02, 0.03, 0.21
WRONG_IOU, RIGHT_IOU = 0.35, 0.65  # a carried box is wholly wrong under the first, and right over the second
# The share of wrong boxes at which the pace holds, by a frame's pixels. Time saved in decoding buys key frames.
PIXELS, ACCEPTED = (100_000, 180_000, 400_000, 900_000, 2_000_000), (0.01, 0.04, 0.04, 0.1, 0.18)
GAIN = 2.0


class Pace:
    """A feedback loop: `gap_s` shrinks while too many carried boxes miss their detections, and otherwise grows."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.gap_s = FIRST_S
        self._accepted = np.interp(size[0] * size[1], PIXELS, ACCEPTED)

    def update(self, overlaps: Array) -> None:
        """`overlaps` holds the IoU of each settled track's carried box with its detection, or 0 if it had none."""
        wrong = np.interp(overlaps, (WRONG_IOU, RIGHT_IOU), (1, 0)).mean() if len(overlaps) else 0
        self.gap_s = float(np.clip(self.gap_s * np.exp(GAIN * (self._accepted - wrong)), SHORTEST_S, LONGEST_S))
