"""Collects frame results into the run's two tables."""

from typing import TYPE_CHECKING

import numpy as np

from sideline.core.records import FrameResult, Origin, Tracks

if TYPE_CHECKING:
    import polars as pl

BOX = ["x1", "y1", "x2", "y2"]
BLOCK_FRAMES = 1000


class Tables:
    def __init__(self) -> None:
        self._waiting: list[FrameResult] = []
        self._blocks: list[tuple[pl.DataFrame, pl.DataFrame]] = []

    def add(self, result: FrameResult) -> None:
        if len(self._waiting) == BLOCK_FRAMES:
            self._pack()
        self._waiting.append(result)

    def finish(self) -> "tuple[pl.DataFrame, pl.DataFrame]":
        """The frames and the tracks. At least one result must have been added."""
        import polars as pl

        self._pack()
        frames, tracks = zip(*self._blocks, strict=True)
        return pl.concat(frames), pl.concat(tracks)

    def _pack(self) -> None:
        import polars as pl  # here, so that its import does not delay the first frame

        results, self._waiting = self._waiting, []
        frames = pl.DataFrame(
            [(result.frame, result.time_s, result.shot, result.key) for result in results],
            {"frame": pl.Int32, "time_s": pl.Float64, "shot": pl.Int32, "key": pl.Boolean},
            orient="row",
        )
        found = Tracks.join([result.tracks for result in results])
        rows = np.repeat(np.arange(len(results)), [len(result.tracks) for result in results])
        tracks = frames[rows, ["frame", "time_s"]].with_columns(
            pl.Series("track_id", found.ids, pl.Int32),
            *(pl.Series(name, values, pl.Float32) for name, values in zip(BOX, found.boxes.T, strict=True)),
            pl.Series("score", found.scores, pl.Float32).fill_nan(None),
            pl.Series("origin", names := [origin.name.lower() for origin in Origin], pl.Enum(names)).gather(
                found.origins
            ),
        )
        self._blocks.append((frames, tracks))
