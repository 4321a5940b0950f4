"""Finds and follows the people in a stream of frames, running the detector only on key frames."""

from collections.abc import Iterable, Iterator

import numpy as np

from sideline.core.records import FrameResult, Origin
from sideline.media.source import Frame
from sideline.perceive.people import Detector
from sideline.pipeline.pace import Pace
from sideline.track import cuts
from sideline.track.flow import Flow
from sideline.track.refine import Refiner, Step
from sideline.track.tracker import Tracker

SEARCH_S = 1.0  # the time between thorough searches for people of other sizes
FLOW_STEP_S = 1 / 35  # flow is measured no oftener than this
STILL_FLOW_STEP_S = 1 / 13  # or than this, while the camera stands still


def track_players(
    frames: Iterable[Frame], size: tuple[int, int], detector: Detector, *, every_frame: bool = False
) -> Iterator[FrameResult]:
    """One result for each frame, in order, a few seconds of footage after the frame is read."""
    tracker, refiner = Tracker(detector.confident), Refiner(size, detector.confident)
    flow, pace = Flow(size), Pace(size)
    key_due_s = flow_due_s = search_due_s = -np.inf
    for frame, ends_shot in cuts.with_shot_ends(frames):
        step = Step(frame.index, frame.time_s)
        key = every_frame or ends_shot or frame.time_s >= key_due_s
        if key or frame.time_s >= flow_due_s:
            motion = flow(frame.grey(flow.size), tracker.boxes)
            tracker.advance(frame.time_s, motion)
            step.measured, step.camera = True, motion.camera
            flow_due_s = frame.time_s + (STILL_FLOW_STEP_S if motion.camera is None else FLOW_STEP_S)
        if key:
            thorough = frame.time_s >= search_due_s
            rgb = frame.rgb()
            pace.update(tracker.correct(detector(rgb, tracker.sought, thorough=thorough), rgb))
            if thorough:
                search_due_s = frame.time_s + SEARCH_S
            tracks = tracker.tracks()
            step.detected = tracks[tracks.origins == Origin.DETECTED]
            key_due_s = frame.time_s + pace.gap_s
        yield from refiner.add(step)
        if ends_shot:
            yield from refiner.end_shot()
            tracker.forget()
            flow, pace, key_due_s, search_due_s = Flow(size), Pace(size), -np.inf, -np.inf
