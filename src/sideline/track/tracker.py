"""The online tracker: ByteTrack's two-stage association with YOLC's flow prior and motion gate."""

import cv2
import numpy as np

from sideline.core import boxes as geometry
from sideline.core.boxes import Array
from sideline.core.errors import SidelineError
from sideline.core.pixels import resize
from sideline.core.records import Detections, Origin, Tracks
from sideline.track.association import best_pairs, likeness, strength, within_reach
from sideline.track.colours import BANDS, colour_likeness, colours
from sideline.track.flow import Flow, Motion

WEAK = 0.2  # the strength from which a detection can continue a track
SETTLED = 0.52  # and from which a track's carried box is expected to be right
SLACK = 0.3  # boxes are grown by this share of their size before they are compared
LEAST_AFFINITY, LEAST_WEAK_AFFINITY = 0.08, 0.2
LOST_AFFINITY = 0.9  # so that a track in view wins a tie
MEAN_S = 0.3  # the memory of a track's mean velocity, speed and colours
COAST_S = 0.6  # a lost track slows to a stop in about this time
RECENT_S = 0.7  # how long a lost track is looked for, and a weak detection can bring it back
MEMORY_S = 2.5  # how long a lost track can be found again
GATE_SPEEDS = 3.0  # the paper's kappa
GATE_SIZES = 0.75  # the gate's floor, without which a standing player could never start to move
FLOW_SIZES_S = 6.0  # flow this far from a track's own velocity, in box sizes a second, is not believed

_STATE = np.dtype(
    [
        ("id", np.int32),
        ("box", np.float64, 4),
        ("anchor", np.float64, 2),  # the centre when last detected, moved with the camera since
        ("velocity", np.float64, 2),  # pixels a second, less the camera's
        ("speed", np.float64),  # recent mean
        ("seen_s", np.float64),
        ("hits", np.int32),
        ("misses", np.int32),
        ("score", np.float64),
        ("colours", np.float64, (BANDS, 3)),
    ],
    align=True,
)


class Tracker:
    """Gives detections identities that last. A track starts from a detection scoring `confident` or more."""

    def __init__(self, confident: float = 0.4) -> None:
        self.confident = confident
        self._state = np.empty(0, _STATE)
        self._next_id = 1
        self._time_s: float | None = None
        self._flow: Flow | None = None

    def update(self, detections: Detections | None, time_s: float, image: Array | None = None) -> Tracks:
        """The people at `time_s`. With None for `detections`, their boxes are carried from earlier frames.

        `image`, the RGB frame, adds the flow prior, cancels the camera's motion, and tells people apart by colour.
        """
        motion = None
        if image is not None:
            self._flow = self._flow or Flow((image.shape[1], image.shape[0]))
            motion = self._flow(cv2.cvtColor(resize(image, *self._flow.size), cv2.COLOR_RGB2GRAY), self.boxes)
        self.advance(time_s, motion)
        if detections is not None:
            self.correct(detections, image)
        tracks = self.tracks()
        return tracks[tracks.origins != Origin.FILLED]

    @property
    def boxes(self) -> Array:
        """Where the tracks in view are: the boxes whose motion `advance` takes."""
        return self._state["box"][self._state["misses"] == 0]

    @property
    def sought(self) -> Array:
        """Where a detector should look closely: the tracks in view, then those lost a moment ago."""
        state = self._state
        lately = (state["misses"] > 0) & (state["seen_s"] > (self._time_s or 0) - RECENT_S)
        return np.vstack([self.boxes, state["box"][lately]])

    def tracks(self) -> Tracks:
        """Every track remembered. A lost one is marked as filled."""
        state = self._state
        detected = state["seen_s"] == self._time_s
        origins = np.where(detected, Origin.DETECTED, np.where(state["misses"], Origin.FILLED, Origin.CARRIED))
        return Tracks(state["box"].copy(), np.where(detected, state["score"], np.nan), state["id"].copy(), origins)

    def forget(self) -> None:
        """End every track, as at a cut. Their ids are not used again."""
        self._state = self._state[:0]

    def advance(self, time_s: float, motion: Motion | None = None) -> None:
        """Move every track to `time_s`: by flow where that is reliable, otherwise at its own velocity."""
        if self._time_s is not None and not time_s > self._time_s:
            raise SidelineError(f"time must increase, but {time_s} s follows {self._time_s} s")
        step_s, self._time_s = time_s - (time_s if self._time_s is None else self._time_s), time_s
        state = self._state
        if not len(state):
            return
        before, size = geometry.centres(state["box"]), geometry.sizes(state["box"])
        centre = before
        if motion is not None and motion.camera is not None:
            turn, slide = motion.camera[:, :2].T, motion.camera[:, 2]
            centre, size = before @ turn + slide, size * np.hypot(*turn[0])
            state["anchor"] = state["anchor"] @ turn + slide
        state["velocity"][state["misses"] > 0] *= np.exp(-step_s / COAST_S)
        move = state["velocity"] * step_s
        if motion is not None:
            in_view = np.flatnonzero(state["misses"] == 0)
            flowed = motion.shifts - (centre - before)[in_view]
            believed = np.hypot(*(flowed - move[in_view]).T) < FLOW_SIZES_S * size[in_view].max(1) * step_s
            move[in_view[believed]] = flowed[believed]
        state["box"] = geometry.from_centres(centre + move, size)

    def correct(self, detections: Detections, image: Array | None = None) -> Array:
        """Match this frame's detections to the tracks, and start tracks from the confident ones left over.

        Returns how well each settled track was carried: its IoU with its detection, or 0 if it has none.
        """
        boxes, scores = np.asarray(detections.boxes, float).reshape(-1, 4), np.asarray(detections.scores)
        usable = (geometry.sizes(boxes).min(1) > 0) & np.isfinite(boxes).all(1)
        usable &= strength(scores, self.confident) >= WEAK
        boxes, scores = boxes[usable], scores[usable]
        looks = np.full((len(boxes), BANDS, 3), np.nan) if image is None else colours(image, boxes)
        state = (
            self._state[self._time_s - self._state["seen_s"] <= MEMORY_S]
            if self._state["misses"].any()
            else self._state
        )
        unseen_s = self._time_s - state["seen_s"]
        size = geometry.sizes(state["box"])

        reach = GATE_SPEEDS * state["speed"] * unseen_s + GATE_SIZES * size.max(1) * (1 + unseen_s)
        affinity = likeness(state["box"], boxes, SLACK) * within_reach(state["box"], boxes, reach)
        affinity *= colour_likeness(state["colours"], looks)
        affinity *= np.where(state["misses"], LOST_AFFINITY, 1)[:, None]
        strong = scores >= self.confident
        rows, columns = best_pairs(affinity * strong, LEAST_AFFINITY)
        affinity[rows] = 0
        more = best_pairs(affinity * ~strong * (unseen_s < RECENT_S)[:, None], LEAST_WEAK_AFFINITY)
        rows, columns = np.concatenate([rows, more[0]]), np.concatenate([columns, more[1]])

        settled = (state["misses"] == 0) & (state["hits"] > 1) & (strength(state["score"], self.confident) >= SETTLED)
        overlap = np.zeros(len(state))
        overlap[rows] = geometry.iou(state["box"][rows], boxes[columns]).diagonal()
        state["misses"] += 1
        state[rows] = self._observe(state[rows], boxes[columns], scores[columns], looks[columns])
        state = state[(state["misses"] == 0) | (state["hits"] > 1)]
        strong[columns] = False
        if strong.any():
            state = np.concatenate([state, self._start(boxes[strong], scores[strong], looks[strong])])
        self._state = state
        return overlap[settled]

    def _observe(self, state: Array, boxes: Array, scores: Array, looks: Array) -> Array:
        unseen_s = (self._time_s - state["seen_s"]).clip(min=1e-6)
        centre = geometry.centres(boxes)
        velocity = (centre - state["anchor"]) / unseen_s[:, None]
        learned = np.maximum(unseen_s / (unseen_s + MEAN_S), 1 / state["hits"])  # a young track has no mean to keep
        state["velocity"] += (velocity - state["velocity"]) * learned[:, None]
        state["speed"] += (np.hypot(*velocity.T) - state["speed"]) * learned
        blend = state["colours"] + (looks - state["colours"]) * learned.clip(max=0.5)[:, None, None]
        state["colours"] = np.where(np.isnan(blend), looks, blend)
        state["box"], state["anchor"], state["score"] = boxes, centre, scores
        state["seen_s"], state["misses"] = self._time_s, 0
        state["hits"] += 1
        return state

    def _start(self, boxes: Array, scores: Array, looks: Array) -> Array:
        state = np.zeros(len(boxes), _STATE)
        state["id"] = self._next_id + np.arange(len(boxes))
        state["box"], state["anchor"], state["score"] = boxes, geometry.centres(boxes), scores
        state["seen_s"], state["hits"], state["colours"] = self._time_s, 1, looks
        self._next_id += len(boxes)
        return state
