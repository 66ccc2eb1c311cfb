"""Each cell's size for the whole input, with a margin, and the check that its values come back.

A cell writes as many rows as its share of the time allows. Those rows may compress better or worse than the rest,
so small tiles of them, and of the whole sample, are written with a quick codec, and the ratio corrects the size.
A columnar file's size also depends on its length. So its quick codec goes first, with most of the time, and guides
the slower ones.
"""

import threading
from dataclasses import replace
from itertools import accumulate
from math import hypot, sqrt
from statistics import fmean, median
from typing import NamedTuple

from formatlab.experiments import probes
from formatlab.experiments.bench import Bench, Entry
from formatlab.experiments.budget import share_out
from formatlab.experiments.results import Cell
from formatlab.experiments.sampling.sample import mean_error
from formatlab.experiments.spool import Rows
from formatlab.formats import FORMATS

PILOT_BYTES = 1 << 19
_TILE_BYTES, _SAMPLE_TILES, _PART_TILES = 1 << 18, 24, 8
_RUN_BYTES = 3 << 20
_ENOUGH_ROW_BYTES = 12 << 20
"""A row format's blocks are short, so more than this adds little, unless it makes the size exact."""
_COLUMNAR_WEIGHT, _GUIDE_WEIGHT = 6.0, 24.0
_LEAST_SHARE = 0.0015
"""Of the budget, for a cell's rows, times its weight up to 8: what it gets however busy the machine is."""
_SHORT_ROWS, _SHORT_COLUMNS = 0.07, 0.6
"""How much larger a row may be in a file as short as the pilot's, where no longer file shows it."""
_CALL_SECONDS = 0.1
"""What a cell's calls cost beside their rows."""
_LEAST_MARGIN, _UNSEEN_MARGIN, _PILOT_MARGIN = 0.015, 0.1, 0.5


class _Mean(NamedTuple):
    """Bytes a row, as tiles show them."""

    size: float
    error: float
    """The standard error, as a fraction."""


def pilot_cells(bench: Bench, entries: list[Entry]) -> None:
    """Gives every cell a speed, a first check and a rough size."""
    rows = bench.spread.spread(bench.spread.rows_in(PILOT_BYTES), 1)

    def work(entry: Entry) -> None:
        entry.pilot = found = bench.call(1, probes.pilot, entry.cell, rows, entry.path("pilot"))
        entry.compared(found.difference)
        exact = bench.sample.complete and len(rows) == bench.sample.rows
        size = found.size + max(found.size - found.empty_size, 0) * (bench.sample.rows / len(rows) - 1)
        entry.update(rows_measured=len(rows), size_bytes=round(size), size_margin=0.0 if exact else _PILOT_MARGIN)

    bench.for_each("Trying each cell", work, entries)


class Sizer:
    """Plans each cell's rows as its turn comes, from the time that is left and the pace so far."""

    def __init__(self, bench: Bench, share: float) -> None:
        self._bench = bench
        self._deadline = bench.budget.deadline(share)
        self._waiting = sorted(bench.working(), key=lambda entry: (-_weight(entry.cell), -seconds_per_row(entry)))
        self._lock = threading.Lock()
        self._running: dict[int, float] = {}
        self._planned = self._spent = 0.3
        self._overheads = [_CALL_SECONDS]
        self._sample_tiles: dict[str, _Mean] = {}
        """Of the whole input, by family."""

    def run(self) -> None:
        self._bench.for_each("Writing and checking", self._measure, list(self._waiting))

    def _source(self, entry: Entry) -> Rows:
        return self._bench.stretch if entry.cell.columnar else self._bench.spread

    def _need(self, entry: Entry) -> float:
        source = self._source(entry)
        wants_all = entry.cell.columnar or self._bench.sample.complete
        return seconds_per_row(entry) * (len(source) if wants_all else source.rows_in(_ENOUGH_ROW_BYTES))

    def _plan(self, entry: Entry) -> Rows:
        source = self._source(entry)
        if self._deadline is None:
            return source
        now, pace = self._bench.budget.clock(), self._spent / self._planned
        busy = sum(max(end - now, 0) for end in self._running.values())
        overhead = median(self._overheads)
        seconds = ((self._deadline - now) * self._bench.lanes - busy - overhead * len(self._waiting)) / pace
        weights = [_weight(each.cell) for each in self._waiting]
        shares = share_out(seconds, [self._need(each) for each in self._waiting], weights)
        index = [id(each) for each in self._waiting].index(id(entry))
        share = max(shares[index], _LEAST_SHARE * min(weights[index], 8) * (self._bench.budget.seconds or 0))
        del self._waiting[index]
        self._running[id(entry)] = now + share * pace + overhead
        rows = max(round(1.1 * share / seconds_per_row(entry)), source.rows_in(PILOT_BYTES))
        return source.spread(rows, 1 if entry.cell.columnar else int(rows * source.row_bytes / _RUN_BYTES))

    def _measure(self, entry: Entry) -> None:
        bench = self._bench
        with self._lock:
            rows = self._plan(entry)
        if not bench.budget.left():
            return
        started, expected, path = bench.budget.clock(), len(rows) * seconds_per_row(entry), entry.path("size")
        written = bench.call(expected, probes.write_once, entry.cell, rows, path)
        guide = self._guide(entry, rows)
        tiled = [(rows, [rows])] if guide else self._tiles(entry, rows)
        proxy = guide.cell if guide else proxy_of(entry.cell)
        checked = bench.call(expected, probes.check, entry.cell, rows, path, proxy, [tiles for _, tiles in tiled])
        means = [_mean_size(*each, sizes) for each, sizes in zip(tiled, checked.tile_sizes, strict=True)]
        if guide:
            size, margin = self._guided(entry, guide, rows, written.size, means[0].size)
        else:
            size, margin = self._scaled(entry, rows, written.size, means)
        entry.compared(checked.difference)
        columns = written.column_bytes and {name: n * size // written.size for name, n in written.column_bytes.items()}
        entry.update(
            rows_measured=len(rows),
            size_bytes=size,
            size_margin=margin,
            pieces_read=checked.pieces,
            column_bytes=columns,
        )
        entry.sized, entry.write_memory, entry.read_memory = rows, written.peak_memory, checked.peak_memory
        if self._deadline is None or not entry.cell.columnar:  # only reads that skip use the long file
            path.unlink()
        with self._lock:
            wall, cpu = (a + b for a, b in zip(written.lap, checked.lap, strict=True))
            self._planned, self._spent = self._planned + expected, self._spent + wall
            self._overheads.append(bench.budget.clock() - started - wall)
            self._running.pop(id(entry), None)
            bench.paces.append(wall / max(cpu, 1e-6))
        assert entry.pilot
        if len(rows) >= 4 * entry.pilot.rows:  # a better guide for the timings
            write, read = (lap.cpu_seconds / len(rows) for lap in (written.lap, checked.lap))
            entry.pilot = entry.pilot._replace(write_per_row=write, read_per_row=min(read, entry.pilot.read_per_row))

    def _guide(self, entry: Entry, rows: Rows) -> Entry | None:
        """A like cell that has been sized on a much longer file."""
        alike = (each for each in self._bench.working() if _family(each.cell) == _family(entry.cell))
        return next((each for each in alike if _is_guide(each.cell) and len(each.sized or ()) > 1.5 * len(rows)), None)

    def _guided(self, entry: Entry, guide: Entry, rows: Rows, size: int, guide_per_row: float) -> tuple[int, float]:
        """The guide's size, times what this cell takes for each of the guide's bytes on the same rows."""
        assert guide.pilot
        assert guide.cell.size_bytes
        scale = guide.cell.size_bytes / (guide.pilot.empty_size + guide_per_row * len(rows))
        correction = scale * len(rows) / self._bench.sample.rows
        errors = [_LEAST_MARGIN, guide.cell.size_margin or 0, (correction - 1) / 2]
        return round(size * scale), round(hypot(*errors, self._short_error(entry, rows, size)), 4)

    def _tiles(self, entry: Entry, rows: Rows) -> list[tuple[Rows, list[Rows]]]:
        """`rows` and, unless a like cell has sized them, the sample's runs, with their tiles. None if exact."""
        sample, spread = self._bench.sample, self._bench.spread
        if len(rows) == sample.rows and not sample.rows_estimated:
            return []
        length = min(spread.rows_in(_TILE_BYTES), max(sample.runs))
        tiles = [(rows, rows.tiles(_PART_TILES, length))]
        if _family(entry.cell) not in self._sample_tiles:
            runs = [spread.cut(end - n, n) for n, end in zip(sample.runs, accumulate(sample.runs), strict=True)]
            tiles += [(run, run.tiles(max(_SAMPLE_TILES // len(runs), 1), length)) for run in runs]
        return tiles

    def _scaled(self, entry: Entry, rows: Rows, size: int, means: list[_Mean]) -> tuple[int, float]:
        if not means:
            return size, 0.0
        sample, pilot, (own, *by_run) = self._bench.sample, entry.pilot, means
        assert pilot
        if by_run:
            sizes = [run.size for run in by_run]
            error = mean_error(sizes) if by_run[1:] else by_run[0].error
            self._sample_tiles[_family(entry.cell)] = _Mean(fmean(sizes, sample.weights or sample.runs), error)
        whole = self._sample_tiles[_family(entry.cell)]
        correction = whole.size / own.size
        errors = [_LEAST_MARGIN, 2 * whole.error, 2 * own.error, (correction - 1) / 2, sample.rows_margin]
        errors += [_UNSEEN_MARGIN if sample.from_start else 0.0, self._short_error(entry, rows, size)]
        body = max(size - pilot.empty_size, 0)
        return round(size - body + body * max(sample.rows / len(rows) * correction, 1)), round(hypot(*errors), 4)

    def _short_error(self, entry: Entry, rows: Rows, size: int) -> float:
        """Short files cost more a row. What the pilot's file lost by that bounds what this one still loses."""
        pilot = entry.pilot
        assert pilot
        shortness = abs(pilot.size / pilot.rows / (size / len(rows)) - 1)
        if len(rows) < 8 * pilot.rows:
            shortness = max(shortness, _SHORT_COLUMNS if entry.cell.columnar else _SHORT_ROWS)
        return 1.5 * shortness * sqrt(pilot.rows / len(rows) * max(1 - len(rows) / self._bench.sample.rows, 0))


def _mean_size(rows: Rows, tiles: list[Rows], sizes: list[float]) -> _Mean:
    """The width of the rows is known, so only how well they compress is in doubt."""
    ratio = sum(sizes) / sum(tile.widths.mean for tile in tiles)
    levelled = [fmean(sizes) + size - ratio * tile.widths.mean for tile, size in zip(tiles, sizes, strict=True)]
    unseen = max(1 - sum(map(len, tiles)) / len(rows), 0)
    return _Mean(ratio * rows.widths.mean, mean_error(levelled) * sqrt(unseen))


def _family(cell: Cell) -> str:
    return f"{cell.format} {proxy_of(cell).codec} {cell.options}"


def _is_guide(cell: Cell) -> bool:
    return cell.columnar and cell.codec == proxy_of(cell).codec


def _weight(cell: Cell) -> float:
    return _GUIDE_WEIGHT if _is_guide(cell) else _COLUMNAR_WEIGHT if cell.columnar else 1.0


def seconds_per_row(entry: Entry) -> float:
    assert entry.pilot
    return entry.pilot.write_per_row + entry.pilot.read_per_row


def proxy_of(cell: Cell) -> Cell:
    """A cell whose size follows the data as this one's does, and which is quick to write."""
    codecs = FORMATS[cell.format].codecs
    quick = "zstd" if codecs is None or "zstd" in codecs else cell.codec
    return replace(cell, codec="none" if cell.codec == "none" else quick, level=None)
