"""Put trained weights, and their INT8 ONNX, where the package reads them: python -m recipes.ship NAME WORK."""

import sys
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file

from recipes.ball import train as ball
from recipes.people import train as people
from sideline.runtime.engine import WEIGHTS
from sideline.training.ball import convert as ball_convert
from sideline.training.ball.network import BallNetwork
from sideline.training.detector import convert as people_convert
from sideline.training.detector.network import DetectorNetwork


def main(run: str, work: Path) -> None:
    """`run` is the folder in `work` that training wrote: people, ffrd, ball, or a trial's ball-without-SPORT."""
    name = run.split("-")[0]
    if name == "ball":
        network, convert, draw, samples = BallNetwork(), ball_convert, ball.sampler(work), 300
    else:
        network, convert, draw, samples = (
            DetectorNetwork(people.PRESETS[name]),
            people_convert,
            people.sampler(work),
            64,
        )
    # Half precision is what ships for further training, so the INT8 network is made from the same values.
    trained = load_file(work / run / "weights.safetensors")
    weights = {key: value.half() if value.ndim > 1 else value for key, value in trained.items()}
    network.load_state_dict(weights)
    convert.to_onnx(network, work / run / "float.onnx")
    rng = np.random.default_rng(0)
    convert.to_int8(work / run / "float.onnx", WEIGHTS / f"{name}.onnx", (draw(rng)[0] for _ in range(samples)))
    save_file(weights, WEIGHTS / f"{name}.safetensors")
    (WEIGHTS / f"{name}.safetensors").chmod(0o644)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
