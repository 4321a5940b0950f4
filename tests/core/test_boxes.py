import numpy as np
import pytest

from sideline import Detections
from sideline.core import boxes as geometry
from sideline.core.pixels import resize


def random_boxes(rng, count):
    corner = rng.integers(0, 30, (count, 2))
    return np.hstack([corner, corner + rng.integers(1, 20, (count, 2))])


@pytest.mark.parametrize("seed", range(5))
def test_iou_agrees_with_counting_pixels(seed):
    boxes = random_boxes(np.random.default_rng(seed), 12)
    masks = np.zeros((12, 50, 50), bool)
    for mask, (x1, y1, x2, y2) in zip(masks, boxes, strict=True):
        mask[y1:y2, x1:x2] = True
    counted = (masks[:, None] & masks).sum((2, 3)) / (masks[:, None] | masks).sum((2, 3))
    np.testing.assert_allclose(geometry.iou(boxes, boxes), counted, atol=1e-6)
    np.testing.assert_allclose(geometry.from_centres(geometry.centres(boxes), geometry.sizes(boxes)), boxes)


@pytest.mark.parametrize("seed", range(5))
def test_suppression_drops_only_boxes_that_a_better_kept_box_overlaps(seed):
    rng = np.random.default_rng(seed)
    boxes, scores = random_boxes(rng, 60), rng.random(60)
    kept = geometry.suppress(boxes, scores, 0.3)
    beaten = ((geometry.iou(boxes, boxes[kept]) > 0.3) & (scores[:, None] < scores[kept])).any(1)
    assert set(kept) == set(np.flatnonzero(~beaten))


def test_detections_slice_like_an_array():
    found = Detections(np.arange(12.0).reshape(3, 4), np.array([0.9, 0.2, 0.7]))
    assert found[found.scores > 0.5].boxes[:, 0].tolist() == [0, 8]
    assert found[-1].boxes.tolist() == [[8, 9, 10, 11]]
    assert len(Detections.join([found, found[:1]])) == 4


def test_shrinking_averages_fine_stripes():
    stripes = np.tile(np.array([0, 254], np.uint8), (90, 150))
    assert np.abs(resize(stripes, 100, 30).astype(int) - 127).max() <= 1
