"""Decodes ahead of the consumer, on another thread."""

from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def read_ahead(items: Iterable[T], depth: int) -> Generator[T, None, None]:
    """The same items, with up to `depth` of them made in advance. Errors surface in order."""
    source = iter(items)
    worker = ThreadPoolExecutor(1, "sideline-decode")
    try:
        pending = deque(worker.submit(next, source, None) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(worker.submit(next, source, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
        if isinstance(source, Generator):
            source.close()
