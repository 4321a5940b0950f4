import json

import av
import cv2
import numpy as np
import pytest
from footage import texture, write_video
from PIL import Image

from sideline import SidelineError, open_footage
from sideline.media.depth import open_depth

CAMERA = {"fx": 300, "fy": 300, "ppx": 160, "ppy": 90}
MAPS = np.random.default_rng(0).integers(0, 65536, (12, 180, 320), np.uint16)
PICTURES = [texture(0)] * 12


def write_pngs(folder, maps):
    folder.mkdir()
    for index, units in enumerate(maps):
        cv2.imwrite(str(folder / f"depth{index}.png"), units)
    return folder


def write_film(path, maps, codec="ffv1", pixels="gray16le"):
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 30, width=320, height=180, pix_fmt=pixels)
        for units in maps:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(units, "gray16le")))
        file.mux(stream.encode())
    return path


@pytest.fixture(scope="module")
def colour(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("colour") / "colour.mp4", PICTURES)


@pytest.fixture
def opened(tmp_path, colour):
    def opened(path, footage=colour, **camera):
        (tmp_path / "camera.json").write_text(json.dumps(CAMERA | camera))
        return open_depth(path, tmp_path / "camera.json", open_footage(footage))

    return opened


@pytest.mark.parametrize(
    "film",
    [None, ("d.mkv",), ("d.avi",), ("d.mov", "png", "gray16be"), ("d.nut", "rawvideo"), ("d.avi", "ffvhuff")],
)
def test_depth_comes_back_exactly_and_in_order(tmp_path, opened, film):
    path = write_film(tmp_path / film[0], MAPS, *film[1:]) if film else write_pngs(tmp_path / "depth", MAPS)
    assert np.array_equal(list(opened(path).read([0, 2, 10, 11])), MAPS[[0, 2, 10, 11]])


def test_one_png_goes_with_one_image(tmp_path, opened):
    png = write_pngs(tmp_path / "depth", MAPS[:1]) / "depth0.png"
    cv2.imwrite(str(tmp_path / "photo.jpg"), texture(0))
    assert np.array_equal(*opened(png, tmp_path / "photo.jpg").read([0]), MAPS[0])
    with pytest.raises(SidelineError, match=r"has 1 frame but .* has 12"):
        opened(png)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "does not exist"),
        (lambda path: path.touch(), "is empty"),
        (lambda path: path.write_text("depth"), "not a video"),
        (lambda path: path.mkdir(), "no readable PNG"),
        (lambda path: write_pngs(path, MAPS.astype(np.uint8)), "8-bit grey"),
        (lambda path: write_pngs(path, [*MAPS[:11], texture(0)]), "depth11.png is 8-bit colour"),
        (lambda path: write_pngs(path, (MAPS >> 8) * 257), "widened from 8 bits"),
        (lambda path: write_pngs(path, MAPS[:, :90]), "is 320x90 but .*colour.mp4 is 320x180"),
        (lambda path: write_pngs(path, [*MAPS[:11], MAPS[0, :90]]), "depth11.png is 320x90"),
        (lambda path: write_pngs(path, MAPS[:11]), "has 11 frames but .* has 12"),
        (lambda path: write_film(path, [*MAPS, MAPS[0]]), "has 13 frames but .* has 12"),
        (lambda path: path.write_bytes(write_film(path, MAPS).read_bytes()[:700_000]), "frames but .* has 12"),
        (lambda path: write_video(path, PICTURES), "h264 in yuv420p"),
        (lambda path: write_film(path, MAPS[:1], "jpeg2000"), "can be lossy"),
    ],
)
def test_bad_depth_names_its_cause(tmp_path, opened, write, cause):
    write(tmp_path / "depth.mkv")
    with pytest.raises(SidelineError, match=cause):
        opened(tmp_path / "depth.mkv")


@pytest.mark.parametrize(
    ("camera", "cause"), [({"width": 640, "height": 360}, "640x360"), ({"ppx": 320}, "a picture centred on 320, 90")]
)
def test_intrinsics_of_another_size_are_refused(tmp_path, opened, camera, cause):
    with pytest.raises(SidelineError, match=f"is for {cause} but the depth is 320x180"):
        opened(write_pngs(tmp_path / "depth", MAPS), **camera)


@pytest.mark.parametrize("name", ["colour.mkv", "colour.ts", "colour.avi"])
def test_the_footage_is_counted_whatever_its_header_says(tmp_path, opened, name):
    footage = write_video(tmp_path / name, PICTURES, ticks=[*range(6), *range(20, 26)])
    assert opened(write_pngs(tmp_path / "depth", MAPS), footage).size == (320, 180)


def test_turned_footage_is_refused(tmp_path, opened):
    tags = Image.Exif()
    tags[0x0112] = 3
    Image.fromarray(texture(0)).save(tmp_path / "photo.jpg", exif=tags)
    depth = write_pngs(tmp_path / "depth", MAPS)
    for footage in (tmp_path / "photo.jpg", write_video(tmp_path / "turned.mp4", PICTURES, turn=(180,))):
        with pytest.raises(SidelineError, match="rotation or mirror tag"):
            opened(depth, footage)


def test_an_unreadable_png_is_counted_and_keeps_its_place(tmp_path, opened):
    folder = write_pngs(tmp_path / "depth", MAPS)
    (folder / "depth0.png").write_bytes(b"")
    (folder / "depth1.png").write_bytes((folder / "depth1.png").read_bytes()[:5000])
    depth = opened(folder)
    empty, cut, whole = depth.read(range(3))
    assert (empty, cut, depth.lost_frames) == (None, None, 2)
    assert np.array_equal(whole, MAPS[2])


def test_depth_stays_in_step_when_frames_of_the_footage_are_lost(tmp_path, opened, colour):
    times_s = np.delete([frame.time_s for frame in open_footage(colour)], [3, 4])
    places = opened(write_pngs(tmp_path / "depth", MAPS)).places(np.arange(10), times_s)
    assert places.tolist() == [0, 1, 2, *range(5, 12)]
