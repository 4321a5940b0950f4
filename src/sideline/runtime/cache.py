"""Where converted and compiled networks are kept."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SIDELINE_CACHE") or user_cache_path("sideline", appauthor=False))


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """A draft that becomes `path` if the block succeeds, so that no process reads half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)
