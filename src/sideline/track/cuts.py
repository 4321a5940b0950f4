"""Notices cuts between shots."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from sideline.core.boxes import Array
from sideline.media.source import Frame

GREY_SIZE = (64, 36)
LEAST_CHANGE = 0.3  # one minus the correlation of two thumbnails
LEAST_JUMP = 4.0  # over the recent change
BLACK = 24
FEWEST_LIT = 30  # pixels of a thumbnail


def _unlikeness(a: Array, b: Array) -> float:
    a, b = a - a.mean(), b - b.mean()
    spreads = np.sqrt([a @ a / len(a), b @ b / len(b)])
    if min(spreads) < 2:  # a blank frame is like another blank one, and nothing else
        return float(max(spreads) > 10)
    return float(1 - a @ b / len(a) / spreads.prod())


class CutFinder:
    """A cut is a sudden loss of likeness. Correlation ignores flashes, and the jump test ignores fast pans."""

    def __init__(self) -> None:
        self._previous: Array | None = None
        self._recent = 0.0

    def __call__(self, grey: Array) -> bool:
        """Whether this frame, of `GREY_SIZE`, starts a new shot."""
        thumbnail = cv2.pyrDown(grey)
        previous, self._previous = self._previous, thumbnail
        if previous is None:
            return False
        lit = np.maximum(previous, thumbnail) > BLACK  # black bars are alike in every shot
        change = _unlikeness(previous[lit], thumbnail[lit]) if lit.sum() >= FEWEST_LIT else 0.0
        cut = change > max(LEAST_CHANGE, LEAST_JUMP * self._recent)
        self._recent = max(change, 0.7 * self._recent) if not cut else self._recent + 0.05
        return cut


def with_shot_ends(frames: Iterable[Frame]) -> Iterator[tuple[Frame, bool]]:
    """Each frame, and whether it is the last of its shot."""
    starts_shot, held = CutFinder(), None
    for frame in frames:
        cut = starts_shot(frame.grey(GREY_SIZE))
        if held is not None:
            yield held, cut
        held = frame
    if held is not None:
        yield held, True
