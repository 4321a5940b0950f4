"""Ship trained weights: convert.py WORK writes them, and their INT8 ONNX, where the package reads them."""

import sys
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file
from train import sampler

from sideline.runtime.engine import WEIGHTS
from sideline.training.detector.convert import to_int8, to_onnx
from sideline.training.detector.network import YOLC_PEOPLE, DetectorNetwork

CALIBRATION_SAMPLES = 64


def main(work: Path) -> None:
    trained = load_file(work / "weights.safetensors")
    # Half precision is what ships for further training, so the INT8 network is made from the same values.
    weights = {name: value.half() if value.ndim > 1 else value for name, value in trained.items()}
    network = DetectorNetwork(YOLC_PEOPLE)
    network.load_state_dict(weights)
    to_onnx(network, work / "people-float.onnx")
    draw, rng = sampler(work), np.random.default_rng(0)
    to_int8(work / "people-float.onnx", WEIGHTS / "people.onnx", (draw(rng)[0] for _ in range(CALIBRATION_SAMPLES)))
    save_file(weights, WEIGHTS / "people.safetensors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
