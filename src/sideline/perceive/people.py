"""Finds the people in a picture."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from sideline.core import boxes as geometry
from sideline.core.boxes import Array
from sideline.core.errors import SidelineError
from sideline.core.records import Detections
from sideline.perceive.checkpoints import locate
from sideline.perceive.network import Network
from sideline.perceive.overlaps import distinct, doubt_nested
from sideline.perceive.sheets import MOST_ZOOM, Sheet, Size, choose_windows, covered

FLOOR = 0.05
WHOLE_PX = 640  # long side of the whole view
SHEET_SIDES = {360: (448, 224), 488: (576, 256), 640: (736, 320)}  # its short side, up to: main and half sheet
# A person's long side in the whole view: under the first they get a glance, over the second a view at half scale.
D = dict(small=30, large=200, hint=0.05, quick=0.3, most=40, mix=0.0)


@lru_cache(64)
def _layouts(size: Size) -> tuple[float, Sheet, Sheet, Sheet]:
    """The whole view's scale, then the main sheet, the half-scale one, and one of glances alone."""
    scale = min(WHOLE_PX / max(size), MOST_ZOOM)
    whole, half = ((max(round(size[0] * k), 1), max(round(size[1] * k), 1)) for k in (scale, scale / 2))
    main, small = next(sides for most, sides in SHEET_SIDES.items() if min(whole) <= most)
    sheets = [(WHOLE_PX, main), (WHOLE_PX // 2, small)]
    large, lesser = sheets if size[0] >= size[1] else [(short, long) for long, short in sheets]
    return scale, Sheet(large, whole), Sheet(lesser, half), Sheet(lesser)


class Detector:
    """Finds people in RGB pictures.

    `model` is None for the shipped network, an ONNX file in Ultralytics' layout, or a Transformers
    object-detection checkpoint by hub name or folder. `threads` of 0 uses every core.
    One detector serves one thread at a time.
    """

    def __init__(self, model: str | Path | None = None, *, threads: int = 0) -> None:
        self.name = "people" if model is None else str(model)
        self._network = Network(locate(model), threads)
        self.confident = self._network.confident  # the score from which a box is probably a person

    def __call__(self, rgb: Array, expected: Array | None = None, *, thorough: bool = True) -> Detections:
        """The people in uint8 (H, W, 3), best first, down to scores well under `confident`.

        `expected` (N, 4) says where people probably are, so that small ones get a closer look at once.
        Unless `thorough`, faint hints of other small people are not followed up.
        """
        if not isinstance(rgb, np.ndarray) or rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
            raise SidelineError("a picture must be a uint8 RGB array of shape (height, width, 3)")
        if not self._network.multiscale:
            return self._network(rgb, FLOOR)
        size = (rgb.shape[1], rgb.shape[0])
        scale, main, half, closer = _layouts(size)

        def extent(boxes: Array) -> Array:
            return geometry.sizes(boxes).max(1) * scale

        def is_small(boxes: Array) -> Array:
            """Whether a glance would show much more of each box than the whole view does."""
            return (extent(boxes) < D["small"]) & (geometry.sizes(boxes).min(1) > 1) & (scale < MOST_ZOOM / 1.4)

        wanted = np.empty((0, 4)) if expected is None else geometry.clip(np.asarray(expected, float), *size)
        wanted = wanted[is_small(wanted)]
        windows = choose_windows(wanted, size, main.room)
        found, glanced = main.look(self._network, rgb, windows, FLOOR)
        parts = [glanced]

        hints = found.boxes[found.scores > (D["hint"] if thorough else D["quick"])]
        wanted = np.vstack([wanted, hints[is_small(hints)]])
        more = choose_windows(wanted[~covered(windows, wanted, size)], size, int(D["most"]))
        for start in range(0, len(more), closer.room):
            parts.append(closer.look(self._network, rgb, more[start : start + closer.room], FLOOR)[1])

        if (extent(hints) > D["large"]).any():  # they outgrow what the network sees at once
            far, _ = half.look(self._network, rgb, windows[:0], FLOOR)
            parts.append(far[extent(far.boxes) > 0.7 * D["large"]])
            found = found[extent(found.boxes) < 1.3 * D["large"]]
        judged = is_small(found.boxes) & covered(np.vstack([windows, more]), found.boxes, size)
        found = Detections(found.boxes, found.scores * np.where(judged, D["mix"], 1))
        found = doubt_nested(distinct(Detections.join([found, *parts])))
        return found[found.scores > FLOOR]
