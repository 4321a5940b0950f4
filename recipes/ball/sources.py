"""The stills and the video that the ball network learns from."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from recipes import datasets
from recipes.datasets import Picture, distinct, yolo
from sideline.core.boxes import Array

COCO_BALL = 32


def football(root: Path) -> Iterator[Picture]:
    return yolo(distinct(root, datasets.FOOTBALL), (0,))


def small_football(root: Path) -> Iterator[Picture]:
    pattern = "rafaelreverberi/ballscope/datasets/football-ball-detection/*/images/*.jpg"
    return yolo(distinct(root, pattern), (0,), stretched=True)


def tennis(root: Path) -> Iterator[Picture]:
    return yolo(distinct(root, datasets.TENNIS), (0,))


def small_balls(root: Path) -> Iterator[Picture]:
    """Pickleball and table tennis."""
    table = distinct(root, "Rahimdzx/table-tennis-ball-detection/Dataset/*/images/*.jpg")
    return chain(yolo(distinct(root, datasets.PICKLEBALL), (0,), stretched=True), yolo(table, (0,)))


def cricket(root: Path) -> Iterator[Picture]:
    return yolo(distinct(root, "aadilsal/FairPlayReviewSystem/cricket_ball_data/*/images/*.jpg")[::3], (0,))


def no_ball(root: Path) -> Iterator[Picture]:
    """People at everyday tasks, gyms, and ImageNet's things, less those that are balls or too like them."""
    people = (p for p in datasets.stanford(root) if not p.name.startswith(("blowing_bubbles", "throwing_frisby")))
    things = (p for p in datasets.things(root) if not re.search("ball|bubble|racket|puck|pool_table", p.name))
    return chain(islice(people, 0, None, 3), datasets.gyms(root), things)


STILLS: dict[str, Callable[[Path], Iterator[Picture]]] = {
    "football": football,
    "small-football": small_football,
    "basketball": lambda root: datasets.basketball(root, ("ball",), 1),
    "volleyball": lambda root: yolo(distinct(root, datasets.VOLLEYBALL), (0,), stretched=True),
    "tennis": tennis,
    "small-balls": small_balls,
    "cricket": cricket,
    "everyday": lambda root: datasets.coco(root, (COCO_BALL,)),
    "no-ball": no_ball,
}

NO_BALL_VIDEO = (
    "akshay-op/pipelinetask-HumanActivityRecognition/videos/[bdhnpswy]*.mp4",
    "Phong163/actrecognition/videos/*",
    "rnhrn/exercises/videos/*.mp4",
    "Kd-Here/PoseEstimation/PoseVideos/*.mp4",
    "siyamulislam/PoseEstimation/PoseVideos/*.mp4",
    "Wissem-Sahli-Engineer/GYM-Range-Of-Motion-CV/videos/*.mp4",
    "oli4jansen/VIBE_old/**/*.[ma][pv][4i]",
    "sczhou/ProPainter/**/*.mp4",
    "facebookresearch/co-tracker/gradio_demo/videos/*.mp4",
)
UNLABELLED_VIDEO = (
    "chonyy/AI-basketball-analysis/static/uploads/*.mp4",
    "dsaha04/Computer-Vision-Ping-Pong/videos/[cflr]*.mp4",
    "VKorpelshoek/GridTrackNet/Sample*/*.mp4",
    "CaneLP/tennis-stroke-classification/notebooks/01_demo/examples/*.mp4",
    "adamrangwala/tennis-serve-comparison/docs/assets/*.mp4",
    "retkowsky/Human_pose_estimation_with_YoloV7/videos/[ft]*.mp4",
    "facebookresearch/sam2/demo/data/gallery/05*.mp4",
)
LABELS = Path(__file__).with_name("labels.parquet")  # the network's own, for those


def badminton(root: Path) -> Iterator[tuple[Path, Array]]:
    """Each video, and for each frame the shuttle's x and y from 0 to 1, or NaN where it is hidden."""
    tables = [(path, path.with_suffix(".csv"), (1, 1)) for path in datasets.rally_videos(root)]
    for path in sorted(root.glob("chistine1018/TrackNet-Badminton/test*/**/video/1_0*.mp4")):
        tables.append((path, path.parents[1] / "csv" / f"{path.stem}_ball.csv", (1280, 720)))
    for path, table, unit in tables:
        if table.exists():
            rows = np.genfromtxt(table, delimiter=",", skip_header=1, usecols=range(4))
            yield path, np.where(rows[:, 1:2] > 0, rows[:, 2:] / unit, np.nan)
