"""Keeps a long run's memory flat."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def release_free_memory() -> None:
    """glibc often cannot reuse the aligned blocks that FFmpeg frees, and keeps them until asked to give them back."""
    if _trim:
        _trim(0)
