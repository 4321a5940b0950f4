"""The parts of an analysis, and the one pass over the frames that feeds them all."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from sideline.core.errors import SidelineError
from sideline.core.records import Ball, FrameResult, Tracks
from sideline.media.source import Frame, Source
from sideline.perceive.ball import BallFinder
from sideline.perceive.moments import working_size
from sideline.perceive.people import Detector
from sideline.pipeline.ball import BallPass
from sideline.pipeline.players import PlayerPass
from sideline.store.run import PART_TABLES
from sideline.track.cuts import with_shot_ends

PARTS = tuple(PART_TABLES)
QUICK_PIXELS = 600_000  # frames up to this size take next to no time to decode
BALL_LAG = 4  # the frames by which the ball's thread may fall behind
NOBODY = Tracks(np.empty((0, 4)), np.empty(0), np.empty(0, int), np.empty(0, int))

DetectorChoice = str | Path | Detector | None
PartChoice = str | Iterable[str] | None


def choose_parts(only: PartChoice) -> list[str]:
    asked = PARTS if only is None else only.split(",") if isinstance(only, str) else list(only)
    names = [part.strip().lower() for part in asked]
    unknown = [part for part, name in zip(asked, names, strict=True) if name not in PARTS]
    if unknown or not asked:
        raise SidelineError(
            f"cannot analyze {', '.join(map(repr, unknown)) or 'nothing'}: choose from {', '.join(PARTS)}"
        )
    return [part for part in PARTS if part in names]


class Analysis:
    """The networks of `parts`, loaded for `source`. `detector` is the name of the one that finds people."""

    def __init__(self, source: Source, parts: list[str], detector: DetectorChoice, *, every_frame: bool) -> None:
        self._timed, size = source.timed, source.size
        # The shipped networks, looking only now and then, are about half of the work. Decoding needs the other cores.
        shares_cores = detector is None and not every_frame and size[0] * size[1] > QUICK_PIXELS
        threads = max((os.cpu_count() or 2) // 2, 1) if shares_cores else 0
        self._players = self._ball = self.detector = None
        if "players" in parts:
            chosen = detector if isinstance(detector, Detector) else Detector(detector, threads=threads)
            self._players, self.detector = PlayerPass(chosen, size, every_frame=every_frame), chosen.name
        if "ball" in parts:
            self._ball = BallPass(BallFinder(threads=threads), size, working_size(source), every_frame=every_frame)

    def __call__(self, frames: Iterable[Frame]) -> Iterator[FrameResult]:
        """One result for each frame, in order, a few seconds of footage after the frame is read."""
        people: deque[FrameResult] = deque()
        balls: deque[Ball | None] = deque()
        pending: deque[Future[list[Ball | None]]] = deque()
        shot = 0

        def ready(most_pending: int) -> Iterator[FrameResult]:
            while len(pending) > most_pending:
                balls.extend(pending.popleft().result())
            while people and (balls or not self._ball):
                result, ball = people.popleft(), balls.popleft() if self._ball else None
                yield replace(result, time_s=result.time_s if self._timed else None, ball=ball)

        with ThreadPoolExecutor(1, "sideline-ball") as worker:
            for frame, ends_shot in with_shot_ends(frames):
                if self._ball:
                    pending.append(worker.submit(list, self._ball.add(frame, ends_shot, idle=not self._players)))
                if self._players:
                    people += self._players.add(frame, ends_shot)
                else:
                    people.append(FrameResult(frame.index, frame.time_s, shot, False, NOBODY))
                shot += ends_shot
                yield from ready(BALL_LAG)
            yield from ready(0)
