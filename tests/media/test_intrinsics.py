import json

import cv2
import numpy as np
import pytest

from sideline import SidelineError
from sideline.media.intrinsics import Intrinsics, read_intrinsics

PLAIN = {"fx": 610.5, "fy": 611.0, "ppx": 322.0, "ppy": 238.5}
SIZE = {"width": 640, "height": 480}
K = [610.5, 0, 322, 0, 611, 238.5, 0, 0, 1]
LENS = [-0.055, 0.065, -0.0007, 0.0009, -0.021]


@pytest.fixture
def read(tmp_path):
    def read(fields, encoding="utf-8"):
        (tmp_path / "camera.json").write_text(fields if isinstance(fields, str) else json.dumps(fields), encoding)
        return read_intrinsics(tmp_path / "camera.json")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "fields",
    [
        PLAIN | SIZE | {"model": "distortion.inverse_brown_conrady", "coeffs": [0] * 5, "depth_scale": 0.001},
        {"Fx": "610.5", "FY": 611, "Cx": 322, "cy": 238.5, "Width": 640.0, "HEIGHT": "480", "depthScale": None},
        SIZE | {"intrinsic_matrix": [610.5, 0, 0, 0, 611, 0, 322, 238.5, 1], "depth_scale": 1000.0},
        SIZE | {"header": {"frame_id": "colour"}, "K": K, "D": [], "distortion_model": "", "roi": {"width": 0}},
        {"image_width": 640, "image_height": 480, "camera_matrix": {"rows": 3, "cols": 3, "data": K}},
        SIZE | {"k": [K[:3], K[3:6], K[6:]]},
        {"depth": PLAIN | {"fx": 380}, "color": {"intrinsics": PLAIN} | SIZE},
        [PLAIN | SIZE],
    ],
)
def test_every_layout_gives_the_same_camera(read, fields, encoding):
    assert read(fields, encoding) == Intrinsics((610.5, 611), (322, 238.5), (640, 480), 0.001)


@pytest.mark.parametrize(
    ("fields", "unit_m"),
    [
        (PLAIN, 0.001),
        (PLAIN | {"depth_units": 0.0001}, 0.0001),
        (PLAIN | {"Depth Scale": 4000}, 0.00025),
        ({"color": PLAIN, "depth": PLAIN | {"depth_scale": 0.00025}}, 0.00025),
    ],
)
def test_the_depth_scale(read, fields, unit_m):
    assert read(fields).unit_m == unit_m


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("", "not JSON"),
        ("fx: 600", "not JSON"),
        ([1, 2], "no fx"),
        ({"fx": 600, "fy": 600, "ppx": 320}, "ppy or cy is missing"),
        (PLAIN | {"fx": "610,5"}, 'fx is "610,5"'),
        (PLAIN | {"fx": float("nan")}, "not numeric"),
        (PLAIN | {"fy": 0}, "above zero"),
        (PLAIN | {"cx": 300}, "more than one value"),
        ({"K": K[:6]}, "3x3"),
        ({"left": PLAIN, "right": PLAIN}, "several cameras"),
        (PLAIN | {"depth_scale": 1}, "ambiguous"),
        (PLAIN | {"depth_scale": 0}, "metres per unit"),
        (PLAIN | {"depth_units": 100}, "ambiguous"),
        (PLAIN | {"model": "ftheta", "coeffs": [0.9, 0, 0, 0, 0]}, "ftheta .* not supported"),
    ],
)
def test_bad_intrinsics_name_their_cause(read, fields, cause):
    with pytest.raises(SidelineError, match=f"camera.json.*{cause}"):
        read(fields)


def test_depth_is_along_the_axis_and_pixels_are_counted_from_their_centres(read):
    points = np.array([[322.5, 239], [322.5 + 610.5 / 2, 239 - 611 / 4]])
    assert read(PLAIN).deproject(points, np.array([2, 4.0])).tolist() == [[0, 0, 2], [2, -1, 4]]


@pytest.mark.parametrize(
    "lens",
    [
        {"coeffs": LENS, "model": "Inverse Brown Conrady"},
        {"coeffs": LENS, "model": 4},
        {"D": LENS, "distortion_model": "plumb_bob"},
        {"distortion": dict(zip(["k1", "k2", "p1", "p2", "k3"], LENS, strict=True))},
        {"coeffs": [*LENS[:4], 0], "model": "kannala_brandt4"},
    ],
)
def test_distortion_is_undone(read, lens):
    point, still, matrix = np.array([[[1.4, -1.0, 3.0]]]), np.zeros(3), np.reshape(K, (3, 3))
    if lens.get("model") == "kannala_brandt4":
        pixel, _ = cv2.fisheye.projectPoints(point, still, still, matrix, np.array(LENS[:4]))
    else:
        pixel, _ = cv2.projectPoints(point, still, still, matrix, np.array(LENS))
    assert read(PLAIN | lens).deproject(pixel[0] + 0.5, np.array([3.0])) == pytest.approx(point[0], abs=1e-4)
