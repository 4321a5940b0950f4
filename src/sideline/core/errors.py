"""Errors that the user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager


class SidelineError(Exception):
    """Bad input or a missing prerequisite. The message is one line that names the cause."""


@contextmanager
def needs_training_extra(job: str) -> Iterator[None]:
    """Turn a missing training dependency inside the block into advice on what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SidelineError(
            f'{job} needs {error.name}, from the training extra: run pip install ".[train]" in Sideline\'s folder'
        ) from error
