"""Have the teacher label each source that has no table in labels/ yet: python -m recipes.people.label DATA."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from recipes.people.sources import LABEL_SCALE, LABELS, SOURCES, Source
from sideline.core import boxes as geometry
from sideline.core.pixels import resize
from sideline.perceive.checkpoints import locate
from sideline.runtime.engine import Engine

TEACHER = "facebook/detr-resnet-50"
PERSON = 1  # the teacher's class
LEAST_SCORE = 0.3
SAME_PERSON_IOU = 0.7
SCHEMA = {"picture": pl.String, **dict.fromkeys(("x1", "y1", "x2", "y2"), pl.Int16), "percent": pl.Int8}


def rows(teacher: Engine, source: Source, data: Path) -> Iterator[tuple[str | int, ...]]:
    for picture in source.pictures(data):
        rgb = picture.load()
        size = np.round(np.array(rgb.shape[1::-1]) * source.teacher_px / max(rgb.shape) / 32).clip(min=1) * 32
        output = teacher(resize(rgb, *size.astype(int)))
        found = output[:, output[4 + PERSON] >= LEAST_SCORE].T
        boxes, scores = geometry.from_centres(found[:, :2] / size, found[:, 2:4] / size), found[:, 4 + PERSON]
        for index in geometry.suppress(boxes * LABEL_SCALE, scores, SAME_PERSON_IOU):
            corners = np.round(boxes[index].clip(0, 1) * LABEL_SCALE).astype(int)
            yield picture.name, *corners.tolist(), int(scores[index] * 100)


def main(data: Path) -> None:
    teacher = Engine(locate(TEACHER))
    for name, source in SOURCES.items():
        if source.teacher_px and not (LABELS / f"{name}.parquet").exists():
            table = pl.DataFrame(list(rows(teacher, source, data)), SCHEMA, orient="row")
            table.write_parquet(LABELS / f"{name}.parquet", compression_level=19)
            print(f"{name}: {len(table)} boxes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
