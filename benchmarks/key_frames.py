"""Compare the default with detection on every frame, and draw a contact sheet of each clip's tracks."""

import argparse
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from speed import DATA, HERE

import sideline
from sideline.scoring.agreement import share_matched
from sideline.store.tables import BOX

TILES, TILE_PX = 4, 480


def contact_sheet(clip: Path, run: sideline.Run) -> np.ndarray:
    scale = TILE_PX / max(run.info.width, run.info.height)
    chosen = np.linspace(0, len(run.frames) - 1, TILES**2).astype(int)
    tiles = {}
    for frame in sideline.open_footage(clip):
        if frame.index in chosen:
            tile = tiles[frame.index] = cv2.resize(frame.rgb(), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for track, *box in run.tracks.filter(pl.col("frame") == frame.index).select("track_id", *BOX).rows():
                corners = (np.array(box) * scale).astype(int)
                cv2.rectangle(tile, corners[:2], corners[2:], (255, 0, 255))
                cv2.putText(tile, str(track), corners[:2], cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 0))
    return np.vstack([np.hstack([tiles[index] for index in row]) for row in chosen.reshape(TILES, TILES)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="*", type=Path, default=sorted(DATA.glob("clips/*.mp4")))
    parser.add_argument("--work", type=Path, default=HERE / "work", help="gets the contact sheets")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    detector = sideline.Detector()
    print(f"{'Clip':24}{'Key frames':>12}{'Matched':>10}")
    for clip in options.clips:
        dense, default = (
            sideline.analyze(clip, only="players", detector=detector, every_frame=every) for every in (True, False)
        )
        matched = share_matched(dense.tracks, default.tracks)
        print(f"{clip.stem:24}{default.frames['key'].mean():12.0%}{matched:10.1%}", flush=True)
        cv2.imwrite(str(options.work / f"{clip.stem}.png"), contact_sheet(clip, default)[..., ::-1])


if __name__ == "__main__":
    main()
