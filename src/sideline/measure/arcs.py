"""Cuts a path into arcs, and finds the breaks between them. Lengths are pixels of a 720p picture."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from sideline.core.boxes import Array

LONGEST_ARC_S = 0.75  # a longer flight is several arcs that join smoothly
LEAST_STEP_S = 0.016  # faster footage is thinned to about this
MOST_POINTS = 48
NOISE_PX, NOISE_S = 1.5, 0.006  # a point's error: the first, plus the way it flies in the second
USUAL_PULL = 700.0  # an acceleration that costs an arc one squared error, or a parabola could round any corner
ARC_COST = 15.0  # in squared errors, at 30 points a second
LEAST_PUSH_PX_S, LEAST_PUSH_SHARE = 130.0, 0.4  # a break changes the velocity by this, and by this share of the speed
SLACK_S = 0.05  # how far into either arc the two may meet
SAME_BREAK_S = 0.14
BLOCK = 2000  # arcs are fitted this many ends at a time, to bound memory


def _errors(times: Array, path: Array, weights: Array, ends: Array, reach: int) -> Array:
    """(ends, reach): the weighted squared error of a parabola through the 1 to `reach` points up to each end."""
    rows = ends[:, None] - np.arange(reach)
    ago, moved = times[rows.clip(min=0)] - times[ends, None], path[rows.clip(min=0)] - path[ends, None]
    powers, weight = ago[..., None] ** np.arange(3), weights[rows.clip(min=0), None, None]
    normal = (weight * powers[..., None] * powers[..., None, :]).cumsum(1) + np.diag([0, 1e-7, (2 / USUAL_PULL) ** 2])
    right = (weight * powers[..., None] * moved[..., None, :]).cumsum(1)
    errors = (weight[..., 0] * moved**2).sum(-1).cumsum(1) - (np.linalg.solve(normal, right) * right).sum((2, 3))
    return np.where((rows < 0) | (ago < -LONGEST_ARC_S), np.inf, errors)


def _arcs(times: Array, path: Array, weights: Array) -> list[slice]:
    """The cut into parabolas that has the least error plus `ARC_COST` for each."""
    reach = min(len(times), MOST_POINTS)
    best, lengths = np.zeros(reach + len(times)), np.zeros(len(times), int)
    for start in range(0, len(times), BLOCK):
        ends = np.arange(start, min(start + BLOCK, len(times)))
        for end, errors in zip(ends.tolist(), _errors(times, path, weights, ends, reach), strict=True):
            totals = best[end : end + reach][::-1] + errors
            lengths[end] = totals.argmin() + 1
            best[reach + end] = totals[lengths[end] - 1] + ARC_COST
    stops = [len(times)]
    while stops[-1]:
        stops.append(stops[-1] - lengths[stops[-1] - 1])
    return [slice(start, stop) for start, stop in pairwise(stops[::-1])]


def breaks(times: Array, path: Array) -> Iterator[tuple[float, Array, Array]]:
    """Each sudden change in the velocity of the points (N, 2): its time, and the velocities into and out of it."""
    kept = np.unique((times - times[:1]) // LEAST_STEP_S, return_index=True)[1]
    times, path = times[kept], path[kept]
    if len(times) < 6:
        return
    steps = np.hypot(*np.diff(path, axis=0).T) / np.diff(times)
    speeds = np.maximum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    weights = min(30 * np.median(np.diff(times)), 1) / (NOISE_PX + NOISE_S * speeds) ** 2
    fits = []
    for arc in _arcs(times, path, weights):
        if (count := arc.stop - arc.start) >= 3:  # fewer points are strays, or the smear of the hit itself
            fit = np.polyfit(times[arc] - times[arc.start], path[arc], 2 if count > 4 else 1, w=weights[arc] ** 0.5)
            fits.append((times[arc.start], times[arc.stop - 1], np.vstack([np.zeros((3 - len(fit), 2)), fit])))
    last_s = -np.inf
    for (start_s, end_s, before), (next_s, _, after) in pairwise(fits):
        between = np.linspace(end_s - SLACK_S, next_s + SLACK_S, 25).clip(times[0], times[-1])[:, None]
        apart = np.polyval(before, between - start_s) - np.polyval(after, between - next_s)
        time_s = float(between[np.hypot(*apart.T).argmin(), 0])
        into, out = 2 * before[0] * (end_s - start_s) + before[1], after[1]
        speed_in, speed_out = np.hypot(*into), np.hypot(*out)
        pushed = np.hypot(*(out - into)) > max(LEAST_PUSH_PX_S, LEAST_PUSH_SHARE * max(speed_in, speed_out))
        if pushed and time_s - last_s > SAME_BREAK_S:
            last_s = time_s
            yield time_s, into, out
