"""`sideline export`."""

from pathlib import Path
from typing import Annotated

import typer

import sideline
from sideline.cli.options import Overwrite


def export(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="A folder for csv, a file for the others.")],
    format: Annotated[str, typer.Option(help="csv, mot or tracknet.")] = "csv",
    overwrite: Overwrite = False,
) -> None:
    """Write a run in another program's format."""
    for path in sideline.export(run, format, output, overwrite=overwrite):
        typer.echo(typer.format_filename(path))
