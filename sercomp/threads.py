"""Map a function over many items in threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_AHEAD_PER_THREAD = 16


def in_threads(work: Callable[[Item], Outcome], items: Iterable[Item], n_threads: int) -> Iterator[Outcome]:
    """Yield ``work(item)`` in order. Only a few outcomes wait for the reader, so memory does not grow."""
    pool = ThreadPoolExecutor(n_threads)
    waiting: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > _AHEAD_PER_THREAD * n_threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
