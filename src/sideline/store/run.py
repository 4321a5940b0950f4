"""The result of analysing one clip."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Info:
    """What was analysed, and how. docs/run-folder.md describes each field."""

    source: str
    width: int
    height: int
    start_s: float
    detector: str
    every_frame: bool
    lost_frames: int
    lost_s: float | None
    patched_frames: int


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """`frames` has a row for each frame read, and `tracks` one for each person in each frame."""

    frames: "pl.DataFrame"
    tracks: "pl.DataFrame"
    info: Info
    folder: Path | None = None

    def __repr__(self) -> str:
        return f"<Run of {self.info.source!r}: {len(self.frames)} frames, {self.tracks['track_id'].n_unique()} tracks>"

    @property
    def notes(self) -> list[str]:
        """What a reader of the tables must know, in plain words."""
        info, notes = self.info, []
        if info.lost_frames:
            total, seconds = len(self.frames) + info.lost_frames, f" ({info.lost_s:.2f} s)" if info.lost_s else ""
            notes.append(
                f"The footage is truncated or damaged: about {info.lost_frames} of {total} frames{seconds} were lost."
            )
        if info.patched_frames:
            notes.append(f"The footage is damaged: {info.patched_frames} of the frames read had parts missing.")
        if self.frames["time_s"].has_nulls():
            notes.append("Times are withheld, because a folder of frames has no clock. Give its rate with --fps.")
        if self.tracks.is_empty():
            notes.append("Nobody was found in this footage.")
        return notes
