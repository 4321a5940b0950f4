"""Have the shipped network label the ball in unlabelled video: python -m recipes.ball.label DATA."""

import sys
from pathlib import Path

import polars as pl

import sideline
from recipes.ball.sources import LABELS, UNLABELLED_VIDEO

LEAST_SCORE = 0.4


def main(data: Path) -> None:
    tables = []
    for path in sorted(path for pattern in UNLABELLED_VIDEO for path in data.glob(pattern)):
        ball = sideline.analyze(path, only="ball", every_frame=True).ball.filter(pl.col("score") > LEAST_SCORE)
        place = pl.col("x", "y", "width", "height").round().cast(pl.Int16)
        tables.append(ball.select(pl.lit(path.relative_to(data).as_posix()).alias("video"), "frame", place))
    pl.concat(tables).write_parquet(LABELS, compression_level=19)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
