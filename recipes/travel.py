"""Take packed data to another machine, at about a thirtieth of its size.

python -m recipes.travel squeeze WORK BAG writes each pool as AVIF pictures; `expand BAG WORK` packs them again.
"""

import io
import shutil
import sys
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PIL import Image

from sideline.training.pool import Pool

QUALITY = 52


_open = cache(Pool)


def _encode(pool_path: Path, index: int) -> list[bytes]:
    """A picture's RGB, then any further channels one under another."""
    pixels, _ = _open(pool_path)[index]
    layers = [pixels[..., :3], *([np.vstack(pixels[..., 3:].transpose(2, 0, 1))] if pixels.shape[2] > 3 else [])]
    files = [io.BytesIO() for _ in layers]
    for layer, file, quality in zip(layers, files, (QUALITY, QUALITY + 12), strict=False):
        Image.fromarray(layer).save(file, "AVIF", quality=quality, speed=9, max_threads=1)
    return [file.getvalue() for file in files]


def _decode(files: Iterable[bytes]) -> bytes:
    rgb, *more = (Image.open(io.BytesIO(file)) for file in files)
    channels = [
        part for image in more for part in np.vsplit(np.asarray(image.convert("L")), image.height // rgb.height)
    ]
    return np.dstack([rgb.convert("RGB"), *channels]).tobytes()


def squeeze(pool_path: Path, bag: Path, workers: ProcessPoolExecutor) -> None:
    pool = Pool(pool_path)
    with ZipFile(bag.with_suffix(".zip"), "w") as archive:
        for index, files in enumerate(workers.map(partial(_encode, pool_path), range(len(pool)), chunksize=8)):
            for layer, file in enumerate(files):
                archive.writestr(f"{index}/{layer}.avif", file)


def expand(bag: Path, pool_path: Path, workers: ProcessPoolExecutor) -> None:
    pictures: dict[str, list[bytes]] = {}
    with ZipFile(bag.with_suffix(".zip")) as archive:
        for name in archive.namelist():
            pictures.setdefault(name.split("/")[0], []).append(archive.read(name))
    with pool_path.with_suffix(".rgb").open("wb") as file:
        file.writelines(workers.map(_decode, pictures.values(), chunksize=8))


def main(verb: str, source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as workers:
        for index in source.glob("*.npz"):
            if not (target / index.name).exists():
                {"squeeze": squeeze, "expand": expand}[verb](index, target / index.name, workers)
                shutil.copy(index, target)


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
