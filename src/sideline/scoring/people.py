"""Detection on a set in COCO's format: labels.json and images/."""

import io
import json
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sideline.core.boxes import to_xywh
from sideline.core.errors import SidelineError
from sideline.media.footage import open_footage
from sideline.perceive.people import Detector
from sideline.pipeline.analyze import Progress

PERSON, BALL = 1, 37
SMALL_AREA_PX = 32**2
RECALL_SCORE = 0.25


def _read_labels(path: Path) -> COCO:
    truth = COCO()
    try:
        truth.dataset = {"info": {}, **json.loads(path.read_bytes())}
        for label in truth.dataset["annotations"]:
            label.setdefault("iscrowd", 0)
            label.setdefault("area", label["bbox"][2] * label["bbox"][3])
        with redirect_stdout(io.StringIO()):
            truth.createIndex()
        if not all(image["file_name"] for image in truth.dataset["images"]) or not truth.getAnnIds(catIds=PERSON):
            raise SidelineError(f"{path} has no people, which must be category {PERSON}")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise SidelineError(f"{path} is not COCO JSON: {error!r}") from error
    return truth


def people_figures(truth: COCO, predictions: list[dict[str, Any]]) -> dict[str, float | None]:
    """COCO's AP for people and balls, and the share of small ones found with a score of `RECALL_SCORE`."""
    precision, small_found = {}, []
    for category in (PERSON, BALL):
        with redirect_stdout(io.StringIO()):
            scorer = COCOeval(truth, truth.loadRes([dict(p) for p in predictions]) if predictions else COCO(), "bbox")
            scorer.params.catIds = [category]
            scorer.evaluate()
            scorer.accumulate()
            scorer.summarize()
        precision[category] = [None if value < 0 else value for value in scorer.stats[:2]]
        for image in scorer.evalImgs:
            if image and image["aRng"] == scorer.params.areaRng[0]:
                scores = dict(zip(image["dtIds"], image["dtScores"], strict=True))
                for label, match in zip(image["gtIds"], image["gtMatches"][0], strict=True):
                    if truth.anns[label]["area"] < SMALL_AREA_PX:
                        small_found.append(scores.get(int(match), 0) >= RECALL_SCORE)
    return {
        "person_ap50": precision[PERSON][1],
        "person_ap": precision[PERSON][0],
        "ball_ap50": precision[BALL][1],
        "small_recall": float(np.mean(small_found)) if small_found else None,
    }


def score_people(folder: Path, save: Path | None, model: str | None, progress: Progress) -> dict[str, float | None]:
    truth = _read_labels(folder / "labels.json")
    detector, predictions = Detector(model), []
    for done, image in enumerate(truth.dataset["images"], 1):
        (frame,) = open_footage(folder / "images" / image["file_name"])
        found = detector(frame.rgb())
        for box, score in zip(to_xywh(found.boxes).tolist(), found.scores.tolist(), strict=True):
            box = [round(side, 2) for side in box]
            predictions.append({"image_id": image["id"], "category_id": PERSON, "bbox": box, "score": round(score, 5)})
        progress(done, len(truth.imgs))
    if save:
        save.parent.mkdir(parents=True, exist_ok=True)
        save.write_text(json.dumps(predictions), encoding="utf-8")
    return people_figures(truth, predictions)
