"""A folder with one CSV file for each table."""

from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

from sideline.core.errors import SidelineError
from sideline.store.run import Run


def csv_files(run: Run, folder: Path) -> dict[Path, Callable[[BinaryIO], object]]:
    if folder.is_file():
        raise SidelineError(f"{folder} is a file, and a CSV export is a folder")
    fine = cs.matches("^score$|^shuttle$|_m$|_m_s$")
    rounded = (cs.by_dtype(pl.Float64).round(6), fine.round(3), (cs.by_dtype(pl.Float32) - fine).round(2))
    return {folder / f"{name}.csv": getattr(run, name).with_columns(rounded).write_csv for name in run.info.tables}
