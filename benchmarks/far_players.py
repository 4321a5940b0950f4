"""Score far people: the football set's frames scaled down, and tiled on 1080p frames.

Each tile's boxes are scored against its own frame's labels, because COCO's AP counts only 100 boxes a picture.
"""

import argparse

import cv2
import numpy as np
from speed import DATA

import sideline
from sideline.core import boxes as geometry
from sideline.scoring.people import PERSON, as_results, people_figures, read_labels

FOOTBALL = DATA / "people-football"


def far_ap50(detector: sideline.Detector, across: int) -> float:
    truth, results = read_labels(FOOTBALL / "labels.json"), []
    images, tile = truth.dataset["images"], np.array([1920, 1080]) // across
    for start in range(0, len(images), across**2):
        frame, corners = np.zeros((1080, 1920, 3), np.uint8), {}
        for place, image in enumerate(images[start : start + across**2]):
            x, y = corners[image["id"]] = tile * divmod(place, across)
            rgb = cv2.imread(str(FOOTBALL / "images" / image["file_name"]), cv2.IMREAD_COLOR_RGB)
            frame[y : y + tile[1], x : x + tile[0]] = cv2.resize(rgb, tile, interpolation=cv2.INTER_AREA)
        found = detector(frame)
        for image, corner in corners.items():
            own = found[(geometry.centres(found.boxes) // tile * tile == corner).all(1)]
            results += as_results(
                image, PERSON, sideline.Detections((own.boxes - np.tile(corner, 2)) * across, own.scores)
            )
    return people_figures(truth, results)["person_ap50"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--detector")
    detector = sideline.Detector(parser.parse_args().detector)
    height = np.median([label["bbox"][3] for label in read_labels(FOOTBALL / "labels.json").anns.values()])
    for across in (2, 3, 4):
        print(f"Scaled to 1/{across}, people {height / across:.0f} px tall: AP50 {far_ap50(detector, across):.3f}")


if __name__ == "__main__":
    main()
