"""The kernel that turns columns into records.

It works a column at a time, so that it reads each buffer in order and has nothing to decide between values. A tile of
rows gets a slot for each row, as large as the row could be. Each column appends to every slot, and then the slots
are moved together. Nested values were encoded by an earlier call, and only their bytes are copied.
"""

from typing import Any

import numpy as np
from numba import int32, int64, uint64

from formatlab.formats.avro.wire import write_decimal, write_long
from formatlab.formats.jit import (
    MEMORY,
    copy,
    helper,
    kernel,
    likely,
    load8,
    load32,
    load64,
    prefetch,
    store8,
    store32,
    store64,
)

LONG, DOUBLE, INT, FLOAT, BOOLEAN, DECIMAL, FIXED, BYTES, RECORD, ARRAY, UNION = range(11)
TILE = 128
_OVERSHOOT = 48
"""How far past its end a value may write."""
_STEP = 64

FIELDS = (
    "code",
    "nullable",  # 1 for a union of null and the type
    "validity",  # the bitmap's address; 0 for none
    "first",  # the Arrow array's offset
    "values",  # the address of the values, or of the offsets; UNION: of where each value's bytes start and stop
    "width",  # FIXED and DECIMAL: of one value; ARRAY: 0 if the items take no bytes, else 1
    "most",  # the most bytes that a value takes, apart from those in `data`
    "data",  # the address of a string's bytes, or of the bytes that nested values were encoded to
    "size",  # how many of those may be read
    "ends",  # RECORD and ARRAY: the address of the offsets into `data`, by row or by item
)
COLUMN = np.dtype([(name, np.int64) for name in FIELDS], align=True)


def room(rows: int, most: int, data: int) -> int:
    """The size of `out` for columns whose `most` add up to `most`, and which copy `data` bytes."""
    return rows * most + data + (TILE + 2) * (_OVERSHOOT + 2 * _STEP)


@helper
def _bit(address: int, index: int) -> Any:
    return int64(load8(MEMORY, address + (index >> 3))) >> (index & 7) & 1


@helper
def _int(address: int, index: int) -> Any:
    return int64(int32(load32(MEMORY, address + 4 * index)))


@helper
def _long(address: int, index: int) -> Any:
    return int64(load64(MEMORY, address + 8 * index))


@helper
def _extent(code: int, values: int, ends: int, width: int, index: int) -> tuple[Any, Any]:
    """Where a value's bytes start and stop in `data`."""
    if code == BYTES:
        return _int(values, index), _int(values, index + 1)
    if code == ARRAY:
        return _long(ends, width * _int(values, index)), _long(ends, width * _int(values, index + 1))
    if code == RECORD:
        return _long(ends, index), _long(ends, index + 1)
    return _long(values, 2 * index), _long(values, 2 * index + 1)


@helper
def _append(code: int, column: Any, first: int, rows: int, out: np.ndarray, cursors: np.ndarray) -> None:
    """One column to the slots. `code` is a constant at each call, so that each type gets a loop of its own."""
    nullable, validity, values, width = column.nullable, column.validity, column.values, column.width
    data, readable, ends = column.data, column.size, column.ends
    for row in range(rows):
        index, at = first + row, cursors[uint64(row)]
        if code != BOOLEAN:  # there are too many columns for the processor to foresee
            prefetch(MEMORY, values + (index + TILE) * (8 if code <= DOUBLE else 16 if code == DECIMAL else 4))
        if validity and not _bit(validity, index):
            store8(out, at, 0)
            cursors[uint64(row)] = at + 1
            continue
        store8(out, at, 2)
        at += nullable
        if code == LONG:
            at = write_long(out, at, _long(values, index))
        elif code == INT:
            at = write_long(out, at, _int(values, index))
        elif code == DOUBLE:
            store64(out, at, _long(values, index))
            at += 8
        elif code == FLOAT:
            store32(out, at, _int(values, index))
            at += 4
        elif code == BOOLEAN:
            store8(out, at, _bit(values, index))
            at += 1
        elif code == DECIMAL:
            at = write_decimal(out, at, values + width * index, width)
        elif code == FIXED:
            copy(out, at, MEMORY, values + width * index, width)
            at += width
        else:
            start, stop = _extent(code, values, ends, width, index)
            count = 0
            if code == BYTES or code == ARRAY:  # noqa: SIM109 - `in` compiles to a loop
                count = _int(values, index + 1) - _int(values, index)
                at = write_long(out, at, count)
            if likely(stop - start <= _OVERSHOOT) and likely(start + _OVERSHOOT <= readable):
                copy(out, at, MEMORY, data + start, _OVERSHOOT)
            else:
                copy(out, at, MEMORY, data + start, stop - start)
            at += stop - start
            if code == ARRAY:  # a count of 0 ends it
                store8(out, at, 0)
                at += count > 0
        cursors[uint64(row)] = at


@helper
def _reserve(code: int, column: Any, first: int, rows: int, sizes: np.ndarray) -> None:
    values, ends, width = column.values, column.ends, column.width
    for row in range(rows):
        start, stop = _extent(code, values, ends, width, first + row)
        sizes[uint64(row)] += stop - start


@kernel
def encode(columns: np.ndarray, out: np.ndarray, ends: np.ndarray, slots: np.ndarray, cursors: np.ndarray) -> None:
    """Write one record fewer than `ends` has entries, and where each starts and stops. The last two hold a tile."""
    most = _OVERSHOOT
    for column in columns:
        most += column.most
    most |= _STEP if most > 8 * _STEP else 0  # keeps long slots of one size out of each other's cache sets
    ends[0] = end = 0
    for first in range(0, ends.size - 1, TILE):
        rows = min(TILE, ends.size - 1 - first)
        for row in range(rows):
            slots[uint64(row)] = most
        for column in columns:
            if column.code == BYTES:
                _reserve(BYTES, column, column.first + first, rows, slots)
            elif column.code > BYTES:
                _reserve(column.code, column, column.first + first, rows, slots)
        at = end + _STEP  # so that moving a step at a time never overwrites what is yet to be moved
        for row in range(rows):
            size = slots[uint64(row)]
            slots[uint64(row)] = cursors[uint64(row)] = at
            at += size
        for column in columns:
            code, index = column.code, column.first + first
            if code == LONG:
                _append(LONG, column, index, rows, out, cursors)
            elif code == INT:
                _append(INT, column, index, rows, out, cursors)
            elif code == DOUBLE:
                _append(DOUBLE, column, index, rows, out, cursors)
            elif code == BYTES:
                _append(BYTES, column, index, rows, out, cursors)
            elif code == DECIMAL:
                _append(DECIMAL, column, index, rows, out, cursors)
            else:
                _append(code, column, index, rows, out, cursors)
        for row in range(rows):
            start, stop, shift = slots[uint64(row)], cursors[uint64(row)], slots[uint64(row)] - end
            copy(out, end, out, start, _STEP)
            while start + _STEP < stop:
                start += _STEP
                copy(out, start - shift, out, start, _STEP)
            end = stop - shift
            ends[uint64(first + row + 1)] = end
