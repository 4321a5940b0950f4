"""Hits, bounces and rallies, from the ball's path. Lengths are pixels of a 720p picture."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from sideline.core.boxes import Array
from sideline.measure.arcs import breaks

if TYPE_CHECKING:
    import polars as pl

UNIT_PIXELS = 1280 * 720
LONGEST_HIDDEN_S = 0.5  # a break is looked for across a gap up to this long
UPRIGHT = 0.45  # a bounce's push leans from the vertical by no more than this slope
MOVING_PX_S = 45.0
PAUSE_S = 2.0  # a rally ends when the ball has been at rest or out of sight for this long
SHORTEST_RALLY_S = 0.8


def _is_bounce(into: Array, out: Array) -> bool:
    """The ground pushes straight up and adds no speed, though a ball going away seems to gain some."""
    push = out - into
    speeds = np.hypot(*into), np.hypot(*out)
    return bool(abs(push[0]) < -UPRIGHT * push[1] and speeds[1] < (1.0 if into[1] > 0 else 2.5) * speeds[0])


def find_play(
    ball: "pl.DataFrame", frames: "pl.DataFrame", size: tuple[int, int]
) -> "tuple[pl.DataFrame, pl.DataFrame]":
    """The events and the rallies. Both are empty without a clock."""
    import polars as pl

    ball = ball.drop_nulls("time_s").join(frames.select("frame", "shot"), "frame", maintain_order="left")
    times, shots = ball["time_s"].to_numpy(), ball["shot"].to_numpy()
    path = ball["steady_x", "steady_y"].to_numpy() * (UNIT_PIXELS / size[0] / size[1]) ** 0.5
    seen = np.flatnonzero((ball["origin"] == "detected").to_numpy())

    rows, kinds = [], []
    for piece in _split(seen, times, shots, LONGEST_HIDDEN_S):
        for time_s, into, out in breaks(times[piece], path[piece]):
            rows.append(piece[0] + int(np.abs(times[piece[0] : piece[-1] + 1] - time_s).argmin()))
            kinds.append("bounce" if _is_bounce(into, out) else "hit")
    events = ball["frame", "time_s", "x", "y"][rows].insert_column(
        2, pl.Series("kind", kinds, pl.Enum(["hit", "bounce"]))
    )

    ahead = np.searchsorted(times[seen], times[seen] + 0.09).clip(max=len(seen) - 1)
    span_s = times[seen[ahead]] - times[seen]
    moving = (np.hypot(*(path[seen[ahead]] - path[seen]).T) > MOVING_PX_S * span_s) & (span_s < LONGEST_HIDDEN_S)
    pieces = _split(np.union1d(seen[moving], seen[ahead][moving]), times, shots, PAUSE_S)
    ends = [piece[[0, -1]].tolist() for piece in pieces if times[piece[-1]] - times[piece[0]] >= SHORTEST_RALLY_S]
    first, last = (ball[[pair[side] for pair in ends]] for side in (0, 1))
    hits = events.filter(pl.col("kind") == "hit")["frame"].to_numpy()
    rallies = pl.DataFrame(
        {
            "start_frame": first["frame"],
            "end_frame": last["frame"],
            "start_s": first["time_s"],
            "end_s": last["time_s"],
            "hits": pl.Series(
                np.searchsorted(hits, last["frame"], "right") - np.searchsorted(hits, first["frame"]), dtype=pl.Int32
            ),
        }
    )
    return events, rallies


def _split(rows: Array, times: Array, shots: Array, gap_s: float) -> list[Array]:
    """`rows` in runs that end at a cut or a longer gap."""
    cuts = np.flatnonzero((np.diff(times[rows]) > gap_s) | (np.diff(shots[rows]) != 0)) + 1
    return [rows[start:end] for start, end in pairwise([0, *cuts, len(rows)]) if end > start]
