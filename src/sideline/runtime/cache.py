"""Where converted and compiled networks are kept."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("SIDELINE_CACHE") or user_cache_path("sideline", appauthor=False))
