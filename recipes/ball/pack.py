"""Pack the ball's training data as crops with their labels: python -m recipes.ball.pack DATA WORK."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import polars as pl

from recipes.ball import sources
from recipes.datasets import Picture
from sideline.core import boxes as geometry
from sideline.core.boxes import Array
from sideline.media.footage import open_footage
from sideline.perceive.moments import UNCHANGED, Moment
from sideline.track.steady import moments
from sideline.training.ball.network import SHUTTLE
from sideline.training.pool import Pool, pack

Sample = tuple[Array, Array]
NOTHING = np.empty((0, 5))
SHUTTLE_PX = 10
rng = np.random.default_rng(0)


def crop(pixels: Array, labels: Array, middle: Array, side: int) -> Sample:
    full = np.array(pixels.shape[1::-1])
    span = np.minimum(side, full)
    x, y = corner = (middle - span * rng.uniform(0.35, 0.65, 2)).clip(0, full - span).astype(int)
    labels = labels - np.r_[corner, corner, 0]
    return pixels[y : y + span[1], x : x + span[0]], labels[geometry.areas(geometry.clip(labels[:, :4], *span)) > 0]


def stills(pictures: Iterable[Picture], whole_share: float) -> Iterator[Sample]:
    """Some pictures whole, for their backgrounds, and of the rest the ball's surroundings."""
    for picture in pictures:
        rgb = picture.load()
        labels = np.column_stack([picture.boxes * np.tile(rgb.shape[1::-1], 2), np.zeros(len(picture.boxes))])
        if rng.random() < whole_share:
            yield rgb, labels
        elif len(labels):
            ball = labels[0, :4]
            yield crop(rgb, labels, geometry.centres(ball), max(352, int(4 * geometry.sizes(ball).max())))


def whole(moment: Moment) -> Array:
    return moment.stacked((0, 0, *moment.now.size), moment.now.size)


def busy_place(stacked: Array) -> Array:
    """A random point, most likely one that moves."""
    change = np.abs(stacked[::4, ::4, 3:].astype(np.float32) - UNCHANGED).min(2)
    odds = np.sqrt(cv2.blur(change, (9, 9)).clip(min=0)).astype(float) ** 3 + 0.05
    return 4 * np.array(np.unravel_index(rng.choice(odds.size, p=odds.ravel() / odds.sum()), odds.shape))[::-1]


def badminton(data: Path) -> Iterator[Sample]:
    for path, places in sources.badminton(data):
        for index, (moment, place) in enumerate(zip(moments(open_footage(path)), places, strict=False)):
            stacked, seen = whole(moment), not np.isnan(place).any()
            centre = place * moment.now.size
            labels = np.r_[centre - SHUTTLE_PX / 2, centre + SHUTTLE_PX / 2, SHUTTLE][None] if seen else NOTHING
            if seen and index % 3:
                yield crop(stacked, labels, centre, 288)
            elif index % 6 == 0:
                yield crop(stacked, labels, busy_place(stacked), 384)


def model_labelled(data: Path) -> Iterator[Sample]:
    """Up to 150 frames of each video in which the ball was found, and the busy places of some."""
    for (video,), rows in pl.read_parquet(sources.LABELS).group_by("video", maintain_order=True):
        balls = {frame: np.array(box) for frame, *box in rows.drop("video")[:: len(rows) // 150 + 1].rows()}
        source = open_footage(data / video)
        for moment in moments(source):
            if (ball := balls.get(moment.now.frame.index)) is not None:
                ball, stacked = ball * moment.now.size[0] / source.size[0], whole(moment)
                labels = np.r_[geometry.from_centres(ball[:2], ball[2:]), 0][None]
                yield crop(stacked, labels, ball[:2], max(288, int(4 * ball[2])))
                if rng.random() < 0.4:
                    yield crop(stacked, labels, busy_place(stacked), 384)


def no_ball_video(data: Path) -> Iterator[Sample]:
    for path in sorted(path for pattern in sources.NO_BALL_VIDEO for path in data.glob(pattern)):
        step = max((open_footage(path).expected_frames or 0) // 45, 3)
        for moment in islice(moments(open_footage(path)), 0, 45 * step, step):
            stacked = whole(moment)
            yield crop(stacked, NOTHING, busy_place(stacked), 384)


def cut_outs(work: Path) -> Iterator[Sample]:
    """The larger, round balls of the stills."""
    for name, step in (("everyday", 1), ("cricket", 5)):
        pool = Pool(work / name)
        for rgb, labels in map(pool.__getitem__, range(0, len(pool), step)):
            for x1, y1, x2, y2, _ in labels.round().astype(int):
                ball = rgb[max(y1, 0) : y2, max(x1, 0) : x2]
                if 19 < max(ball.shape[:2]) < 1.15 * min(ball.shape[:2]):
                    yield ball, NOTHING


def main(data: Path, work: Path) -> None:
    whole_shares = {"football": 1, "tennis": 1, "everyday": 1, "no-ball": 1}
    pools = {name: stills(read(data), whole_shares.get(name, 0.3)) for name, read in sources.STILLS.items()}
    pools |= {"badminton": badminton(data), "no-ball-video": no_ball_video(data), "cut-outs": cut_outs(work)}
    pools["model-labelled"] = model_labelled(data)
    for name, samples in pools.items():
        if not (work / f"{name}.npz").exists():
            pack(samples, work / name)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
