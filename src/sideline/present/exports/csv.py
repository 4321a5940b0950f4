"""A folder with one CSV file for each table."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import polars as pl

from sideline.core.errors import SidelineError
from sideline.store.run import Run
from sideline.store.tables import BOX


def csv_files(run: Run, folder: Path) -> dict[Path, Callable[[BinaryIO], object]]:
    if folder.is_file():
        raise SidelineError(f"{folder} is a file, and a CSV export is a folder")
    time_s = pl.col("time_s").round(6)
    tracks = run.tracks.with_columns(time_s, pl.col(BOX).round(2), pl.col("score").round(3))
    return {folder / "tracks.csv": tracks.write_csv, folder / "frames.csv": run.frames.with_columns(time_s).write_csv}
