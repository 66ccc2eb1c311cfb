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

from formatlab.experiments.readers.base import Library
from formatlab.experiments.readers.installed import LIBRARIES
from formatlab.experiments.workers import WorkerFailed, Workers, core_count

J = TypeVar("J")
R = TypeVar("R")
Opener: TypeAlias = Callable[[str], Library]
"""Gives a library by its name, started once for a whole batch."""

_JOB_SECONDS = 120  # enough for the kernels' first compilation, or for Spark to start


@dataclass(frozen=True)
class Crash:
    """Stands for the result of a job that ended its process, or never ended."""


@contextmanager
def libraries(scratch: Path) -> Iterator[Opener]:
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(closing(LIBRARIES[name](scratch))))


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
) -> list[tuple[J, R | Crash]]:
    """Work through each lane in a process of its own, all at once. Jobs that the deadline cut off are left out.

    `start` is called once in each process, and gives the function that does a job.
    """

    def run(jobs: Sequence[J]) -> list[tuple[J, R | Crash]]:
        results: list[Any] = []
        while len(results) < len(jobs) and not is_past(deadline):
            with TemporaryDirectory(dir=folder, ignore_cleanup_errors=True) as scratch:
                rest, journal = jobs[len(results) :], Path(scratch, "journal")
                try:
                    workers.call(_work, start, rest, journal, deadline, timeout=_JOB_SECONDS * (len(rest) + 1))
                    results += _entries(journal)
                except WorkerFailed:
                    if not journal.exists():
                        raise
                    results += [*_entries(journal), Crash()]
        return list(zip(jobs, results, strict=False))

    with ThreadPoolExecutor(max(len(lanes), 1)) as pool:
        return [pair for pairs in pool.map(run, lanes) for pair in pairs]


def is_past(deadline: float | None) -> bool:
    return deadline is not None and time.monotonic() >= deadline


def _work(
    start: Callable[[Opener], Callable[[J], R]], jobs: Sequence[J], journal: Path, deadline: float | None
) -> None:
    with Path(os.devnull).open("w") as nowhere, libraries(journal.parent) as opener:
        do = start(opener)
        with journal.open("wb", buffering=0) as file:
            for job in jobs:
                if is_past(deadline):
                    break
                faulthandler.dump_traceback_later(_JOB_SECONDS, exit=True, file=nowhere)
                file.write(pickle.dumps(do(job)))
        faulthandler.cancel_dump_traceback_later()


def _entries(journal: Path) -> list[Any]:
    entries = []
    with journal.open("rb") as file, suppress(EOFError, pickle.UnpicklingError):
        while True:
            entries.append(pickle.load(file))
    return entries
