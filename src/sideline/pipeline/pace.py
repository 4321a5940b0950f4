"""Chooses the time between key frames from how well boxes were carried to the last one."""

import numpy as np

from sideline.core.boxes import Array

LONGEST_S, SHORTEST_S = 0.19, 0.02
WRONG_IOU, RIGHT_IOU = 0.35, 0.65  # a carried box is wholly wrong under the first, and right over the second
ACCEPTED = 0.1  # the share of wrong boxes at which the pace holds
GAIN = 2.0
FIRST_S = 0.06


class Pace:
    """A feedback loop: `gap_s` shrinks while too many carried boxes miss their detections, and otherwise grows."""

    def __init__(self) -> None:
        self.gap_s = FIRST_S

    def update(self, overlaps: Array) -> None:
        """`overlaps` holds the IoU of each settled track's carried box with its detection, or 0 if it had none."""
        wrong = np.interp(overlaps, (WRONG_IOU, RIGHT_IOU), (1, 0)).mean() if len(overlaps) else 0
        self.gap_s = float(np.clip(self.gap_s * np.exp(GAIN * (ACCEPTED - wrong)), SHORTEST_S, LONGEST_S))
