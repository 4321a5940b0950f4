"""Options that several commands share."""

from typing import Annotated

import typer

DetectorOption = Annotated[
    str | None,
    typer.Option(help="Another detector: an Ultralytics ONNX file, or a Transformers checkpoint's hub name or folder."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what is already at the output.")]
