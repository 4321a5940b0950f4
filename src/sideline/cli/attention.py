"""`sideline attention`."""

from pathlib import Path
from typing import Annotated

import typer

import sideline
from sideline.cli.options import Footage, Overwrite
from sideline.core.errors import SidelineError


def attention(
    video: Footage,
    output: Annotated[Path, typer.Option("--output", "-o", help="A PNG or JPEG file.")],
    frame: Annotated[int, typer.Option(min=0, help="The frame to show, from 0.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Draw where the networks look in one frame."""
    import cv2

    if output.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise SidelineError(f"{output} must end in .png or .jpg")
    if output.exists() and video.exists() and output.samefile(video):
        raise SidelineError(f"{output} is the footage itself: choose another path")
    if output.exists() and not overwrite:
        raise SidelineError(f"{output} already exists: choose another path, or replace it with --overwrite")
    picture = sideline.attention(video, frame)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(cv2.imencode(output.suffix, picture[..., ::-1])[1].tobytes())
    typer.echo(typer.format_filename(output))
