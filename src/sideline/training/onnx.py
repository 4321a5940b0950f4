"""Writes a torch detector as ONNX."""

import warnings
from pathlib import Path

import onnx
import torch
from torch import nn


def write_onnx(
    model: nn.Module, path: Path, size: tuple[int, int], *, any_size: bool, metadata: dict[str, object]
) -> None:
    """Trace `model` at `size` (height, width). Metadata values are stored as Python literals."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            model.eval(),
            (torch.rand(1, 3, *size),),
            path,
            dynamo=False,
            opset_version=17,
            input_names=["images"],
            output_names=["output0"],
            dynamic_axes={"images": {2: "height", 3: "width"}, "output0": {2: "boxes"}} if any_size else None,
        )
    graph = onnx.load(path)
    onnx.helper.set_model_props(graph, {key: repr(value) for key, value in metadata.items()})
    onnx.save(graph, path)
