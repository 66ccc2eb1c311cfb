"""A few of a table's rows that still hold the values that readers most often get wrong."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.schema import arrays
from formatlab.schema.types import kind

# Empty, padded, a word for "missing", a leading zero, and what CSV has to quote.
_AWKWARD_TEXT = (r"^$", r"^ | $", r"(?i)^(n/?a|null|none|nan)$", r"^0\d", r"[\r\n]", r'["\\]')
_MAX_BYTES = 4 << 20


def leading(table: pa.Table, values: int) -> pa.Table:
    """The first rows, with about that many values."""
    return table.slice(0, _rows_for(table, values))


def excerpt(table: pa.Table, values: int) -> pa.Table:
    """Evenly spread rows with about that many values, and each column's awkward ones, in their order."""
    if (count := _rows_for(table, values)) >= table.num_rows:
        return table
    awkward = [row for column in table.columns for row in _awkward_rows(column) if row >= 0]
    spread = np.linspace(0, table.num_rows - 1, count, dtype=np.int64)
    rows = np.union1d(spread, np.array(list(dict.fromkeys(awkward))[:count], np.int64))
    # Slices, because `take` lacks the view and run-end layouts.
    return pa.concat_tables(table.slice(row, 1) for row in rows.tolist()).combine_chunks()


def _rows_for(table: pa.Table, values: int) -> int:
    by_bytes = table.num_rows * max(_MAX_BYTES, 16 * values) // max(table.get_total_buffer_size(), 1)
    return int(max(min(max(values // table.num_columns, 50), by_bytes), 1))


def _awkward_rows(column: pa.ChunkedArray) -> Iterator[int]:
    if not column.num_chunks or kind(column.type) not in ("number", "text", "date", "timestamp"):
        return
    column = pa.chunked_array([arrays.unwrap(chunk) for chunk in column.chunks])
    tests = [pc.is_null(column)] if column.null_count else []
    if is_.is_floating(column.type):
        column = column.cast(pa.float64())
        tests.append(pc.is_nan(column))
    if kind(column.type) == "text":
        column = column.cast(pa.large_string())
        distinct = pc.unique(column)
        found = (distinct.filter(pc.match_substring_regex(distinct, pattern)) for pattern in _AWKWARD_TEXT)
        yield from (pc.index(column, each[0]).as_py() for each in found if len(each))
    yield from (pc.index(test, True).as_py() for test in tests)
    if not is_.is_decimal(column.type):
        yield from (pc.index(column, extreme).as_py() for extreme in pc.min_max(column).values())
