"""Tone mapping of PQ and HLG pictures to the ordinary video that the networks know."""

from functools import cache

import cv2
import numpy as np

from sideline.core.boxes import Array

PQ, HLG = 16, 18  # transfer characteristics in ITU-T H.273
BT2020 = 9  # colour primaries in the same
REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
KNEE = 0.7  # light above this share of reference white is compressed

_BT2020_TO_BT709 = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def _curve(transfer: int) -> Array:
    """Code values to display light by ITU-R BT.2100, rolled off and given a 2.4 gamma."""
    signal = np.linspace(0, 1, 256)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10_000 * ((root - 0.8359375).clip(min=0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = 1000 * scene**1.2
    light = nits / REFERENCE_WHITE_NITS
    over = (light - KNEE).clip(min=0) / (1 - KNEE)
    light = np.minimum(light, KNEE) + (1 - KNEE) * over / (1 + over)
    return np.round(255 * light ** (1 / 2.4)).astype(np.uint8)


def to_sdr(rgb: Array, transfer: int, primaries: int) -> Array:
    """Tone-map uint8 RGB, and narrow its gamut. The gamut step skips linearising, which is close enough."""
    if transfer in (PQ, HLG):
        rgb = cv2.LUT(rgb, _curve(transfer))
    return cv2.transform(rgb, _BT2020_TO_BT709) if primaries == BT2020 else rgb
