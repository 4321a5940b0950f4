"""Pack the pictures or, under torchrun, train the people detector: train.py DATA WORK [WEIGHTS].

Training starts from WEIGHTS if given, and otherwise from ImageNet's. Run it again to resume.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from safetensors.torch import load_file
from sources import LABEL_SCALE, LABELS, SOURCES

from sideline.core.boxes import Array, iou
from sideline.training.detector.loop import Schedule, train
from sideline.training.detector.network import YOLC_PEOPLE, DetectorNetwork
from sideline.training.detector.samples import Sampler
from sideline.training.pool import Pool, pack

SCHEDULE = Schedule(steps=9_000, decay_from=2_500)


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


def sampler(work: Path) -> Sampler:
    pools = [Pool(work / name) for name in SOURCES]
    weights = [source.weight for source in SOURCES.values()]
    return Sampler(pools, weights, Pool(work / "props"), mixup=0.04, motion_blur=0.1)


def main(data: Path, work: Path, weights: Path | None = None) -> None:
    work.mkdir(parents=True, exist_ok=True)
    if "RANK" not in os.environ:
        for name in SOURCES:
            if not (work / f"{name}.npz").exists():
                pack(labelled(name, data), work / name)
        pack(props(work), work / "props")
        return
    cv2.setNumThreads(1)
    network = DetectorNetwork(YOLC_PEOPLE, pretrained=weights is None)
    if weights:
        network.load_state_dict(load_file(weights))
    train(network, sampler(work), SCHEDULE, work)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
