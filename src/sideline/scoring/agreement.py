"""Compares two runs of one clip."""

import numpy as np
import polars as pl

from sideline.core.boxes import iou
from sideline.store.tables import BOX


def share_matched(wanted: pl.DataFrame, found: pl.DataFrame) -> float:
    """The share of the rows of one tracks table that the other overlaps by half in the same frame."""
    others = {frame: rows[BOX].to_numpy() for (frame,), rows in found.group_by("frame")}
    best = [
        iou(rows[BOX].to_numpy(), others.get(frame, np.empty((0, 4)))).max(1, initial=0)
        for (frame,), rows in wanted.group_by("frame")
    ]
    return float((np.concatenate(best) >= 0.5).mean()) if best else np.nan
