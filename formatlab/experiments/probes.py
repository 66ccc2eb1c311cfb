"""The calls that a run makes to its workers. Each returns raw figures."""

import gc
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from formatlab.experiments import meters
from formatlab.experiments.operations import (
    EVERYTHING,
    Ask,
    count_reads,
    first_difference,
    read_through,
    reading,
    size_of,
    write_file,
)
from formatlab.experiments.results import Cell
from formatlab.experiments.spool import Rows, without_views
from formatlab.io.reading import scan
from formatlab.io.recognise import open_piece
from formatlab.io.sources import Piece
from formatlab.io.splitting import splits

_FEW_ROWS = 4
_PRELOAD_BYTES = 256 << 20
_PIECES = 4


class Lap(NamedTuple):
    seconds: float
    cpu_seconds: float


class Timing(NamedTuple):
    lap: Lap
    fixed_seconds: float
    cold: bool


class Pilot(NamedTuple):
    rows: int
    size: int
    empty_size: int
    write_per_row: float
    read_per_row: float
    fixed_seconds: float
    """Of a write and a read together."""
    difference: str | None


class Written(NamedTuple):
    size: int
    peak_memory: int | None
    column_bytes: dict[str, int] | None
    lap: Lap


class Checked(NamedTuple):
    difference: str | None
    peak_memory: int | None
    pieces: int
    lap: Lap
    tile_sizes: list[list[float]]


@dataclass(frozen=True)
class Trial:
    """What a round does for one cell: write `rows` to `path`, then each read, from that file or from a longer one."""

    cell: Cell
    rows: Rows
    path: Path
    reads: list[tuple[Ask, Path]]


def _stopwatch() -> Callable[[], Lap]:
    wall, cpu = time.perf_counter(), time.process_time()
    return lambda: Lap(time.perf_counter() - wall, time.process_time() - cpu)


def clocked(work: Callable[[], object]) -> Lap:
    stop = _stopwatch()
    work()
    return stop()


def _few(rows: Rows) -> list[pa.Table]:
    return [rows.cut(0, _FEW_ROWS).load()]


def _warm_up(cell: Cell, rows: Rows, path: Path) -> Path:
    """Load the code that this cell needs, with a file of a few rows."""
    small = path.with_name(f"few-{path.name}")
    write_file(small, cell, rows.schema, _few(rows))
    read_through(small, cell, rows.schema, EVERYTHING)
    return small


def pilot(cell: Cell, rows: Rows, path: Path) -> Pilot:
    """A first, rough look, from which the budget is shared out. It takes CPU times, which other work spoils less."""
    pa.set_cpu_count(1)
    small, table = _warm_up(cell, rows, path), rows.load()
    laps = [
        clocked(work).cpu_seconds
        for file, tables in ((small, _few(rows)), (path, [table]))
        for work in (
            partial(write_file, file, cell, rows.schema, tables),
            partial(read_through, file, cell, rows.schema, EVERYTHING),
        )
    ]
    write, read = (max(whole - fixed, whole / 4) / len(rows) for fixed, whole in zip(laps[:2], laps[2:], strict=True))
    found = first_difference(rows, scan(path, **reading(cell, rows.schema)))
    return Pilot(len(rows), path.stat().st_size, small.stat().st_size, write, read, sum(laps[:2]), found)


def write_once(cell: Cell, rows: Rows, path: Path) -> Written:
    """Streamed, so the peak includes the rows that the writer holds on to."""
    size_of(cell, _few(rows)[0])
    memory, stop = meters.PeakMemory(), _stopwatch()
    size = write_file(path, cell, rows.schema, rows.tables())
    lap, peak = stop(), memory.bytes()
    if not cell.columnar:
        return Written(size, peak, None, lap)
    with open_piece(Piece(path.name, str(path)), cell.format, {}) as opened:
        return Written(size, peak, dict(opened.reader.layout().column_bytes or {}) or None, lap)


def check(cell: Cell, rows: Rows, path: Path, proxy: Cell, tiles: list[list[Rows]]) -> Checked:
    """Read the file back, cut into pieces as parallel tasks would take it, and compare every value.

    Afterwards, to spare a process, size each list of `tiles` as `proxy`.
    """
    _warm_up(cell, rows, path)
    memory, stop = meters.PeakMemory(), _stopwatch()
    pieces = splits(path, path.stat().st_size // _PIECES + 1, **reading(cell, rows.schema))
    found = first_difference(rows, (batch for piece in pieces for batch in scan(piece)))
    return Checked(found, memory.bytes(), len(pieces), stop(), [_tile_sizes(proxy, each) for each in tiles])


def _tile_sizes(cell: Cell, tiles: list[Rows]) -> list[float]:
    """Bytes a row of each tile, written as a file of its own."""
    tables = [tile.load() for tile in tiles]
    empty = size_of(cell, tables[0].slice(0, 0))
    return [max(size_of(cell, table) - empty, 1) / table.num_rows for table in tables]


def shuffling_ratio(cell: Cell, rows: Rows) -> float:
    """How many times larger these rows are in a random order."""
    table = without_views(rows.load())
    shuffled = table.take(np.random.default_rng(0).permutation(table.num_rows))
    return size_of(cell, shuffled) / size_of(cell, table)


def count(trials: list[Trial]) -> list[list[tuple[int, int]]]:
    """Apart from the timings, which a Python file object would slow."""
    return [[count_reads(path, t.cell, t.rows.schema, ask) for ask, path in t.reads] for t in trials]


def time_round(trials: list[Trial], cold: bool) -> list[list[Timing]]:
    """For each trial, its write and then its reads. Each follows the same operation on a few rows."""
    gc.disable()
    for trial in {trial.cell.format: trial for trial in trials}.values():  # a new process must first get its pages
        _time_trial(replace(trial, rows=trial.rows.cut(0, trial.rows.rows_in(1 << 18)), reads=[]), False)
        read_through(trial.path, trial.cell, trial.rows.schema, EVERYTHING)
    return [_time_trial(trial, cold) for trial in trials]


def _time_trial(trial: Trial, cold: bool) -> list[Timing]:
    cell, schema, small = trial.cell, trial.rows.schema, trial.path.with_name(f"few-{trial.path.name}")
    gc.collect(0)
    for stale in (small, trial.path):  # or cutting it short would be timed
        stale.unlink(missing_ok=True)
    few = _few(trial.rows)
    size_of(cell, few[0])  # the first use after another cell finds the processor's caches cold
    fixed = clocked(partial(write_file, small, cell, schema, few, sync=cold))
    timings = [Timing(_time_write(trial, cold), _fixed(fixed, cold), cold)]
    read_through(small, cell, schema, EVERYTHING)
    for ask, path in trial.reads:
        laps = []
        for file in (small, path):
            if cold:
                meters.evict(file)
            before = meters.storage_bytes() if cold else 0
            laps.append(clocked(partial(read_through, file, cell, schema, ask)))
        timings.append(Timing(laps[1], _fixed(laps[0], cold), cold and meters.storage_bytes() > before))
    return timings


def _fixed(lap: Lap, cold: bool) -> float:
    """Only a cold operation has reason to wait. A pause that counted as fixed would make the rows look cheap."""
    return lap.seconds if cold else min(lap)


def _time_write(trial: Trial, sync: bool) -> Lap:
    """Rows are in memory beforehand or, if they are too many, fetched off the clock."""
    fetching: list[Lap] = []

    def fetched() -> Iterator[pa.Table]:
        for index in range(len(trial.rows.slices)):
            held: list[pa.Table] = []
            part = replace(trial.rows, slices=trial.rows.slices[index : index + 1])
            fetching.append(clocked(partial(held.extend, part.tables())))
            yield from held

    fits = len(trial.rows) * trial.rows.row_bytes <= _PRELOAD_BYTES
    tables = [pa.concat_tables(trial.rows.tables())] if fits else fetched()
    whole = clocked(partial(write_file, trial.path, trial.cell, trial.rows.schema, tables, sync=sync))
    return Lap(*(total - sum(lap[index] for lap in fetching) for index, total in enumerate(whole)))
