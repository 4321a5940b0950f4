import cv2
import numpy as np
import pytest
from footage import texture
from PIL import Image

import sideline
from sideline import SidelineError, open_footage
from sideline.scoring.agreement import share_matched


def test_frames_are_read_in_number_order_whatever_their_case(tmp_path):
    for level, name in enumerate(["Frame1.PNG", "frame2.png", "FRAME10.bmp", "frame100.tif"]):
        Image.fromarray(np.full((8, 8, 3), level, np.uint8)).save(tmp_path / name)
    for other in ("._frame0.png", "Thumbs.db"):
        (tmp_path / other).write_text("not a frame")
    source = open_footage(tmp_path, fps=50)
    assert [(frame.time_s, frame.rgb()[0, 0, 0]) for frame in source] == [(0, 0), (0.02, 1), (0.04, 2), (0.06, 3)]
    assert not source.damage


def test_a_photo_is_turned_by_its_tag(tmp_path):
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(np.rot90(texture(0))).save(tmp_path / "fotó.jpg", exif=tags, quality=98, subsampling=0)
    (frame,) = open_footage(tmp_path / "fotó.jpg")
    assert np.abs(frame.rgb().astype(int) - texture(0)).mean() < 3


def test_an_unreadable_frame_is_counted_and_keeps_its_place(tmp_path):
    for index in (0, 2):
        cv2.imwrite(str(tmp_path / f"{index}.png"), texture(index))
    (tmp_path / "1.png").touch()
    source = open_footage(tmp_path)
    assert [frame.index for frame in source] == [0, 2]
    assert source.damage.lost_frames == 1


def test_pictures_of_different_sizes_are_not_a_clip(tmp_path):
    cv2.imwrite(str(tmp_path / "1.png"), texture(0))
    cv2.imwrite(str(tmp_path / "2.png"), texture(0, 100, 100))
    with pytest.raises(SidelineError, match=r"2\.png is 100x100"):
        list(open_footage(tmp_path))


def test_a_folder_and_an_image_give_the_clips_people(rally, run, detector, tmp_path):
    for index, rgb in enumerate(rally):
        Image.fromarray(rgb).save(tmp_path / f"{index}.bmp")
    timed, untimed = (sideline.analyze(tmp_path, detector=detector, fps=fps) for fps in (30, None))
    assert share_matched(run.tracks, timed.tracks) > 0.85
    np.testing.assert_allclose(timed.frames["time_s"], run.frames["time_s"])
    assert untimed.tracks["time_s"].null_count() == len(timed.tracks)
    assert "--fps" in untimed.notes[0]
    still = sideline.analyze(tmp_path / "0.bmp", detector=detector).tracks
    assert len(still) >= 4
    assert share_matched(still, run.tracks) > 0.8
