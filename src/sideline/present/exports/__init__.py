"""Writes a run in other programs' formats."""

from pathlib import Path

from sideline.core.errors import SidelineError
from sideline.present.exports.csv import csv_files
from sideline.present.exports.mot import mot_files
from sideline.present.exports.tracknet import tracknet_files
from sideline.store.folder import FILES, open_run
from sideline.store.run import Run

FORMATS = {"csv": csv_files, "mot": mot_files, "tracknet": tracknet_files}


def export(run: Run | str | Path, format: str, output: str | Path, *, overwrite: bool = False) -> list[Path]:
    """Write `run`, or the run in that folder, to `output`. Returns the files written."""
    if format.lower() not in FORMATS:
        raise SidelineError(f"there is no export format {format!r}: choose from {', '.join(FORMATS)}")
    run = run if isinstance(run, Run) else open_run(run)
    files = FORMATS[format.lower()](run, Path(output))
    own = {Path(run.info.source), *((run.folder / name).resolve() for name in FILES if run.folder)}
    for path in files:
        if path.resolve() in own:
            raise SidelineError(f"{path} is the run's own file or footage: choose another path")
        if path.exists() and path.stat().st_size and not overwrite:
            raise SidelineError(f"{path} already exists: choose another path, or replace it with --overwrite")
    for path, write in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            write(file)
    return list(files)
