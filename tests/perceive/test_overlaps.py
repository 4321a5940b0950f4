import numpy as np
import pytest

from sideline import Detections
from sideline.perceive.overlaps import distinct, doubt_nested


def people(*rows):
    table = np.array(rows, float).reshape(-1, 5)
    return Detections(table[:, :4], table[:, 4])


def test_agreeing_boxes_give_their_mean_and_the_best_score():
    found = distinct(people([0, 0, 100, 200, 0.8], [4, 0, 104, 200, 0.8], [300, 0, 400, 200, 0.9]))
    np.testing.assert_allclose(found.boxes, [[300, 0, 400, 200], [2, 0, 102, 200]], atol=1e-6)
    assert found.scores.tolist() == [0.9, 0.8]


def test_a_persons_legs_are_doubted_but_not_a_neighbour_or_someone_far_behind():
    whole, legs = [0, 0, 100, 200, 0.9], [0, 100, 100, 200, 0.7]
    neighbour, far = [60, 0, 160, 200, 0.65], [10, 10, 20, 30, 0.6]
    found = doubt_nested(people(whole, legs, neighbour, far))
    assert found.boxes[-1].tolist() == legs[:4]
    assert found.scores[:3] == pytest.approx([0.9, 0.65, 0.6], abs=0.03)
    assert found.scores[-1] < 0.35


def test_nobody_stays_nobody():
    assert len(doubt_nested(distinct(people()))) == 0
