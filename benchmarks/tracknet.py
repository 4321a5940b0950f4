"""TrackNetV2's architecture (Sun et al., 2020) with random weights, run by speed.py as the ball's speed peer.

tracknet.py export       write tracknet.onnx into the current folder; needs the `train` extra
tracknet.py track CLIP   write the peak of each frame's heat map
"""

import sys
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from sideline.runtime.engine import Engine

WIDTH, HEIGHT, FRAMES = 512, 288, 3
MODEL = Path("tracknet.onnx")


def export():
    import torch
    from torch import nn

    from sideline.training.onnx import write_onnx

    def stage(inputs, width, depth):
        layers = [
            (nn.Conv2d(width if n else inputs, width, 3, padding=1), nn.ReLU(), nn.BatchNorm2d(width))
            for n in range(depth)
        ]
        return nn.Sequential(*(layer for three in layers for layer in three))

    class TrackNetV2(nn.Module):
        """VGG-16's first ten convolutions, then their mirror image with U-Net links."""

        def __init__(self):
            super().__init__()
            self.down = nn.ModuleList([stage(3 * FRAMES, 64, 2), stage(64, 128, 2), stage(128, 256, 3)])
            self.bottom = stage(256, 512, 3)
            self.up = nn.ModuleList([stage(768, 256, 3), stage(384, 128, 2), stage(192, 64, 2)])
            self.heat = nn.Conv2d(64, FRAMES, 1)

        def forward(self, x):
            skips = []
            for down in self.down:
                skips.append(down(x))
                x = nn.functional.max_pool2d(skips[-1], 2)
            x = self.bottom(x)
            for up in self.up:
                x = up(torch.cat([nn.functional.interpolate(x, scale_factor=2.0), skips.pop()], 1))
            return self.heat(x).sigmoid()

    write_onnx(TrackNetV2(), MODEL, (3 * FRAMES, HEIGHT, WIDTH), any_size=False, metadata={})


def track(clip):
    network = Engine(MODEL, channels=3 * FRAMES)
    with av.open(clip) as video, Path("ball.txt").open("w") as file:
        frames = (frame.to_ndarray(width=WIDTH, height=HEIGHT, format="rgb24") for frame in video.decode(video=0))
        for index, three in enumerate(iter(lambda: list(islice(frames, FRAMES)), [])):
            for heat in network(np.dstack((three * FRAMES)[:FRAMES]))[: len(three)]:
                file.write(f"{cv2.minMaxLoc(heat)[3]}\n")
            if index == 0:
                print("1 frames", file=sys.stderr, flush=True)


if __name__ == "__main__":
    {"export": export, "track": track}[sys.argv[1]](*sys.argv[2:])
