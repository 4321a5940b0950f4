"""Train the ball network, or go on training it: python -m recipes.ball.train WORK."""

from collections.abc import Collection
from pathlib import Path

import cv2
from safetensors.torch import load_file

from recipes import options
from sideline.training.ball.network import BallNetwork
from sideline.training.ball.samples import BallSampler
from sideline.training.loop import train
from sideline.training.pool import Pool

SHARES = {  # of the training crops
    "badminton": 0.22,
    "model-labelled": 0.08,
    "no-ball-video": 0.19,
    "football": 0.1,
    "small-football": 0.06,
    "basketball": 0.06,
    "volleyball": 0.04,
    "tennis": 0.04,
    "small-balls": 0.06,
    "cricket": 0.02,
    "everyday": 0.09,
    "no-ball": 0.1,
}


def sampler(work: Path, without: Collection[str] = ()) -> BallSampler:
    shares = {name: share for name, share in SHARES.items() if name not in without}
    return BallSampler([Pool(work / name) for name in shares], list(shares.values()), Pool(work / "cut-outs"))


def main() -> None:
    parser = options.parser(__doc__, steps=11_600, batch=256)
    parser.add_argument("--without", nargs="+", choices=SHARES, default=[], help="pools to leave out, for a trial")
    chosen = parser.parse_args()
    cv2.setNumThreads(1)
    network = BallNetwork()
    if chosen.weights:
        network.load_state_dict(load_file(chosen.weights))
    folder = chosen.work / "-without-".join(["ball", *chosen.without])
    train(network, sampler(chosen.work, chosen.without), options.schedule(chosen), folder)


if __name__ == "__main__":
    main()
