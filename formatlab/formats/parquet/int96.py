"""Parquet's old INT96 timestamps: a Julian day and nanoseconds, which span more years than Arrow's nanoseconds.

pyarrow wraps such values round without an error, so files that have them are read as microseconds.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types as is_

from formatlab.errors import DataError
from formatlab.schema import arrays

_DAY = 86_400 * 10**6
_JULIAN_START = -2_440_588 * _DAY
# For the last years of its range, Spark writes a negative day and time, which pyarrow reads as unsigned.
_UNSIGNED_EXCESS = np.uint64(((_DAY << 32) + (1 << 64) // 1000) % (1 << 64)).astype(np.int64)


def needs_microseconds(as_nanos: pq.ParquetFile, as_micros: pq.ParquetFile, leaves: Iterable[int]) -> bool:
    too_wide = too_fine = False
    for leaf in leaves:
        for group in range(as_nanos.num_row_groups):
            micros, nanos = (_ticks(file.reader.read_row_group(group, [leaf])) for file in (as_micros, as_nanos))
            too_wide |= bool((np.abs(micros) >= (1 << 63) // 1000).any())
            too_fine |= bool((micros * 1000 != nanos)[micros >= _JULIAN_START].any())  # both wrap round alike
    if too_wide and too_fine:
        raise DataError("its INT96 timestamps have both nanoseconds and years outside 1678 to 2261")
    return too_wide


def signed(rows: pa.RecordBatch, names: Iterable[str]) -> pa.RecordBatch:
    """`rows` with the values that Spark meant in these columns."""
    for name in set(names).intersection(rows.schema.names):
        index = rows.schema.get_field_index(name)
        column = rows.column(index)
        micros = arrays.to_numpy(column, np.int64)
        micros = np.where(micros < _JULIAN_START, micros - _UNSIGNED_EXCESS, micros)
        rows = rows.set_column(
            index, rows.field(index), arrays.from_numpy(micros, column.type, arrays.validity(column))
        )
    return rows


def _ticks(table: pa.Table) -> np.ndarray:
    """The values of a table's only leaf, a timestamp."""
    array = table.column(0).combine_chunks()
    while is_.is_nested(array.type):
        array = array.flatten()[0] if is_.is_struct(array.type) else arrays.list_parts(array)[1]
    return arrays.to_numpy(array.drop_null(), np.int64)
