import json
from itertools import islice

import cv2
import numpy as np
import pytest
from footage import write_video

import sideline
from sideline import SidelineError
from sideline.scoring.ball import count_matches, read_tracknet


@pytest.mark.parametrize(
    "name", ["clips/jump", "clips/squat", "clips/push-up", "clips/sprint", "clips/run-side", "track-street/video"]
)
def test_no_ball_is_claimed_where_there_is_none(name, data):
    run = sideline.analyze(data / f"{name}.mp4", only="ball")
    assert len(run.ball) < 0.02 * len(run.frames)


@pytest.mark.parametrize("name", ["tennis-clay", "badminton", "pickleball", "juggling", "volleyball", "basketball-gym"])
def test_the_ball_is_followed_with_no_sport_named(name, data):
    run = sideline.analyze(data / f"clips/{name}.mp4", only="ball")
    assert len(run.ball) > 0.5 * len(run.frames)
    assert (run.ball["shuttle"].mean() > 0.5) == (name == "badminton")
    assert run.tracks.is_empty()
    assert run.notes == []


@pytest.mark.parametrize(("size", "turn"), [((1920, 1080), None), ((854, 480), None), ((1280, 720), (-90,))])
def test_the_ball_is_in_upright_source_pixels(size, turn, data, tmp_path):
    clip = data / "ball/tennis-347.mp4"
    pictures = [cv2.resize(frame.rgb(), size) for frame in islice(sideline.open_footage(clip), 45)]
    path = write_video(tmp_path / "a.mp4", [np.rot90(picture) if turn else picture for picture in pictures], turn=turn)
    truth = read_tracknet(clip.with_suffix(".csv"))[:45] * [1, size[0] / 1280, size[1] / 720]
    right, total = count_matches(sideline.analyze(path, only="ball"), truth)
    assert right / total > 0.85


def test_fast_footage_has_a_ball_in_every_frame(rally, tmp_path):
    places = [(round(60 + 2.2 * n), round(330 - 4 * n + n * n / 60)) for n in range(200)]
    pictures = [cv2.circle(rally[0].copy(), place, 4, (220, 240, 80), -1, cv2.LINE_AA) for place in places]
    ball = sideline.analyze(write_video(tmp_path / "a.mp4", pictures, rate=240), only="ball").ball
    assert len(ball) > 190
    assert set(ball["origin"]) >= {"detected", "carried"}
    assert np.median(np.abs(ball["x", "y"].to_numpy() - np.array(places)[ball["frame"]])) < 2


def test_the_parts_give_the_same_together_as_alone(clip, run, detector):
    players, ball = (sideline.analyze(clip, only=part, detector=detector) for part in ("players", "Ball"))
    assert players.tracks.equals(run.tracks)
    assert players.ball.is_empty()
    assert ball.ball.equals(run.ball)
    streamed = [result.ball.x for result in sideline.stream(clip, only=["ball"]) if result.ball]
    assert streamed == pytest.approx(run.ball["x"].to_list())


def test_an_image_gets_its_ball(data):
    labels = json.loads((data / "people-football/labels.json").read_text())
    names = {image["id"]: image["file_name"] for image in labels["images"]}
    found = 0
    for label in (balls := [label for label in labels["annotations"] if label["category_id"] == 37]):
        ball = sideline.analyze(data / "people-football/images" / names[label["image_id"]], only="ball").ball
        x, y, width, height = label["bbox"]
        found += any(x < row[0] < x + width and y < row[1] < y + height for row in ball["x", "y"].rows())
    assert found >= len(balls) / 2


@pytest.mark.parametrize("shape", [(2, 2), (16, 900), (900, 16), (38, 92)])
def test_blank_footage_of_any_shape_has_no_ball(shape, tmp_path):
    run = sideline.analyze(write_video(tmp_path / "a.mp4", [np.full((*shape, 3), 90, np.uint8)] * 4), only="ball")
    assert run.notes == ["No ball in play was found."]


def test_attention_is_drawn_for_a_frame_that_exists(clip):
    assert sideline.attention(clip, 29).shape == (1136, 1920, 3)
    with pytest.raises(SidelineError, match="no frame 30"):
        sideline.attention(clip, 30)
