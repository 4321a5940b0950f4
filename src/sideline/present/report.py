"""The report: one HTML file that draws the tracks and the ball over the original video."""

import base64
import gzip
import os
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import numpy as np

from sideline.core.boxes import Array
from sideline.media.images import GUESSED_FPS
from sideline.store.folder import PREVIEW, REPORT
from sideline.store.run import Run
from sideline.store.tables import BOX

PAGE = Path(__file__).with_name("page")
NO_BALL = 255
BOX_STEPS = 16_383  # a box is stored in this many steps of the frame's size


def _pack(values: Array, kind: str) -> str:
    return base64.b64encode(gzip.compress(values.astype(kind).tobytes(), 1, mtime=0)).decode()


def _video_links(source: Path, folder: Path) -> list[str]:
    """The relative link, which survives moving both, then the absolute one, which survives moving the run."""
    links = [source.as_uri()]
    with suppress(ValueError):  # on another Windows drive
        links.insert(0, "./" + quote(os.fsencode(Path(os.path.relpath(source, folder.resolve())).as_posix())))
    return links


def write_report(run: Run, staging: Path, *, preview: bool) -> None:
    """Write the page into `staging`, with links that work from the run's own folder."""
    import jinja2

    info, frames, tracks = run.info, run.frames, run.tracks
    timed = not frames["time_s"].has_nulls()
    numbers = frames["frame"].to_numpy()
    times = frames["time_s"].to_numpy() if timed else numbers / GUESSED_FPS
    source, ball = Path(info.source), frames.join(run.ball, "frame", "left", maintain_order="left")
    data = {
        "width": info.width,
        "height": info.height,
        "timed": timed,
        "links": [PREVIEW] if preview else _video_links(source, run.folder or staging),
        "start": 0 if preview else info.start_s,
        "boxSteps": BOX_STEPS,
        "numbers": _pack(numbers, "<i4"),
        "times": _pack(times, "<f8"),
        "firstRows": _pack(np.append(np.searchsorted(tracks["frame"].to_numpy(), numbers), len(tracks)), "<i4"),
        "ids": _pack(tracks["track_id"].to_numpy(), "<i4"),
        "origins": _pack(tracks["origin"].to_physical().to_numpy(), "u1"),
        "boxes": _pack(np.round(tracks[BOX].to_numpy() / np.tile([info.width, info.height], 2) * BOX_STEPS), "<u2"),
        "ball": _pack(np.nan_to_num(ball["x", "y", "width", "steady_x", "steady_y"].to_numpy()), "<f4"),
        "ballOrigins": _pack(ball["origin"].to_physical().fill_null(NO_BALL).to_numpy(), "u1"),
        "shots": _pack(frames["shot"].to_numpy(), "<i4"),
        "events": run.events["frame", "kind"].rows(),
        "rallies": run.rallies["start_frame", "end_frame", "hits"].rows(),
        "distances": _pack(tracks["distance_m"].to_numpy(), "<f4") if info.depth else None,
        "parts": info.parts,
    }
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(PAGE), autoescape=True)
    page = pages.get_template("report.html").render(name=source.name, run=run, data=data)
    (staging / REPORT).write_text(page, encoding="utf-8", errors="replace")
