"""TrackNet's CSV: Frame (from 0), Visibility, X, Y, with a row for every frame."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl

from sideline.core.errors import SidelineError
from sideline.store.run import Run


def write_tracknet(run: Run, file: BinaryIO | Path) -> None:
    """The format has no empty field, so a frame with no ball has zeros."""
    run.frames.join(run.ball, "frame", "left", maintain_order="left").select(
        Frame="frame",
        Visibility=pl.col("x").is_not_null().cast(pl.Int8),
        X=pl.col("x").round(1).fill_null(0),
        Y=pl.col("y").round(1).fill_null(0),
    ).write_csv(file)


def tracknet_files(run: Run, path: Path) -> dict[Path, Callable[[BinaryIO], object]]:
    if "ball" not in run.info.parts:
        raise SidelineError("this run did not look for the ball: analyze the footage again, with ball among the parts")
    file = path / f"{Path(run.info.source).stem}_ball.csv" if path.is_dir() else path
    return {file: partial(write_tracknet, run)}
