"""Draws where the networks look."""

import cv2
import numpy as np

from sideline.core.boxes import Array
from sideline.core.pixels import resize, scaled

PANEL_PX = 960
TITLE_PX = 28


def _panel(rgb: Array, heat: Array, title: str) -> Array:
    """`heat` runs from 0 to 1 and covers the picture."""
    heat = cv2.resize(heat.astype(np.float32), rgb.shape[1::-1])
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    mixed = cv2.addWeighted(
        cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB), 0.4, colours, 0.7, 0
    )
    panel = cv2.copyMakeBorder(mixed, TITLE_PX, 0, 0, 0, cv2.BORDER_CONSTANT)
    cv2.putText(panel, title, (8, TITLE_PX - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA)
    return panel


def draw_attention(rgb: Array, texture: Array, ball_logits: Array) -> Array:
    """Four RGB panels: the frame, the people detector's sparse attention and its top tenth, and the ball's map."""
    scale = PANEL_PX / max(rgb.shape)
    rgb = resize(rgb, *scaled(rgb.shape[1::-1], scale))
    ranks = texture.argsort(None).argsort().reshape(texture.shape) / texture.size
    panels = [
        _panel(rgb, ranks**3, "People: sparse attention"),
        _panel(rgb, ranks >= 0.9, "People: its strongest tenth"),
        _panel(rgb, np.interp(ball_logits, (-9, 3), (0, 1)), "Ball: the network's score"),
    ]
    frame = cv2.copyMakeBorder(rgb, TITLE_PX, 0, 0, 0, cv2.BORDER_CONSTANT)
    return np.vstack([np.hstack([frame, panels[0]]), np.hstack(panels[1:])])
