"""Many small jobs in a few worker processes, so that a library that aborts or hangs loses only the job at hand."""

import faulthandler
import os
import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias, TypeVar

from formatlab.errors import UsageError
from formatlab.experiments.privacy import without_values
from formatlab.experiments.readers.base import Library
from formatlab.experiments.readers.installed import LIBRARIES
from formatlab.experiments.workers import WorkerFailed, Workers, WorkerTimedOut, core_count

J = TypeVar("J")
R = TypeVar("R")
Opener: TypeAlias = Callable[[str], Library]
"""Gives a library by its name, started once for a whole batch."""

_JOB_SECONDS = 120  # enough for the kernels' first compilation, or for Spark to start
_GRACE_SECONDS = 2  # for the job that is under way at the deadline


@dataclass(frozen=True)
class Crash:
    """Stands for the result of a job that ended its process, or never ended."""


@dataclass(frozen=True)
class _Failure:
    cause: str


@contextmanager
def libraries(scratch: Path) -> Iterator[Opener]:
    @cache
    def started(name: str) -> Library | Exception:
        try:
            return stack.enter_context(closing(LIBRARIES[name](scratch)))
        except Exception as error:
            return error

    def opener(name: str) -> Library:
        if isinstance(library := started(name), Exception):
            cause = str(library).strip().partition("\n")[0]
            raise UsageError(f"{name} could not start ({cause}); check that it works on its own")
        return library

    with ExitStack() as stack:
        yield opener


def in_lanes(jobs: Sequence[J]) -> list[list[J]]:
    """A lane for each core, by the jobs' `reader`: each library is then started and warmed only once."""
    count = min(core_count(), len(LIBRARIES))
    lanes: dict[int, list[J]] = {}
    for job in jobs:
        library = LIBRARIES[job.reader]  # type: ignore[attr-defined]
        lanes.setdefault(count if library.slow_start else list(LIBRARIES).index(library.name) % count, []).append(job)
    return list(lanes.values())


def run_lanes(
    start: Callable[[Opener], Callable[[J], R]],
    lanes: Sequence[Sequence[J]],
    workers: Workers,
    folder: Path,
    deadline: float | None,
) -> tuple[list[tuple[J, R | Crash]], str]:
    """Work through each lane in a process of its own, all at once: the jobs that were done, and why any were not.

    `start` is called once in each process, and gives the function that does a job. A job that raises is not done:
    what a reader raises is a result, so anything else is a fault of the experiment and must not pass for one.
    """

    def run(jobs: Sequence[J]) -> list[tuple[J, Any]]:
        results: list[Any] = []
        while len(results) < len(jobs) and not is_past(deadline):
            results += _batch(start, jobs[len(results) :], workers, folder, deadline)
        return list(zip(jobs, results, strict=False))

    pool = ThreadPoolExecutor(max(len(lanes), 1))
    try:
        pairs = [pair for pairs in pool.map(run, lanes) for pair in pairs]
    finally:
        pool.shutdown(wait=False)  # after Ctrl-C, closing the workers ends the threads
    causes = [result.cause for _, result in pairs if isinstance(result, _Failure)]
    if len(pairs) < sum(map(len, lanes)) or not causes:
        causes.append("the time ran out")
    return [pair for pair in pairs if not isinstance(pair[1], _Failure)], "; ".join(dict.fromkeys(causes))


def is_past(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() >= deadline


def _batch(start: Any, jobs: Sequence[Any], workers: Workers, folder: Path, deadline: float | None) -> list[Any]:
    """The results of the jobs that one process got through."""
    timeout = None if deadline is None else deadline - time.monotonic() + _GRACE_SECONDS
    with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
        journal = Path(scratch, "journal")
        try:
            workers.call(_work, start, jobs, journal, deadline, timeout=timeout)
        except WorkerTimedOut:
            return _entries(journal) if journal.exists() else []
        except WorkerFailed as error:
            return [*_entries(journal), Crash()] if journal.exists() else [_Failure(error.cause)] * len(jobs)
        return _entries(journal)


def _work(start: Any, jobs: Sequence[Any], journal: Path, deadline: float | None) -> None:
    with Path(os.devnull).open("w") as nowhere, libraries(journal.parent) as opener:
        do = start(opener)
        with journal.open("wb", buffering=0) as file:
            for job in jobs:
                if is_past(deadline):
                    break
                faulthandler.dump_traceback_later(_JOB_SECONDS, exit=True, file=nowhere)
                try:
                    result = do(job)
                except Exception as error:
                    result = _Failure(without_values(error))
                file.write(pickle.dumps(result))


def _entries(journal: Path) -> list[Any]:
    entries = []
    with journal.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            entries.append(pickle.load(file))
    return entries
