"""Converts a trained ball network to ONNX, and that to INT8."""

from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

import onnx

from sideline.core.boxes import Array
from sideline.perceive.moments import CHANNELS
from sideline.training.ball.network import BallNetwork
from sideline.training.onnx import quantised, write_onnx


def to_onnx(network: BallNetwork, path: Path) -> None:
    """Write `network` for inputs of any size that is a multiple of 32."""
    deployed = deepcopy(network)
    deployed.add_module("patches", network.patches.folded())
    write_onnx(deployed, path, (CHANNELS, 192, 256), any_size=True, metadata={})


def to_int8(source: Path, path: Path, stacks: Iterable[Array]) -> None:
    onnx.save(quantised(source, stacks), path)
