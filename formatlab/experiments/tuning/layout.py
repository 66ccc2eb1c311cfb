"""What holds for the whole file: its pages, its row groups and its footer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from formatlab.experiments.tuning.trials import Cost, Prices, in_time, measure
from formatlab.formats.parquet.writer import ROW_GROUP_BYTES, WriteOptions, needs_arrow_schema
from formatlab.io.plan import plan_columns
from formatlab.schema.filters import Condition

LARGE_PAGES: dict[str, Any] = {"max_rows_per_page": 1 << 20, "data_page_version": "1.0"}
"""Where the search starts. A codec sees more at once, and version 1.0 compresses the marks of nulls and lists too."""

_LARGEST_GROUP_BYTES = 256 << 20
_SMALLEST_GROUP_ROWS = 10_000
_SMALL_LEAF_BYTES = 200_000
"""Beside larger leaves, nothing in the footer counts."""


class Change(NamedTuple):
    """The best change of each `axis` is taken, if it saves its `least_gain`."""

    axis: str
    settings: dict[str, Any]
    least_gain: float = 0.003


def plain_options(table: pa.Table) -> WriteOptions:
    """The defaults, with the row groups stated in rows, as pyarrow takes them."""
    return WriteOptions(row_group_size=_group_rows(table, ROW_GROUP_BYTES))


def with_byte_limit(options: WriteOptions) -> WriteOptions:
    """`options` with a limit that guards memory if later rows are much longer, and leaves these groups alone."""
    return replace(options, row_group_bytes=2 * _LARGEST_GROUP_BYTES)


def _group_rows(table: pa.Table, memory_bytes: int) -> int:
    rows = int(memory_bytes * max(table.num_rows, 1) / max(table.nbytes, 1))
    return min(WriteOptions.row_group_size, int(float(f"{rows:.2g}")) or 1)


def layout_changes(table: pa.Table, options: WriteOptions, filtered: bool) -> list[Change]:
    rows = min(options.row_group_size, table.num_rows)
    sizes = [size for size in (1 << 17, 1 << 15, _SMALLEST_GROUP_ROWS)[: 3 if filtered else 1] if size < rows]
    if options.row_group_size < min(table.num_rows, larger := _group_rows(table, _LARGEST_GROUP_BYTES)):
        sizes.append(larger)
    changes = [Change("groups", {"row_group_size": size}, 0.01) for size in sizes]
    changes += [Change("pages", {"max_rows_per_page": size}) for size in (20_000,) if size < rows]
    if table.nbytes > options.data_page_size:
        changes.append(Change("pages", {"data_page_size": 8 << 20}))
    return [*changes, Change("version", {"data_page_version": "2.0"})]


def footer_changes(table: pa.Table, options: WriteOptions, size: float, searched: Sequence[str]) -> list[Change]:
    """For a table that is the whole input.

    In one row group, statistics can only rule out the whole file. They may go, but not those of times or of the
    columns that are `searched` by, which is how files are picked from a folder.
    """
    columns = plan_columns(table.schema)
    if size > _SMALL_LEAF_BYTES * len(columns):
        return []
    changes = [] if needs_arrow_schema(table.schema) else [Change("schema", {"store_schema": False})]
    if table.num_rows <= options.row_group_size:
        kept = [path for path, family in columns.items() if path in searched or family in ("date", "timestamp")]
        changes.append(Change("statistics", {"write_statistics": kept or False}, 0.05))
    return changes


def improve(
    table: pa.Table,
    options: WriteOptions,
    changes: Sequence[Change],
    filter: Sequence[Condition],
    prices: Prices,
    deadline: float,
) -> WriteOptions:
    """`options` with the changes that pay. Each is tried apart, so that all can run at once."""

    def trial(settings: dict[str, Any]) -> Cost:
        return measure(table, replace(options, **settings), filter)

    if not changes or not (measured := in_time(trial, [{}], deadline)):
        return options
    usual = measured[0]

    def score(change: Change) -> tuple[float, Change]:
        cost = prices.settled(partial(trial, change.settings), usual, usual.burden * (1 - change.least_gain))
        return prices.score(cost, usual), change

    worst_first = sorted(in_time(score, changes, deadline), key=lambda scored: -scored[0])
    best = {change.axis: change for total, change in worst_first if total < usual.burden * (1 - change.least_gain)}
    return replace(options, **{name: value for change in best.values() for name, value in change.settings.items()})
