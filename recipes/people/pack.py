"""Pack the pictures and their labels: python -m recipes.people.pack DATA WORK."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from recipes.people.sources import LABEL_SCALE, LABELS, SOURCES
from sideline.core.boxes import Array, iou
from sideline.training.pool import Pool, pack


def labelled(name: str, data: Path) -> Iterator[tuple[Array, Array]]:
    """A source's pictures, with their makers' boxes and the teacher's where the makers drew none."""
    source, taught = SOURCES[name], {}
    if source.teacher_px:
        table = pl.read_parquet(LABELS / f"{name}.parquet")
        groups = table.filter(pl.col("percent") >= source.unsure_percent).group_by("picture")
        taught = {picture: rows.drop("picture").to_numpy() for (picture,), rows in groups}
    for picture in source.pictures(data):
        rgb = picture.load()
        pixels = np.tile(rgb.shape[1::-1], 2)
        guesses = taught.get(picture.name, np.empty((0, 5)))
        own, guessed = picture.boxes * pixels, guesses[:, :4] / LABEL_SCALE * pixels
        new = iou(guessed, own).max(1, initial=0) < 0.3
        classes = np.r_[np.zeros(len(own)), np.where(guesses[new, 4] >= source.sure_percent, 0, -1)]
        if (classes == 0).any() or not source.always_people:
            yield rgb, np.column_stack([np.vstack([own, guessed[new]]), classes])


def props(work: Path) -> Iterator[tuple[Array, Array]]:
    """The gym pictures that show a product on white, and nobody."""
    gyms = Pool(work / "gyms")
    for rgb, labels in map(gyms.__getitem__, range(len(gyms))):
        if not len(labels) and np.quantile(np.vstack([rgb[0], rgb[-1], rgb[:, 0], rgb[:, -1]]), 0.25) > 245:
            yield rgb, labels


def main(data: Path, work: Path) -> None:
    for name in SOURCES:
        if not (work / f"{name}.npz").exists():
            pack(labelled(name, data), work / name)
    pack(props(work), work / "props")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
