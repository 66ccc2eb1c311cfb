"""Work on all cores, in order and in bounded memory. `pyarrow.set_cpu_count` sets how many cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache, partial
from typing import Generic, TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")

_PREFIX = "formatlab-worker"


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process too, because a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix=_PREFIX)


def thread_count() -> int:
    """The threads that the caller may use. A worker gets one, so nested work cannot deadlock the pool."""
    return 1 if threading.current_thread().name.startswith(_PREFIX) else int(pa.cpu_count())


class Pipeline(Generic[R]):
    """Runs tasks on the pool and hands their results back in order, with few in flight."""

    def __init__(self) -> None:
        self._threads = thread_count()
        self._running: deque[Future[R]] = deque()

    def submit(self, task: Callable[[], R]) -> list[R]:
        """Start `task`, and return the results that are now due."""
        if self._threads == 1:
            return [task()]
        self._running.append(_pool(self._threads, os.getpid()).submit(task))
        return [self._running.popleft().result()] if len(self._running) > 2 * self._threads else []

    def drain(self) -> Iterator[R]:
        while self._running:
            yield self._running.popleft().result()

    def cancel(self) -> None:
        """Drop what has not started and wait for the rest, so that no task outlives its file."""
        wait([future for future in self._running if not future.cancel()])
        self._running.clear()


def ordered_map(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """A lazy `map` on all cores. `function` should release the GIL."""
    pipeline: Pipeline[R] = Pipeline()
    try:
        for item in items:
            yield from pipeline.submit(partial(function, item))
        yield from pipeline.drain()
    finally:
        pipeline.cancel()
