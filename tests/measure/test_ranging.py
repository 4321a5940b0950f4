"""Scenes of known geometry: flat silhouettes on a floor, before a wall, seen by a noisy stereo camera."""

import json
from dataclasses import dataclass

import cv2
import numpy as np
import polars as pl
import pytest

from sideline import open_footage
from sideline.measure.ranging import COLUMNS, with_ranges
from sideline.media.depth import open_depth

WIDTH, HEIGHT, FOCAL, CX, CY = 424, 240, 210.0, 214.2, 118.1
RIGHT, DOWN = np.meshgrid((np.arange(WIDTH) - CX) / FOCAL, (np.arange(HEIGHT) - CY) / FOCAL)


@dataclass
class Person:
    x: float
    z: float
    spread: bool = False  # arms out and legs apart
    tracked: bool = True
    holes: float = 0.0
    origin: str = "detected"

    def covers(self, x, up):
        x = np.abs(x - self.x)
        head = np.hypot(x, up - 1.63) < 0.12
        trunk = (x < 0.19) & (up > 0.85) & (up < 1.52)
        arms = (x < 0.85) & (np.abs(up - 1.43) < 0.05) if self.spread else (x < 0.28) & (up > 0.8) & (up < 1.48)
        legs = (np.abs(x - 0.1 - 0.55 * self.spread * (0.85 - up)) < 0.07) & (up > 0) & (up <= 0.85)
        return head | trunk | arms | legs


@dataclass
class Post(Person):
    tracked: bool = False
    width: float = 0.12

    def covers(self, x, up):
        return (np.abs(x - self.x) < self.width / 2) & (up > 0)


def render(things, rng, wall=9.0, camera=1.0, pitch=0.0, holes=0.1):
    """Millimetres, and each tracked person's id, box, origin and true position. `camera` is its height."""
    cos, sin = np.cos(pitch), np.sin(pitch)
    forward, fall = cos - DOWN * sin, sin + DOWN * cos
    z, people = np.minimum(wall / forward, camera / np.maximum(fall, 1e-6)), []
    for number, thing in sorted(enumerate(things, 1), key=lambda pair: -pair[1].z):
        own = thing.z / forward
        mask = thing.covers(RIGHT * own, camera - fall * own)
        z = np.where(mask, np.where(rng.random(z.shape) < thing.holes, 0, own), z)
        if thing.tracked:
            left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
            box = np.array([left, top, left + width, top + height]) + rng.normal(0, 0.02, 4) * ([width, height] * 2)
            drop = camera - 0.875
            truth = thing.x, drop * cos - thing.z * sin, thing.z * cos + drop * sin
            people.append((number, *box.clip(0, [WIDTH, HEIGHT] * 2), thing.origin, *truth))

    def blotches():
        return rng.standard_normal((HEIGHT // 4, WIDTH // 4)).repeat(4, 0).repeat(4, 1)

    shadow = np.roll(z, -2, 1) < z - 0.5
    units = np.round(1000 * (z + 0.004 * z**2 * blotches())).clip(0, 65535).astype(np.uint16)
    speckle, patches = rng.random(z.shape), blotches()
    units[speckle < 0.01] = rng.integers(300, 20000, (speckle < 0.01).sum())
    units[speckle > 0.99] = 65535
    units[shadow | (patches < np.quantile(patches, holes))] = 0
    return units, people


def measure(folder, scene, times, timed=True, seed=0, spoil=lambda frame, units: units, **view):
    """The ranged tracks of `scene(time)`, with the truth beside them."""
    rng, rows = np.random.default_rng(seed), []
    for frame, time_s in enumerate(times):
        units, people = render(scene(time_s), rng, **view)
        cv2.imwrite(str(folder / f"{frame}.png"), spoil(frame, units), [cv2.IMWRITE_PNG_COMPRESSION, 0])
        rows += [(frame, time_s if timed else None, *person) for person in people]
    (folder / "camera.json").write_text(json.dumps({"fx": FOCAL, "fy": FOCAL, "ppx": CX, "ppy": CY}))
    schema = {"frame": pl.Int32, "time_s": pl.Float64, "track_id": pl.Int32}
    schema |= dict.fromkeys(["x1", "y1", "x2", "y2"], pl.Float32) | {"origin": pl.String}
    tracks = pl.DataFrame(rows, schema | dict.fromkeys("xyz", pl.Float64), orient="row")
    frames = pl.DataFrame({"frame": range(len(times)), "time_s": times if timed else [None] * len(times)})
    ranged = with_ranges(tracks, frames, open_depth(folder, folder / "camera.json", open_footage(folder)))
    return ranged.with_columns(distance=(pl.col("x") ** 2 + pl.col("y") ** 2 + pl.col("z") ** 2).sqrt())


def seconds(length, fps=30):
    return [frame / fps for frame in range(round(length * fps))]


def worst(table, name="distance"):
    return (table[f"{name}_m"] - table[name]).abs().max()


@pytest.mark.parametrize(
    ("things", "view"),
    [
        ([Person(-2, 3)], {}),
        ([Person(1, 4, spread=True)], {}),
        ([Person(1, 4, spread=True, holes=0.4)], {"wall": 5}),
        ([Person(0, 3)], {"wall": 3.1}),
        ([Person(0, 3, spread=True)], {"wall": 3.5}),
        ([Person(0, 4, spread=True)], {"camera": 3, "pitch": 0.45}),
        ([Person(0, 3)], {"holes": 0.5}),
        ([Person(0, 1.2)], {}),
        ([Person(0, 4), Post(0, 2)], {}),
        ([Person(0, 4), Person(0.22, 2.5, tracked=False)], {}),
        ([Person(0, 4), Person(0.22, 2.5)], {}),
        ([Person(0, 4), Person(0.15, 3)], {"camera": 2.5, "pitch": 0.35}),
        ([Person(-0.45, 3), Person(0, 3), Person(0.45, 3)], {}),
    ],
)
def test_the_person_is_measured_and_not_what_else_is_in_the_box(tmp_path, things, view):
    table = measure(tmp_path, lambda _: things, seconds(0.2), **view)
    assert table["distance_m"].null_count() <= (len(things) == 2)  # most of the trunk is hidden in those scenes
    limit = 0.25 if "pitch" in view else 0.12  # from above, the chest is nearer than the hips
    assert max(worst(table, name) for name in ("distance", "x", "y", "z")) < limit


@pytest.mark.parametrize(
    "things",
    [
        [Person(0, 4, holes=1)],
        [Person(0, 4, spread=True, holes=1)],
        [Person(0, 4, origin="filled")],
        [Person(0, 5), Person(0, 2.5)],
        [Person(0, 4), Person(0, 3.2)],
    ],
)
def test_a_person_whom_the_depth_does_not_show_has_no_range(tmp_path, things):
    table = measure(tmp_path, lambda _: things, seconds(0.2))
    assert table.filter(track_id=1).select(COLUMNS).null_count().row(0) == (6,) * 5
    assert table.filter(track_id=2)["distance_m"].null_count() == 0


@pytest.mark.parametrize("blocker", [Person(0, 2, tracked=False), Post(0, 2, width=1)])
def test_something_untracked_that_hides_a_person_for_long_is_not_taken_for_them(tmp_path, blocker):
    table = measure(tmp_path, lambda t: [Person(0, 4)] + [blocker] * (0.3 < t < 1.6), seconds(2, 10))
    assert table["distance_m"].is_null().to_list() == [0.3 < t < 1.6 for t in seconds(2, 10)]


@pytest.mark.parametrize("fps", [6, 30, 90])
@pytest.mark.parametrize("speed", [3, -1])
def test_closing_speed_follows_the_clock(tmp_path, fps, speed):
    times = np.sort(np.random.default_rng(1).uniform(-0.2, 0.2, fps) / fps + seconds(1, fps))
    times = np.delete(times, [10, 11, 12, 20] if fps > 6 else []).tolist()
    table = measure(tmp_path, lambda t: [Person(0, 3.5 - speed * (t - 0.5))], times)
    assert table["closing_speed_m_s"].null_count() <= 2
    assert (table["closing_speed_m_s"] - speed).abs().max() < 0.25


def test_crossing_the_view_closes_and_then_opens(tmp_path):
    table = measure(tmp_path, lambda t: [Person(3 * t - 2, 3)], seconds(1.4))[7:-7]
    assert table["closing_speed_m_s"].to_numpy() == pytest.approx(-3 * table["x"] / table["distance"], abs=0.12)


def test_a_sharp_turn_is_not_an_outlier(tmp_path):
    table = measure(tmp_path, lambda t: [Person(0, 2 + 4 * abs(t - 0.5))], seconds(1))
    assert table["distance_m"].null_count() == 0


def test_jitter_and_bad_frames_do_not_become_speed(tmp_path):
    bad = {0: 0.5, 12: 0.8, 20: 0, 21: 0.6}
    table = measure(
        tmp_path, lambda _: [Person(1, 3)], seconds(1), spoil=lambda i, units: (units * bad.get(i, 1)).astype("u2")
    )
    assert table.filter(pl.col("distance_m").is_null())["frame"].to_list() == list(bad)
    assert table["closing_speed_m_s"].abs().max() < 0.1


@pytest.mark.parametrize(("length", "timed"), [(0.4, False), (0.15, True), (0.03, True)])
def test_speed_needs_a_clock_and_some_time(tmp_path, length, timed):
    table = measure(tmp_path, lambda _: [Person(0, 3)], seconds(length), timed)
    assert table["distance_m"].null_count() == 0
    assert table["closing_speed_m_s"].is_null().all()


def test_no_tracks_still_gives_the_columns(tmp_path):
    table = measure(tmp_path, lambda _: [], seconds(0.1))
    assert table.select(COLUMNS).schema == dict.fromkeys(COLUMNS, pl.Float32)


@pytest.mark.parametrize(("z", "limit_m", "limit_m_s"), [(2, 0.02, 0.05), (4, 0.04, 0.1), (7, 0.15, 0.3)])
def test_error_by_distance(tmp_path, z, limit_m, limit_m_s):
    """Prints the figures in docs/depth.md."""

    def scene(t):
        return [Person(-0.5 * z, z - 0.5 + t / 2, spread=True), Person(0, z), Person(0.5 * z, z + 0.5 - t / 2)]

    table = measure(tmp_path, scene, seconds(2))
    speed = (2 - pl.col("track_id")) * -0.5 * pl.col("z") / pl.col("distance")
    errors = table.select(
        distance=pl.col("distance_m") - pl.col("distance"),
        position=sum((pl.col(f"{name}_m") - pl.col(name)) ** 2 for name in "xyz").sqrt(),
        speed=pl.col("closing_speed_m_s") - speed,
    )
    rms = errors.select((pl.all() ** 2).mean().sqrt().round(3)).row(0, named=True)
    print(f"\n{z} m: RMS {rms}, nulls {errors.null_count().row(0)} of {len(errors)}")
    assert errors["speed"].null_count() < 5
    assert rms["distance"] < limit_m
    assert rms["speed"] < limit_m_s


def test_crowds_give_a_null_far_more_often_than_a_wrong_range(tmp_path):
    """Prints the figures in docs/depth.md. Each frame is a new scene, so no reading is helped by its neighbours."""
    rng, tables = np.random.default_rng(0), []
    for seed in range(100):
        things = [Person(rng.uniform(-1.2, 1.2), rng.uniform(2, 7), rng.random() < 0.3) for _ in range(4)]
        things.append(Post(rng.uniform(-1, 1), rng.uniform(1.5, 5)))
        tables.append(measure(tmp_path, lambda _, things=things: things, [0.0], seed=seed))
    errors = pl.concat(tables).select(pl.col("distance_m") - pl.col("distance")).to_series().abs()
    print(f"\nof {len(errors)}: {errors.null_count()} null, {(errors > 0.5).sum()} wrong by over 0.5 m")
    assert errors.null_count() < 0.25 * len(errors)
    assert (errors > 0.5).sum() < 0.04 * len(errors)
