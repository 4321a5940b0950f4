"""The main job: footage in, a run out."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import cv2

from sideline.core.errors import SidelineError
from sideline.core.records import FrameResult
from sideline.media.ahead import read_ahead
from sideline.media.footage import open_footage
from sideline.media.source import Frame, Source
from sideline.perceive.people import Detector
from sideline.pipeline.players import track_players
from sideline.present.preview import Preview
from sideline.present.report import write_report
from sideline.store.folder import PREVIEW, staged_run, write_run
from sideline.store.run import Info, Run
from sideline.store.tables import Tables

PARTS = ("players",)
READ_AHEAD_PIXELS = 17_000_000  # eight frames of 1080p
QUICK_PIXELS = 600_000  # frames up to this size take next to no time to decode

DetectorChoice = str | Path | Detector | None
Progress = Callable[[int, int | None], None]


def _check_parts(only: str | Iterable[str] | None) -> None:
    asked = PARTS if only is None else only.split(",") if isinstance(only, str) else list(only)
    unknown = [part for part in asked if part.strip().lower() not in PARTS]
    if unknown or not asked:
        raise SidelineError(
            f"cannot analyze {', '.join(map(repr, unknown)) or 'nothing'}: choose from {', '.join(PARTS)}"
        )


def _load(detector: DetectorChoice, source: Source, *, every_frame: bool) -> Detector:
    if isinstance(detector, Detector):
        return detector
    # The shipped network on key frames is about half of the work, and decoding needs the other cores.
    shares_cores = detector is None and not every_frame and source.size[0] * source.size[1] > QUICK_PIXELS
    return Detector(detector, threads=max((os.cpu_count() or 2) // 2, 1) if shares_cores else 0)


def _results(
    source: Source, detector: Detector, every_frame: bool, on_frame: Callable[[Frame], None]
) -> Generator[FrameResult, None, None]:
    def watched(frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            yield frame
            on_frame(frame)

    depth = min(max(READ_AHEAD_PIXELS // (source.size[0] * source.size[1]), 2), 16)
    with closing(read_ahead(source, depth)) as frames:
        for result in track_players(watched(frames), source.size, detector, every_frame=every_frame):
            yield result if source.timed else replace(result, time_s=None)


def stream(
    path: str | Path, *, detector: DetectorChoice = None, fps: float | None = None, every_frame: bool = False
) -> Generator[FrameResult, None, None]:
    """The people in each frame of `path`, in order and in flat memory. The boxes are those `analyze` gives."""
    source = open_footage(path, fps)
    return _results(source, _load(detector, source, every_frame=every_frame), every_frame, lambda frame: None)


def analyze(
    path: str | Path,
    output: str | Path | None = None,
    *,
    only: str | Iterable[str] | None = None,
    detector: DetectorChoice = None,
    fps: float | None = None,
    every_frame: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Run:
    """Find and track the people in a video, an image or a folder of frames.

    With `output`, the run and its report are written to that folder. `progress` is called after
    each frame with the frames done and the frames expected.
    """
    _check_parts(only)
    source = open_footage(path, fps)
    with ExitStack() as stack:
        # OpenCV's workers gain nothing on pictures this small, and spin on cores that decoding needs.
        stack.callback(cv2.setNumThreads, cv2.getNumThreads())
        cv2.setNumThreads(1)
        folder = None if output is None else Path(output)
        staging = None if folder is None else stack.enter_context(staged_run(folder, source.path, overwrite=overwrite))
        chosen = _load(detector, source, every_frame=every_frame)
        preview = None
        if staging and not source.plays_in_browser:
            preview = stack.enter_context(Preview(staging / PREVIEW, source.size))

        def on_frame(frame: Frame) -> None:
            if preview:
                preview.add(frame)
            if progress and frame.index:  # the tracker reads one frame ahead
                progress(frame.index, source.expected_frames)

        tables = Tables()
        for result in stack.enter_context(closing(_results(source, chosen, every_frame, on_frame))):
            tables.add(result)
        run = Run(*tables.finish(), _describe(source, chosen, every_frame), folder)
        if progress:
            progress(len(run.frames), len(run.frames))
        if staging and folder:
            if source.damage and not preview:  # a browser stops at the first damage
                preview = stack.enter_context(Preview(staging / PREVIEW, source.size))
                for frame in source:
                    preview.add(frame)
            if preview:
                preview.close()
            write_run(run, staging)
            write_report(run, staging, preview=preview is not None)
    return run


def _describe(source: Source, detector: Detector, every_frame: bool) -> Info:
    return Info(
        source=str(source.path.resolve()),
        width=source.size[0],
        height=source.size[1],
        start_s=source.start_s,
        detector=detector.name,
        every_frame=every_frame,
        lost_frames=source.damage.lost_frames,
        lost_s=source.damage.lost_s,
        patched_frames=source.damage.patched_frames,
    )
