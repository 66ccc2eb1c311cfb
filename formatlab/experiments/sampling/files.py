"""Sampling files, at a cost that does not grow with them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from math import ceil, sqrt
from statistics import fmean
from typing import Any, NamedTuple

import pyarrow as pa

from formatlab.experiments.sampling.extent import Extent, disk_bytes
from formatlab.experiments.sampling.memory import sample_stream, sample_table
from formatlab.experiments.sampling.sample import Sample, mean_error, run_count, scatter
from formatlab.io.dataset import Dataset
from formatlab.io.piece_reader import Request
from formatlab.io.reading import make_request
from formatlab.io.sources import Piece, Source, find_pieces

_PROBE_BYTES, _PROBE_ROWS = 1 << 18, 1 << 14
_UNSEEN_MARGIN = 0.1
"""Nothing in a file's start bounds what follows, so this is a convention."""


class _Run(NamedTuple):
    table: pa.Table
    whole: bool
    """Whether it holds all the rows of its pieces."""


def sample_files(source: Source, max_bytes: int, stretch_bytes: int, options: Mapping[str, Any]) -> Sample:
    request = make_request(**{name: value for name, value in options.items() if name != "storage_options"})
    files = Dataset(find_pieces(source, options.get("storage_options")), request).pieces
    extent = Extent(list(files), request)
    sample = _sample(extent, request, max_bytes, stretch_bytes)
    size = sum(map(disk_bytes, files))
    return replace(sample, source_bytes=size, files=len(files), source_format=extent.format.name)


def _sample(extent: Extent, request: Request, max_bytes: int, stretch_bytes: int) -> Sample:
    room = max_bytes + stretch_bytes
    selects_rows = request.filter or request.head is not None or any(piece.span for piece in extent.pieces)
    if selects_rows:
        return sample_stream(Dataset(extent.pieces, request).scan(), max_bytes, stretch_bytes)
    if extent.plain_text and extent.size <= room // 2:
        return sample_table(Dataset(extent.pieces, request).read(), max_bytes, stretch_bytes)

    first = extent.cut(0, _PROBE_BYTES)[0] or extent.pieces
    probe = _read(first, request, _PROBE_ROWS, room)
    row_bytes = max(probe.table.nbytes, 1) / max(probe.table.num_rows, 1)
    stated = extent.stated_rows()
    rows = stated or max(_density(extent, first, probe) * extent.size, 1)
    if rows * row_bytes <= room and (run := _read(extent.pieces, request, ceil(2 * room / row_bytes), 2 * room)).whole:
        return sample_table(run.table, max_bytes, stretch_bytes)

    on_disk = min(extent.size / (rows * row_bytes), extent.size / room)  # for each byte in memory
    cuts = _scattered_cuts(extent, run_count(max_bytes), max_bytes * on_disk)
    if len(cuts) == 1:
        shares = [max(max_bytes, stretch_bytes)]
        cuts = [extent.cut(0, ceil(shares[0] * on_disk))[0]]
    else:
        shares = [max_bytes // len(cuts)] * len(cuts)
        if stretch_bytes:
            cuts, shares = [*cuts, _middle_cut(extent, ceil(1.1 * stretch_bytes * on_disk))], [*shares, stretch_bytes]
    cuts = _with_one_schema(cuts, replace(request, head=ceil(2 * max(shares) / row_bytes)))
    runs = [_read(cut, request, ceil(2 * n / row_bytes), n) for cut, n in zip(cuts, shares, strict=True)]
    stretch = runs.pop().table if stretch_bytes and len(runs) > 1 else None
    if stretch:  # or a few rows would spill into a second, wasteful block
        stretch = stretch.slice(0, max(stretch.num_rows * stretch_bytes // max(stretch.nbytes, 1), 1))
    densities = [_density(extent, cut, run) for cut, run in zip(cuts, runs, strict=False)]
    table = pa.concat_tables(run.table for run in runs)
    margin = 2.2 * mean_error(densities) * sqrt(max(1 - table.num_rows / rows, 0)) if runs[1:] else _UNSEEN_MARGIN
    return Sample(
        table=table,
        runs=[run.table.num_rows for run in runs if run.table.num_rows],
        rows=stated or max(round(fmean(densities) * extent.size), table.num_rows),
        rows_estimated=not stated,
        rows_margin=0.0 if stated else margin,
        weights=[density for density, run in zip(densities, runs, strict=True) if run.table.num_rows],
        stretch=stretch,
        source_bytes=0,
    )


def _scattered_cuts(extent: Extent, count: int, total: float) -> list[list[Piece]]:
    """Fewer than `count` where blocks are long. The first is at the start, which every file lets a reader reach."""
    length = ceil(total / count)
    cuts, stop = [], 0
    for start in (0, *scatter(extent.size, count, length)[1:]):
        if start >= stop:
            pieces, stop = extent.cut(start, length)
            cuts += [pieces] if pieces else []
    return cuts


def _middle_cut(extent: Extent, length: int) -> list[Piece]:
    pieces, _ = extent.cut(max(extent.size - length, 0) // 2, length)
    return pieces if sum(map(disk_bytes, pieces)) >= length else extent.cut(0, length)[0]


def _with_one_schema(cuts: list[list[Piece]], request: Request) -> list[list[Piece]]:
    """The pieces, each set to give the types that fit them all."""
    types = iter(Dataset([piece for cut in cuts for piece in cut], request).schemas()[1])
    return [[replace(piece, schema=next(types), in_union=request.schema is None) for piece in cut] for cut in cuts]


def _read(pieces: list[Piece], request: Request, most_rows: int, size: int) -> _Run:
    """The first rows of `pieces`: all if they come to little more than `size` bytes, or else that many bytes."""
    stream = Dataset(pieces, replace(request, head=most_rows)).scan()
    table = pa.Table.from_batches(_until(stream, 1.25 * size), stream.schema)
    if table.nbytes <= 1.25 * size and table.num_rows < most_rows:
        return _Run(table, True)
    return _Run(table.slice(0, max(table.num_rows * size // max(table.nbytes, 1), 1)), False)


def _until(batches: Iterable[pa.RecordBatch], size: float) -> Iterable[pa.RecordBatch]:
    for batch in batches:
        yield batch
        if (size := size - batch.nbytes) < 0:
            return


def _density(extent: Extent, pieces: list[Piece], run: _Run) -> float:
    """Rows for each byte on disk."""
    if run.whole:
        return int(run.table.num_rows) / max(sum(map(disk_bytes, pieces)), 1)
    return extent.rows_in(pieces[0]) / disk_bytes(pieces[0])
