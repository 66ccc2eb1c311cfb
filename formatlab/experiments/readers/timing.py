"""How fast the readers that the user asked for read, group and count words, and whether their answers are right."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.experiments.readers.base import Ask, Columns, Library
from formatlab.experiments.readers.batches import Crash, Opener, is_past, run_lanes
from formatlab.experiments.readers.excerpt import leading
from formatlab.experiments.readers.installed import LIBRARIES
from formatlab.experiments.readers.pyarrow import PyArrow
from formatlab.experiments.readers.stored import stored_names, write_like
from formatlab.experiments.readers.values import is_null, values
from formatlab.experiments.results import Cell, ReaderCheck
from formatlab.experiments.workers import Workers
from formatlab.schema import arrays
from formatlab.schema.types import kind, unwrapped

_ROUNDS = 3
_VALUES, _VALUES_IN_A_HURRY = 2_000_000, 200_000
_Key = tuple[int, str]
"""A cell's number and a reader's name."""


class _Job(NamedTuple):
    key: _Key
    task: str
    ask: Ask
    warm_up: Ask
    """The same on a few rows."""


class _Timing(NamedTuple):
    seconds: float | None
    """None after an error."""
    agrees: bool
    startup_seconds: float


def time_readers(
    table: pa.Table,
    cells: Mapping[int, Cell],
    checks: Mapping[_Key, ReaderCheck],
    workers: Workers,
    folder: Path,
    deadline: float | None,
) -> tuple[dict[_Key, ReaderCheck], dict[str, float], list[str]]:
    """The `checks` that got times, the start-up times of slow starters, and what was skipped."""
    if not (keys := [key for key, check in checks.items() if check.outcome != "cannot"]):
        return {}, {}, []
    table = leading(table, _VALUES if deadline is None else _VALUES_IN_A_HURRY)
    tasks, jobs = _tasks(table), []
    for index, cell in cells.items():
        if (readers := [reader for at, reader in keys if at == index]) and not is_past(deadline):
            paths = [(str(write_like(cell, rows, folder / f"{len(rows)}-{index}")),) for rows in (table, table[:20])]
            stored = stored_names(table.schema, cell.format)
            for reader in readers:
                for task, names in tasks.items():
                    spelt = tuple(stored[name,][0] if LIBRARIES[reader].stock else name for name in names)
                    jobs.append(_Job((index, reader), task, *(Ask(cell.format, each, spelt or None) for each in paths)))
    jobs.sort(key=lambda job: list(tasks).index(job.task))  # so that every cell gets its full read first
    truths = {task: _truth(table, task, names) for task, names in tasks.items()}
    timings: dict[_Key, list[tuple[str, _Timing]]] = defaultdict(list)
    results, why_not = run_lanes(partial(_timer, truths), [jobs * _ROUNDS], workers, folder, deadline)
    for job, timing in results:
        timings[job.key].append((job.task, _Timing(None, False, 0.0) if isinstance(timing, Crash) else timing))
    timed = {key: _with_times(checks[key], runs, table.num_rows) for key, runs in timings.items()}
    startups = {key[1]: runs[0][1].startup_seconds for key, runs in timings.items() if LIBRARIES[key[1]].slow_start}
    late = len(keys) * len(tasks) - sum(len(dict(runs)) for runs in timings.values())
    skipped = [f"{late} of {len(keys) * len(tasks)} timings of the chosen readers: {why_not}"] if late else []
    return timed, startups, skipped


def _with_times(check: ReaderCheck, runs: list[tuple[str, _Timing]], rows: int) -> ReaderCheck:
    seconds: dict[str, list[float]] = {}
    for task, timing in runs:
        if timing.seconds is not None:
            seconds.setdefault(task, []).append(timing.seconds)
    return replace(check, seconds=seconds, rows=rows, answers_agree=all(timing.agrees for _, timing in runs))


def _tasks(table: pa.Table) -> dict[str, tuple[str, ...]]:
    """Each task that the table has columns for, with those columns."""
    spellings = Counter(name.casefold() for name in table.column_names)
    nameable = [name for name in table.column_names if name and spellings[name.casefold()] == 1]  # also in SQL
    columns = {name: table[name] for name in nameable if table[name].null_count < len(table)}
    texts = {name: _text(column) for name, column in columns.items() if kind(column.type) == "text"}
    integers = [name for name, column in columns.items() if is_.is_signed_integer(column.type)]
    floats = [name for name, column in columns.items() if is_.is_float64(column.type)]
    distinct = {name: len(pc.unique(texts.get(name, columns[name]))) for name in (*texts, *integers)}
    tasks: dict[str, tuple[str, ...]] = {"read": ()}
    key = min(distinct, key=lambda name: (distinct[name] == 1, name not in texts, distinct[name]), default=None)
    summable = [name for name in (*integers, *floats) if name != key and _can_be_summed(columns[name])]
    if key is not None and summable:
        tasks["group_by"] = (key, summable[0])
    if texts:
        tasks["word_count"] = (max(texts, key=lambda name: texts[name].nbytes),)
    return tasks


def _text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array(map(arrays.unwrap, column.chunks), unwrapped(column.type)).cast(pa.large_string())


def _can_be_summed(column: pa.ChunkedArray) -> bool:
    """Libraries differ by design on NaN and on overflow."""
    return bool(pc.sum(pc.abs(column.cast(pa.float64(), safe=False))).as_py() < 2.0**62)


def _truth(table: pa.Table, task: str, names: tuple[str, ...]) -> Any:
    if not names:
        return table.num_rows
    source = pa.table({name: _text(table[name]) if kind(table[name].type) == "text" else table[name] for name in names})
    library = PyArrow(Path())
    return _summary(task, library.answer(_computed(library, source, task, names)))


def _computed(library: Library, frame: Any, task: str, names: tuple[str, ...]) -> Any:
    compute: Any = {"group_by": library.group_sum, "word_count": library.word_count}.get(task)
    return compute(frame, *names) if compute else frame


def _summary(task: str, answer: Columns) -> Any:
    """The number of rows, or the total by key."""
    if task == "read":
        return len(next(iter(answer.values()), []))
    keys, totals = map(values, answer.values()) if answer else ([], [])
    pairs = zip(keys, totals, strict=True)
    by_key = {None if is_null(key) else str(key).removesuffix(".0"): float(total or 0) for key, total in pairs}
    return by_key if task == "group_by" else {word: count for word, count in by_key.items() if word}


def _agree(truth: Any, summary: Any) -> bool:
    """Floats are added in different orders."""
    if not isinstance(truth, dict):
        return bool(truth == summary)
    return truth.keys() == summary.keys() and all(math.isclose(truth[k], summary[k], abs_tol=1e-9) for k in truth)


def _timer(truths: Mapping[str, Any], opener: Opener) -> Callable[[_Job], _Timing]:
    startups: dict[str, float] = {}
    warm = set()

    def run(library: Library, task: str, ask: Ask) -> Any:
        return library.collect(_computed(library, library.scan(ask), task, ask.columns or ()))

    def timed(job: _Job) -> _Timing:
        started = time.perf_counter()
        library = opener(job.key[1])
        startup = startups.setdefault(library.name, time.perf_counter() - started)
        try:
            if (job.key, job.task) not in warm:
                warm.add((job.key, job.task))
                run(library, job.task, job.warm_up)
            started = time.perf_counter()
            collected = run(library, job.task, job.ask)
            seconds = time.perf_counter() - started
            return _Timing(seconds, _agree(truths[job.task], _summary(job.task, library.columns(collected))), startup)
        except Exception:
            return _Timing(None, False, startup)

    return timed
