"""The pictures that the people detector learns from, less everything reserved for evaluation."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from sideline.core.boxes import Array, from_centres
from sideline.core.pixels import resize

LABELS = Path(__file__).with_name("labels")  # the teacher's boxes, a table for each source
LABEL_SCALE = 10_000  # their unit is this share of the picture's width or height
RESERVED_MATCHES = ("08fd33", "573e61", "54745b", "40cd38", "a9f16c", "c01561")
RESERVED_RALLIES = {
    "raw_data": ("00001", "00004", "00029", "00030", "00038"),
    "raw_data2": ("00005", "00009"),
}


@dataclass
class Picture:
    """An RGB picture, and the people its makers labelled as x1 y1 x2 y2 from 0 to 1."""

    name: str
    load: Callable[[], Array]
    boxes: Array = field(default_factory=lambda: np.empty((0, 4)))


def _picture(path: Path, boxes: Array | None = None, *, stretched: bool = False) -> Picture:
    def load() -> Array:
        rgb = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        assert rgb is not None, path
        return cv2.resize(rgb, (len(rgb) * 16 // 9, len(rgb)), interpolation=cv2.INTER_CUBIC) if stretched else rgb

    name = path.name.split(".rf.")[0]
    return Picture(name, load) if boxes is None else Picture(name, load, boxes)


def _distinct(paths: Iterable[Path]) -> list[Path]:
    """One file for each original, where Roboflow stored augmented copies. Copies are only in train/."""
    ordered = sorted(paths, key=lambda path: ("train" not in path.parts, path.name))
    return sorted({path.name.split(".rf.")[0]: path for path in ordered}.values(), key=lambda path: path.name)


def _yolo_boxes(path: Path, classes: tuple[int, ...]) -> Array:
    rows = np.array(path.read_text().split(), float).reshape(-1, 5)
    rows = rows[np.isin(rows[:, 0], classes)]
    return from_centres(rows[:, 1:3], rows[:, 3:])


def _number(path: Path) -> int:
    return int(re.findall(r"\d+", path.stem)[-1])


def coco(root: Path) -> Iterator[Picture]:
    labels = root / "insigh1/Interactive_ABCs_with_American_Sign_Language_using_Yolov5/coco/labels/val2017"
    for path in _distinct(root.glob("minto5z/coco_yolo/coco/images/*/*.jpg")):
        if _number(path) % 5:
            yield _picture(path, _yolo_boxes(labels / f"{path.stem}.txt", (0,)))


def stanford(root: Path) -> Iterator[Picture]:
    paths = sorted(root.glob("dicky1207/dashboard_stanford40/stanford40/*.jpg"))
    return (_picture(path) for path in paths if _number(path) % 4)


def leeds(root: Path) -> Iterator[Picture]:
    return map(_picture, sorted(root.glob("axelcarlier/lsp/images/*.jpg"))[::3])


def football(root: Path) -> Iterator[Picture]:
    for path in _distinct(root.glob("Sam120204/Soccer_Analysis_ML_YOLOv5/training/*/*/*/images/*.jpg")):
        if not path.name.startswith(RESERVED_MATCHES):
            yield _picture(path, _yolo_boxes(path.parents[1] / "labels" / f"{path.stem}.txt", (1, 2, 3)))


def basketball(root: Path) -> Iterator[Picture]:
    for file in sorted(root.glob("pgnsamu/basketballTrackerCV/basketball-player-detection-3-1/*/*.json")):
        labels = json.loads(file.read_text())
        people = {c["id"] for c in labels["categories"] if c["name"].startswith(("player", "referee"))}
        for image in sorted(labels["images"], key=lambda image: image["file_name"])[::2]:
            own = [a for a in labels["annotations"] if a["image_id"] == image["id"] and a["category_id"] in people]
            xywh = np.array([a["bbox"] for a in own]).reshape(-1, 4) / image["width"]
            boxes = np.hstack([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]])
            yield _picture(file.with_name(image["file_name"]), boxes, stretched=True)


def courts(root: Path) -> Iterator[Picture]:
    """Broadcast volleyball, badminton and pickleball."""
    for pattern, step in (
        ("PythoneerSamurai/computer-vision-datasets/volleyball_ball_*/*/images/*.jpg", 10),
        ("Aryan-coder-student/Badminton-Analytics-Yolov8/data/badminton.v1i.yolov8/*/images/*.jpg", 4),
        ("billhu888/pickleball_AI_ML/training/Pickleball-Detector-6/*/*/images/*.jpg", 6),
    ):
        for path in _distinct(root.glob(pattern))[::step]:
            yield _picture(path, stretched=True)


def tennis(root: Path) -> Iterator[Picture]:
    paths = _distinct(root.glob("abdullahtarek/tennis_analysis/training/*/*/*/images/*.jpg"))
    return (_picture(path) for path in paths if not path.name.startswith("synframe"))


def rallies(root: Path) -> Iterator[Picture]:
    """Every 60th frame of broadcast badminton."""
    for path in sorted(root.glob("alenzenx/TrackNetV3/raw_data*/*.mp4")):
        if path.stem not in RESERVED_RALLIES[path.parent.name]:
            with av.open(path) as video:
                for index, frame in islice(enumerate(video.decode(video=0)), 10, None, 60):
                    rgb = frame.to_ndarray(width=1280, height=720, format="rgb24")
                    yield Picture(f"{path.parent.name}/{path.stem}/{index}", rgb.copy)


def _shrunk(path: Path) -> Picture:
    def load() -> Array:
        rgb = _picture(path).load()
        scale = min(1, 512 / max(rgb.shape))
        return resize(rgb, round(rgb.shape[1] * scale), round(rgb.shape[0] * scale))

    return Picture(f"{path.parent.name}/{path.stem}", load)


def things(root: Path) -> Iterator[Picture]:
    """A photo of each ImageNet class: animals, machines and furniture that are not people."""
    return (_shrunk(path) for path in sorted(root.glob("EliSchwartz/imagenet-sample-images/*.JPEG")))


def gyms(root: Path) -> Iterator[Picture]:
    """Exercise machines and weights."""
    for pattern, step in (
        ("nzx34982/gym-equipment-detector/images_jpg/*/*.jpg", 1),
        ("siddharthkhincha/Gym-Equipment-Classifier/data/train/*/*.j*g", 4),
        ("Kailash-03/gym-equipment-classification-and-exercise-recommendation/Dataset/*/*.j*g", 1),
    ):
        yield from (_shrunk(path) for path in sorted(root.glob(pattern))[::step] if cv2.haveImageReader(str(path)))


@dataclass(frozen=True)
class Source:
    pictures: Callable[[Path], Iterator[Picture]]
    weight: float  # share of the training crops
    teacher_px: int | None = None  # long side at which the teacher sees a picture; None if the labels are complete
    sure_percent: int = 101  # teacher scores from here up are people
    unsure_percent: int = 101  # and from here up neither people nor background
    always_people: bool = True  # so a picture in which the teacher found nobody is left out


# In stadiums the teacher's weaker boxes are the crowd, which the detector learns to leave alone.
SOURCES = {
    "coco": Source(coco, 0.27),
    "stanford": Source(stanford, 0.28, 512, 90, 50),
    "leeds": Source(leeds, 0.12, 384, 90, 40),
    "football": Source(football, 0.09),
    "basketball": Source(basketball, 0.05, 896, unsure_percent=90),
    "courts": Source(courts, 0.06, 1184, 95, 80),
    "rallies": Source(rallies, 0.03, 1184, 95, 80),
    "tennis": Source(tennis, 0.03, 1280, 95, 80),
    "things": Source(things, 0.04, 416, 97, 60, always_people=False),
    "gyms": Source(gyms, 0.03, 416, 97, 60, always_people=False),
}
