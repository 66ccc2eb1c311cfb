"""Who can read each cell's file: every library opens a small one, and its answer is compared with what was written."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pyarrow as pa

from formatlab.errors import UsageError
from formatlab.experiments.readers.base import Ask, Library
from formatlab.experiments.readers.batches import Crash, Opener, in_lanes, is_past, libraries, run_lanes
from formatlab.experiments.readers.excerpt import excerpt
from formatlab.experiments.readers.installed import chosen_libraries, describe, usual_libraries
from formatlab.experiments.readers.judging import Written, attempt
from formatlab.experiments.readers.stored import write_like
from formatlab.experiments.readers.timing import time_readers
from formatlab.experiments.results import Cell, ReaderCheck, StockReader
from formatlab.experiments.workers import Workers
from formatlab.formats import FORMATS
from formatlab.io.recognise import by_name

_VALUES = 5_000


class _Job(NamedTuple):
    reader: str
    cell: int
    ask: Ask


def check_readers(
    table: pa.Table,
    cells: Sequence[Cell],
    workers: Workers,
    folder: Path,
    deadline: float | None,
    asked_readers: Iterable[str] = (),
) -> tuple[list[Cell], list[StockReader], list[str]]:
    """The cells with each library's outcome and, for the ones asked for, its times; the libraries; what was skipped."""
    asked = chosen_libraries(asked_readers)
    used = [each for each in usual_libraries(library.name for library in asked) if each.stock or each in asked]
    ok = {index: cell for index, cell in enumerate(cells) if cell.status == "ok"}
    with TemporaryDirectory(prefix="readers-", dir=folder, ignore_cleanup_errors=True) as scratch:
        checks, why_not = _check_cells(table, ok, used, workers, Path(scratch), deadline)
        timed = {key: check for key, check in checks.items() if any(key[1] == library.name for library in asked)}
        timed, startups, skipped = time_readers(table, ok, timed, workers, Path(scratch), deadline)
    checks |= timed
    if late := len(ok) * len(used) - len(checks):
        skipped.insert(0, f"{late} of {len(ok) * len(used)} checks of who can read each file: {why_not}")
    checked = [
        replace(cell, readers=[checks[index, each.name] for each in used if (index, each.name) in checks])
        for index, cell in enumerate(cells)
    ]
    return checked, [describe(each, startups.get(each.name)) for each in used], skipped


def _check_cells(
    table: pa.Table,
    cells: dict[int, Cell],
    used: list[type[Library]],
    workers: Workers,
    folder: Path,
    deadline: float | None,
) -> tuple[dict[tuple[int, str], ReaderCheck], str]:
    small = excerpt(table, _VALUES)
    checks, jobs = {}, []
    for index, cell in cells.items():
        for library in used:
            if not library.reads(cell.format):
                reason = f"it has no built-in reader for {FORMATS[cell.format].title}"
                checks[index, library.name] = ReaderCheck(reader=library.name, outcome="cannot", reason=reason)
        if (able := [library for library in used if library.reads(cell.format)]) and not is_past(deadline):
            ask = Ask(cell.format, (str(write_like(cell, small, folder / f"check-{index}")),))
            jobs += [_Job(library.name, index, ask) for library in able]
    results, why_not = run_lanes(partial(_checker, small), in_lanes(jobs), workers, folder, deadline)
    for job, check in results:
        crashed = ReaderCheck(reader=job.reader, outcome="cannot", reason="it crashed or hung")
        checks[job.cell, job.reader] = crashed if isinstance(check, Crash) else check
    return checks, why_not


def _checker(table: pa.Table, opener: Opener) -> Callable[[_Job], ReaderCheck]:
    written = cache(partial(Written, table))
    return lambda job: _check(opener(job.reader), job.ask, written(job.ask.format))


def _check(library: Library, ask: Ask, written: Written) -> ReaderCheck:
    answer = attempt(library, lambda: library.scan(ask))
    if answer.error is not None:  # its message may quote a value
        return ReaderCheck(reader=library.name, outcome="cannot", reason=f"it raised {type(answer.error).__name__}")
    fault = written.fault(answer.columns)
    return ReaderCheck(reader=library.name, outcome="wrong" if fault else "correct", reason=fault)


def readable(path: str | os.PathLike[str], expected: pa.Table, reader_names: Iterable[str]) -> bool:
    """Whether each named reader gives `expected` from the file. One that never reads this format has no say."""
    if (format_ := by_name(os.fspath(path))[0]) is None:
        raise UsageError(f"{path}: the suffix names no format")
    if not (able := [library for library in chosen_libraries(reader_names) if library.reads(format_.name)]):
        return True
    ask = Ask(format_.name, (os.fspath(path),))
    if not any(library.slow_start for library in able):
        return _all_correct(able, ask, expected)
    with Workers(formats=()) as workers:  # Spark must not meet a session of the caller's
        return workers.call(_all_correct, able, ask, expected)


def _all_correct(able: list[type[Library]], ask: Ask, expected: pa.Table) -> bool:
    written = Written(expected, ask.format)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, libraries(Path(scratch)) as opener:
        return all(_check(opener(library.name), ask, written).outcome == "correct" for library in able)
