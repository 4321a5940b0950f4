"""Drawn balls and shuttlecocks, and how one looks in flight."""

import cv2
import numpy as np
from numpy.random import Generator

from sideline.core.boxes import Array

SIDE = 64  # a sprite is float32 (SIDE, SIDE, 4): RGB already multiplied by its cover, then the cover
WHITE, BLACK, OPTIC, ORANGE, LEATHER = (240, 240, 235), (30, 30, 35), (215, 235, 90), (250, 150, 50), (185, 90, 45)
YELLOW, BLUE, RED, GREEN = (245, 210, 50), (35, 65, 160), (190, 35, 40), (40, 140, 80)

_Y, _X = (np.mgrid[:SIDE, :SIDE] + 0.5) / (SIDE / 2) - 1
_NORMALS = np.dstack([_X, _Y, np.sqrt((1 - _X**2 - _Y**2).clip(min=0))])
_DISC = ((1 - np.hypot(_X, _Y)) * SIDE / 2).clip(0, 1)
_PHI = (1 + 5**0.5) / 2
_ICOSAHEDRON = np.array([np.roll([0, one, _PHI], turn) for one in (1, -1) for turn in range(3)]) / np.hypot(1, _PHI)


def _sprite(rgb: Array, cover: Array) -> Array:
    return np.dstack([rgb.clip(0, 255) * cover[..., None], cover]).astype(np.float32)


def _lit(colours: Array, rng: Generator) -> Array:
    light = np.array([rng.normal(0, 0.5), rng.normal(-0.7, 0.3), 0.7])
    shade = rng.uniform(0.15, 0.7)
    lit = 1 - shade + 1.1 * shade * (_NORMALS @ light / np.linalg.norm(light)).clip(min=0)
    return _sprite((colours + rng.normal(0, 10, 3)) * lit[..., None], _DISC)


def plain(rng: Generator) -> Array:
    """A tennis, table tennis, pickleball, cricket or squash ball."""
    colours = [WHITE, OPTIC, ORANGE, RED, BLACK, rng.uniform(0, 255, 3)]
    return _lit(np.array(colours[rng.choice(6, p=[0.36, 0.4, 0.1, 0.04, 0.04, 0.06])]), rng)


def panelled(rng: Generator) -> Array:
    """A basketball, a football, a volleyball or a handball, turned any way."""
    surface = _NORMALS @ cv2.Rodrigues(rng.normal(0, 2, 3))[0]
    x, y, z = surface.transpose(2, 0, 1)
    inks = [BLACK, BLACK, BLUE, RED, GREEN, ORANGE, rng.uniform(0, 255, 3)]
    ink, kind = np.array(inks[rng.integers(len(inks))]), rng.random()
    if kind < 0.3:
        base, ink = np.multiply(LEATHER, rng.uniform(0.6, 1.25)), np.array(BLACK)
        marked = 0.8 * (
            np.minimum.reduce([abs(x), abs(y), abs(abs(x) - 0.62 - 0.2 * z * z)]) < rng.uniform(0.015, 0.04)
        )
    elif kind < 0.55:
        base = np.array(WHITE)
        marked = abs(surface @ _ICOSAHEDRON.T).max(-1) > rng.uniform(0.93, 0.97)
    else:
        base = np.array([WHITE, WHITE, YELLOW][rng.integers(3)])
        waves = np.sin(surface @ rng.normal(0, rng.uniform(2, 5), (3, 3)) + rng.uniform(0, 6, 3)).sum(-1)
        marked = abs(waves - rng.uniform(0, 1.5)) < rng.uniform(0.1, 0.7)
    return _lit(base + marked[..., None] * (ink - base), rng)


def shuttle(rng: Generator) -> Array:
    """A shuttlecock with its cork to the right, the way sprites fly."""
    skirt = (abs(_Y) < 0.22 + 0.35 * (0.6 - _X)) & (abs(_X + 0.15) < 0.75)
    cover = np.maximum(skirt * rng.uniform(0.7, 1), np.hypot(_X - 0.65, _Y) < 0.3)
    return _sprite(np.full((SIDE, SIDE, 3), WHITE if rng.random() < 0.8 else OPTIC), cover)


def cut_out(rgb: Array) -> Array:
    """The ball that fills a photograph."""
    return _sprite(cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA), _DISC)


def scrap(rgb: Array, rng: Generator) -> Array:
    """No ball: a bent stroke like a shoe or a glove, plain or cut from a picture."""
    cover = np.zeros((SIDE, SIDE), np.uint8)
    corners = rng.normal([[14, 24], [32, 40], [50, 28]], 7).astype(np.int32)
    cv2.polylines(cover, [corners], rng.random() < 0.2, 255, int(rng.integers(7, 20)), cv2.LINE_AA)
    look = (
        cv2.resize(rgb, (SIDE, SIDE))
        if rng.random() < 0.5
        else _lit(np.array(WHITE) * rng.uniform(0.6, 1), rng)[..., :3]
    )
    return _sprite(look, cover / 255)


def glow(rng: Generator) -> Array:
    """No ball: a lamp or a reflection, which has no edge."""
    cover = np.exp(-(_X**2 + (_Y * rng.uniform(1, 2.5)) ** 2) * rng.uniform(4, 9)) * rng.uniform(0.3, 2.5)
    return _sprite(np.full((SIDE, SIDE, 3), rng.normal(250, 20, 3)), cover.clip(max=1))


def in_flight(sprite: Array, diameter: float, smear: Array, softness: float) -> Array:
    """A square patch with the sprite in its middle, `diameter` wide and smeared along the vector `smear`."""
    length, side = float(np.hypot(*smear)), max(round(diameter), 2)
    margin = int(np.ceil(length / 2 + 2 * softness + 0.25 * side))
    patch: Array = np.zeros((side + 2 * margin, side + 2 * margin, 4), np.float32)
    patch[margin:-margin, margin:-margin] = cv2.resize(sprite, (side, side), interpolation=cv2.INTER_AREA)
    patch = cv2.GaussianBlur(cv2.blur(patch, (int(length) | 1, 1)), (0, 0), softness)
    middle = (len(patch) - 1) / 2
    turn = cv2.getRotationMatrix2D((middle, middle), -np.degrees(np.arctan2(smear[1], smear[0])), 1)
    return cv2.warpAffine(patch, turn, patch.shape[:2])


def paint(picture: Array, patch: Array, centre: Array) -> float:
    """Lay a patch on an RGB or grey picture. Returns the most that a pixel changed."""
    corner = centre - len(patch) / 2
    low = np.floor(corner).astype(int).clip(min=0)
    high = np.minimum(np.ceil(corner).astype(int) + len(patch), picture.shape[1::-1])
    if (high <= low).any():
        return 0
    patch = cv2.warpAffine(patch, np.column_stack([np.eye(2), corner - low]), (high - low).tolist())
    place = picture[low[1] : high[1], low[0] : high[0]]
    if picture.ndim == 2:
        change = cv2.cvtColor(patch, cv2.COLOR_RGBA2GRAY) - place * patch[..., 3]
    else:
        change = patch[..., :3] - place * patch[..., 3:]
    place[:] = (place + change + 0.5).clip(0, 255)
    return float(abs(change).max())
