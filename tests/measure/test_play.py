import numpy as np
import polars as pl
import pytest
from footage import make_run

from sideline.measure.arcs import breaks
from sideline.measure.play import find_play

GRAVITY = np.array([0, 900.0])  # pixels a second, each second
FAR_AWAY = [0, 0, 5, 10]


def simulate(pushes, seconds, rate, seed=0, drag=0.0):
    """A path that starts at rest in the air. `pushes` maps times to functions of the velocity."""
    place, velocity, path, waiting = np.array([300.0, 200]), np.zeros(2), [], sorted(pushes)
    for step in range(int(seconds * 1200)):
        if step % (1200 // rate) == 0:
            path.append(place)
        if waiting and step / 1200 >= waiting[0]:
            velocity = np.array(pushes[waiting.pop(0)](velocity), float)
        velocity = velocity + (GRAVITY - drag * np.hypot(*velocity) * velocity) / 1200
        place = place + velocity / 1200
    return np.arange(len(path)) / rate, np.random.default_rng(seed).normal(path, 0.7)


RALLY = {
    0.0: lambda v: (400, -200),
    0.81: lambda v: v * (0.85, -0.75),
    1.33: lambda v: (-500, -300),
    2.24: lambda v: v * (0.85, -0.75),
    2.72: lambda v: (600, -100),
}


def run_of(times, path, box=FAR_AWAY):
    balls = {n: place for n, place in enumerate(path) if np.isfinite(place).all()}
    return make_run("a.mp4", [box] * len(times), times, (1280, 720), balls=balls)


@pytest.mark.parametrize("rate", [25, 30, 60, 120])
@pytest.mark.parametrize("seed", range(3))
def test_hits_and_bounces_are_found_at_any_rate(rate, seed):
    run = run_of(*simulate(RALLY, 3.3, rate, seed))
    assert run.events["kind"].to_list() == ["bounce", "hit", "bounce", "hit"]
    np.testing.assert_allclose(run.events["time_s"], list(RALLY)[1:], atol=0.04)
    assert run.rallies["hits"].to_list() == [2]


@pytest.mark.parametrize("seed", range(5))
def test_free_flight_has_no_break_even_at_its_top(seed):
    assert list(breaks(*simulate({0: lambda v: (20, -900)}, 2.0, 30, seed))) == []


def test_a_hit_is_timed_while_the_ball_is_hidden():
    times, path = simulate(RALLY, 2.0, 30)
    seen = np.abs(times - 1.33) > 0.1
    assert [time_s for time_s, *_ in breaks(times[seen], path[seen])] == pytest.approx([0.81, 1.33], abs=0.04)


def test_a_soft_return_is_a_hit_for_a_shuttlecock_or_beside_a_player():
    times, path = simulate({0: lambda v: (0, -100), 0.8: lambda v: v * -0.8}, 1.6, 30)
    run = run_of(times, path)
    assert run.events["kind"].to_list() == ["bounce"]
    events, _ = find_play(run.ball.with_columns(shuttle=pl.lit(0.9)), run.tracks, run.frames, (1280, 720))
    assert events["kind"].to_list() == ["hit"]
    assert run_of(times, path, [250, 350, 330, 600]).events["kind"].to_list() == ["hit"]


def test_a_pause_parts_rallies_and_a_ball_at_rest_is_in_none():
    _, path = simulate(RALLY, 3.0, 30)
    whole = np.vstack([path, np.tile(path[-1], (45, 1)), np.full((45, 2), np.nan), path])
    rallies = run_of(np.arange(len(whole)) / 30, whole).rallies
    np.testing.assert_allclose(rallies["start_s", "end_s"], [[0, 3], [6, 9]], atol=0.15)


def test_nothing_is_timed_without_a_clock():
    _, path = simulate(RALLY, 3.0, 30)
    run = run_of([None] * len(path), path)
    assert (len(run.ball), len(run.events), len(run.rallies)) == (90, 0, 0)
    assert "hits and rallies are withheld" in run.notes[0]
