"""Notices cuts between shots."""

import cv2

from sideline.core.boxes import Array

GREY_SIZE = (64, 36)
LEAST_CHANGE = 0.3  # one minus the correlation of two thumbnails
LEAST_JUMP = 4.0  # over the recent change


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
        spreads = [float(cv2.meanStdDev(picture)[1][0, 0]) for picture in (previous, thumbnail)]
        if min(spreads) < 2:  # a blank frame is like another blank one, and nothing else
            change = float(max(spreads) > 10)
        else:
            change = 1 - float(cv2.matchTemplate(previous, thumbnail, cv2.TM_CCOEFF_NORMED)[0, 0])
        cut = change > max(LEAST_CHANGE, LEAST_JUMP * self._recent)
        self._recent = max(change, 0.7 * self._recent) if not cut else self._recent + 0.05
        return cut
