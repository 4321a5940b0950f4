"""Runs an ONNX image network on the CPU with OpenVINO."""

from ast import literal_eval
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sideline.core.boxes import Array
from sideline.core.errors import SidelineError
from sideline.runtime.cache import cache_folder
from sideline.runtime.telemetry import silence

WEIGHTS = Path(__file__).with_name("weights")
ANY_SIZE = (-1, -1)


class Engine:
    """A network whose input is one RGB picture in 0..1, channels first. Calls take uint8 (H, W, 3).

    `size` is the input's height and width, or None if it takes any. `threads` of 0 uses every core.
    `exact` computes in 32-bit floats even where the CPU has a quicker, coarser type.
    """

    def __init__(self, path: Path, *, threads: int = 0, exact: bool = False) -> None:
        silence()
        import openvino as ov

        self._path, self._core = path, ov.Core()
        try:
            self._model = self._core.read_model(path)
        except RuntimeError as error:
            raise SidelineError(f"{path} is not an ONNX model that OpenVINO can read") from error
        shapes = [port.partial_shape for port in self._model.inputs]
        if len(shapes) != 1 or shapes[0].rank.is_dynamic or not shapes[0].compatible(ov.PartialShape([1, 3, -1, -1])):
            raise SidelineError(f"{path} must have one input, of shape (1, 3, height, width)")
        height, width = shapes[0][2], shapes[0][3]
        self.size = (height.get_length(), width.get_length()) if height.is_static and width.is_static else None

        self._config = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        # OpenVINO cannot compile some INT8 graphs with bf16 between their integer parts.
        if exact or any(node.get_type_name() == "FakeQuantize" for node in self._model.get_ops()):
            self._config["INFERENCE_PRECISION_HINT"] = "f32"
        self._requests: dict[tuple[int, int], Any] = {}

    def metadata(self, key: str, default: Any = None) -> Any:
        """One of the file's metadata properties, which hold Python literals."""
        if not self._model.has_rt_info(["framework", key]):
            return default
        text = self._model.get_rt_info(["framework", key]).astype(str)
        try:
            return literal_eval(text)
        except (SyntaxError, ValueError) as error:
            raise SidelineError(f"{self._path} has {key!r} metadata that is not a Python literal") from error

    def __call__(self, rgb: Array, *, common_size: bool = False) -> Array:
        """The network's first output, without its batch axis.

        With `common_size`, the network is compiled for this very size and kept on disk. That takes
        half a second once, and then runs up to twice as fast as a network that takes any size.
        """
        size = self.size or ((rgb.shape[0], rgb.shape[1]) if common_size else ANY_SIZE)
        try:
            if size not in self._requests:
                self._requests[size] = self._compile(size, keep=common_size)
            return self._requests[size].infer(np.ascontiguousarray(rgb)[None], share_inputs=True)[0][0]
        except RuntimeError as error:
            raise SidelineError(f"OpenVINO cannot run {self._path}: {str(error).strip().splitlines()[-1]}") from error

    def _compile(self, size: tuple[int, int], *, keep: bool) -> Any:
        import openvino as ov

        model = self._model.clone()
        model.reshape([1, 3, *size])
        steps = ov.preprocess.PrePostProcessor(model)
        steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
        steps.input().model().set_layout(ov.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(ov.Type.f32).scale(255)
        steps.output(0).tensor().set_element_type(ov.Type.f32)
        config = dict(self._config)
        if keep:
            with suppress(OSError):  # a read-only home costs only time
                (folder := cache_folder() / "compiled").mkdir(parents=True, exist_ok=True)
                config["CACHE_DIR"] = str(folder)
        return self._core.compile_model(steps.build(), "CPU", config).create_infer_request()
