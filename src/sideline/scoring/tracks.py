"""Tracking on a set in MOTChallenge's format: a gt.txt for each sequence, beside its video or frames."""

import configparser
import io
from pathlib import Path

import numpy as np

from sideline.core.boxes import Array
from sideline.core.errors import SidelineError
from sideline.pipeline.analyze import Progress, analyze
from sideline.present.exports.mot import write_mot
from sideline.scoring.mot_metrics import tracking_figures
from sideline.scoring.text import read_lines

VIDEO_SUFFIXES = {".mp4", ".mov", ".mkv", ".webm", ".avi"}


def read_mot(text: str, name: str | Path) -> Array:
    """(N, 6) of frame, id, left, top, width and height."""
    rows: list[list[float]] = []
    for number, line, _, row in read_lines(text, name, 6):
        if not rows and np.isfinite(row).sum() < 3:  # a title or a header
            continue
        if len(row) < 6 or not np.isfinite(row).all() or row[0] < 1 or row[0] % 1:
            raise SidelineError(
                f"{name}, line {number}: expected frame (from 1), id, left, top, width, height, not {line!r}"
            )
        rows.append(row)
    return np.array(rows).reshape(-1, 6)


def _footage(sequence: Path) -> tuple[Path, float | None]:
    """A sequence's video, or its img1 folder and the rate that seqinfo.ini gives."""
    videos = [path for path in sorted(sequence.iterdir()) if path.suffix.lower() in VIDEO_SUFFIXES]
    if len(videos) == 1:
        return videos[0], None
    if videos or not (sequence / "img1").is_dir():
        raise SidelineError(f"{sequence} must hold one video or an img1 folder of frames")
    info = configparser.ConfigParser()
    try:
        info.read(sequence / "seqinfo.ini", encoding="utf-8-sig")
        return sequence / "img1", info.getfloat("Sequence", "frameRate", fallback=None)
    except (configparser.Error, ValueError) as error:
        raise SidelineError(f"{sequence / 'seqinfo.ini'} cannot be read: {error}") from error


def score_tracks(folder: Path, save: Path | None, model: str | None, progress: Progress) -> dict[str, float | None]:
    pairs = []
    for file in sorted(folder.resolve().rglob("gt.txt")):
        sequence = file.parent.parent if file.parent.name == "gt" else file.parent
        truth = read_mot(file.read_text(encoding="utf-8-sig", errors="replace"), file)
        if not len(truth):
            raise SidelineError(f"{file} holds no boxes")
        path, fps = _footage(sequence)
        written = io.BytesIO()
        write_mot(analyze(path, only="players", detector=model, fps=fps, progress=progress).tracks, written)
        if save:
            save.mkdir(parents=True, exist_ok=True)
            (save / f"{sequence.name}.txt").write_bytes(written.getvalue())
        pairs.append((truth, read_mot(written.getvalue().decode(), sequence)))
    if not pairs:
        raise SidelineError(f"{folder} holds no gt.txt")
    return dict(tracking_figures(pairs))
