"""HOTA (Luiten et al. 2021), MOTA (Bernardin and Stiefelhagen 2008) and IDF1 (Ristani et al. 2016).

TrackEval is the reference, and the tests compare with it. It is not a dependency because it
installs a second OpenCV over the headless one.
"""

from dataclasses import dataclass

import numpy as np

from sideline.core.boxes import Array, iou
from sideline.track.association import best_pairs

ALPHAS = np.arange(1, 20) / 20
MATCH_IOU = 0.5 - 1e-12


@dataclass
class _Sequence:
    """For each frame, its true ids, its guessed ids and their overlaps; and the frames that each id is in."""

    frames: list[tuple[Array, Array, Array]]
    true_counts: Array
    guess_counts: Array

    def zeros(self) -> Array:
        return np.zeros((len(self.true_counts), len(self.guess_counts)))


def _prepare(truth: Array, guess: Array) -> _Sequence:
    sides, counts = [], []
    for rows in (truth, guess):
        rows = rows[np.argsort(rows[:, 0], kind="stable")]
        _, ids, count = np.unique(rows[:, 1], return_inverse=True, return_counts=True)
        boxes = np.hstack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6]])
        shared = np.intersect1d(truth[:, 0], guess[:, 0])
        spans = zip(np.searchsorted(rows[:, 0], shared), np.searchsorted(rows[:, 0], shared, "right"), strict=True)
        sides.append([(ids[start:end], boxes[start:end]) for start, end in spans])
        counts.append(count)
    return _Sequence([(a, b, iou(p, q)) for (a, p), (b, q) in zip(*sides, strict=True)], *counts)


def _pairs(affinity: Array) -> tuple[Array, Array]:
    rows, columns = best_pairs(affinity, 0.0)
    real = affinity[rows, columns] > 0
    return rows[real], columns[real]


def _hota(sequence: _Sequence) -> Array:
    """(2, alphas): the matches at each overlap, and the sum of their association scores."""
    either = sequence.true_counts[:, None] + sequence.guess_counts
    together = sequence.zeros()
    for true, guessed, overlap in sequence.frames:
        together[np.ix_(true, guessed)] += overlap / (overlap.sum(0) + overlap.sum(1)[:, None] - overlap).clip(
            min=1e-15
        )
    alignment = together / (either - together)
    matches = np.stack([sequence.zeros()] * len(ALPHAS), -1)
    for true, guessed, overlap in sequence.frames:
        rows, columns = _pairs(alignment[np.ix_(true, guessed)] * overlap)
        matches[true[rows], guessed[columns]] += overlap[rows, columns, None] >= ALPHAS - 1e-12
    return np.stack([matches.sum((0, 1)), (matches**2 / (either[..., None] - matches)).sum((0, 1))])


def _clear(sequence: _Sequence) -> tuple[int, int]:
    """Matches and identity switches. A pair from the frame before is kept while it still overlaps."""
    latest, current = np.full((2, len(sequence.true_counts)), -1)
    matches = switches = 0
    for true, guessed, overlap in sequence.frames:
        rows, columns = _pairs((1000 * (current[true, None] == guessed) + overlap) * (overlap >= MATCH_IOU))
        true, guessed = true[rows], guessed[columns]
        matches += len(true)
        switches += int(((latest[true] >= 0) & (latest[true] != guessed)).sum())
        current[:] = -1
        latest[true] = current[true] = guessed
    return matches, switches


def _identity(sequence: _Sequence) -> float:
    """The boxes that match under the best one-to-one pairing of whole tracks."""
    together = sequence.zeros()
    for true, guessed, overlap in sequence.frames:
        together[np.ix_(true, guessed)] += overlap >= MATCH_IOU
    return float(together[_pairs(together)].sum())


def tracking_figures(pairs: list[tuple[Array, Array]]) -> dict[str, float]:
    """Figures over (truth, guess) pairs of MOTChallenge rows. Guesses after the last labelled frame are left out."""
    sequences = [_prepare(truth, guess[guess[:, 0] <= truth[:, 0].max()]) for truth, guess in pairs]
    true = sum(int(sequence.true_counts.sum()) for sequence in sequences)
    guessed = sum(int(sequence.guess_counts.sum()) for sequence in sequences)
    found, association = np.sum([_hota(sequence) for sequence in sequences], 0)
    matches, switches = np.sum([_clear(sequence) for sequence in sequences], 0)
    return {
        "hota": np.sqrt(association / (true + guessed - found)).mean(),
        "mota": (2 * matches - guessed - switches) / true,
        "idf1": 2 * sum(map(_identity, sequences)) / (true + guessed),
        "id_switches": switches,
    }
