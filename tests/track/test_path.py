import numpy as np
import pytest

from sideline.core.boxes import from_centres
from sideline.core.records import Candidates, Origin
from sideline.track.path import PathFinder


def flight(time_s):
    return np.array([100 + 180 * time_s, 600 - 500 * abs(np.sin(time_s * np.pi / 1.5))])


def follow(candidates, seconds=5.0, rate=30, pan=0.0, lost_pan=0):
    """`candidates(time_s)` gives (x, y, score) against a background that the camera sweeps at `pan` pixels a second."""
    finder, balls = PathFinder((1280, 720), 1.5), []
    for time_s in np.arange(0, seconds, 1 / rate):
        rows, pose = np.reshape(candidates(time_s), (-1, 3)), np.eye(3)
        pose[0, 2] = -pan * time_s
        boxes = from_centres(rows[:, :2] + pose[:2, 2], np.full((len(rows), 2), 8.0))
        balls += finder.add(time_s, pose, Candidates(boxes, rows[:, 2], np.zeros(len(rows))), lost_pan)
    return [*balls, *finder.end_shot()]


@pytest.mark.parametrize("rate", [24, 30, 60, 120])
@pytest.mark.parametrize("seed", range(3))
def test_the_ball_in_play_beats_a_surer_spare_ball_and_stray_hits(rate, seed):
    rng = np.random.default_rng(seed)

    def candidates(time_s):
        spare = (*rng.normal((900, 80), 0.3), 0.999)
        return [spare, (*rng.normal(flight(time_s), 0.5), 0.97), (*rng.uniform(0, 700, 2), 0.9)]

    balls = follow(candidates, rate=rate)
    errors = [np.hypot(*(np.divide(ball[:2], 1.5) - flight(n / rate))) if ball else 99 for n, ball in enumerate(balls)]
    assert len(balls) == 5 * rate
    assert np.mean(np.less(errors, 3)) > 0.97


@pytest.mark.parametrize("pan", [0, 100])
def test_what_never_moves_is_no_ball(pan):
    rng = np.random.default_rng(0)
    cone, caption = (lambda t: (*rng.normal((900, 500), 0.4), 0.999)), (lambda t: (60 + pan * t, 40, 0.999))
    assert not any(follow(lambda t: [cone(t), caption(t)], pan=pan))


def test_what_sweeps_by_in_a_pan_that_was_lost_is_no_ball():
    def cone(time_s):
        return [(1200 - 300 * time_s, 500, 0.999)]

    assert not any(follow(cone, 1.5, lost_pan=-400))
    assert all(follow(cone, 1.5, lost_pan=400))


def test_a_short_occlusion_is_filled_on_the_arc_and_a_long_one_is_not():
    hidden = {*range(20, 26), *range(60, 85)}
    balls = follow(lambda t: [] if round(30 * t) in hidden else [(*flight(t), 0.99)])
    assert [n for n, ball in enumerate(balls) if ball is None] == list(range(60, 85))
    assert [n for n, ball in enumerate(balls) if ball and ball.origin == Origin.FILLED] == list(range(20, 26))
    for n in range(20, 26):
        assert np.isnan(balls[n].score)
        np.testing.assert_allclose(np.divide(balls[n][:2], 1.5), flight(n / 30), atol=2.5)


def test_a_ball_is_kept_while_it_is_held_before_and_after_play():
    balls = follow(lambda t: [(*flight(np.clip(t - 1, 0, 1.5)), 0.99)], seconds=9)
    assert all(balls)


def test_steady_positions_leave_the_cameras_motion_out():
    balls = follow(lambda t: [(*flight(t), 0.99)], pan=90)
    assert balls[-1].steady_x - balls[0].steady_x == pytest.approx(1.5 * 180 * 149 / 30)
    assert balls[-1].x - balls[0].x == pytest.approx(1.5 * 90 * 149 / 30)


@pytest.mark.parametrize(("score", "claimed"), [(0.95, True), (0.4, False)])
def test_a_single_image_is_judged_by_score_alone(score, claimed):
    (ball,) = follow(lambda t: [(10, 10, 0.2), (300, 200, score)], seconds=0.01)
    assert (ball and ball[:2]) == ((450, 300) if claimed else None)
