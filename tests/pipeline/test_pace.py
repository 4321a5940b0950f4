import numpy as np

from sideline.pipeline.pace import LONGEST_S, Pace


def settle(pace, overlaps):
    for _ in range(20):
        pace.update(np.array(overlaps))
    return pace.gap_s


def test_the_gap_grows_while_boxes_are_carried_well_and_shrinks_when_they_are_not():
    pace = Pace((1920, 1080))
    assert settle(pace, [0.9, 0.8]) == LONGEST_S
    assert settle(pace, [0.9, 0.2]) < 1 / 30
    assert settle(pace, []) == LONGEST_S
