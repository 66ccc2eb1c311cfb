"""Arrow arrays to Avro records, from the innermost values outwards."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.formats.avro import encoder
from formatlab.formats.avro.container import MAX_LONG_SIZE
from formatlab.formats.avro.schema import Node
from formatlab.formats.jit import allocate

_PLAIN = {
    "long": (encoder.LONG, MAX_LONG_SIZE),
    "int": (encoder.INT, 5),
    "double": (encoder.DOUBLE, 8),
    "float": (encoder.FLOAT, 4),
    "boolean": (encoder.BOOLEAN, 1),
}
"""Avro's word to the code and the most bytes."""
_COUNT = 5
"""The most bytes for a length or a count, which Arrow holds in 32 bits."""


class Records(NamedTuple):
    data: np.ndarray
    ends: np.ndarray
    """Record `i` is `data[ends[i]:ends[i + 1]]`."""
    empty_items: int = 0
    """Items of arrays that took no bytes."""


def encode_batch(root: Node, batch: pa.RecordBatch) -> Records:
    """`root` is the schema that `from_arrow` made for the batch, so null is the first branch of what is nullable."""
    columns = _Columns(batch.num_rows)
    for index, (node, array) in enumerate(zip(root.children, batch.columns, strict=True)):
        columns.add(node, array)
        if columns.stray_nulls:
            _refuse_nulls(node, array, batch.schema.names[index])
            columns.stray_nulls = False
    return columns.encode()


class _Columns:
    """The columns of one call of the kernel."""

    def __init__(self, rows: int) -> None:
        self.stray_nulls = False
        """Whether something `not null` holds nulls. They are harmless under a null parent."""
        self._rows = rows
        self._columns: list[tuple[int, ...]] = []
        self._alive: list[object] = []
        self._most = self._data = self._empty_items = 0

    def encode(self) -> Records:
        if not self._columns:  # no size bounds the number of such records, so their ends take no memory either
            return Records(allocate(0), np.broadcast_to(np.int64(0), self._rows + 1), self._empty_items)
        out = allocate(encoder.room(self._rows, self._most, self._data))
        ends = allocate(8 * self._rows + 8).view(np.int64)
        encoder.encode(np.array(self._columns, encoder.COLUMN), out, ends, *np.empty((2, encoder.TILE), np.int64))
        return Records(out, ends, self._empty_items)

    def add(self, node: Node, array: pa.Array) -> None:
        kind, first = node.kind, array.offset
        if kind == "null" or not self._rows:
            return
        buffers = array.buffers()
        nullable, nulls = node.index is not None, array.null_count
        self.stray_nulls |= bool(nulls and not nullable)
        validity = buffers[0].address if nulls and nullable else 0
        values = width = data = size = ends = 0
        if kind not in ("record", "union") and buffers[1] is not None:
            values = buffers[1].address
        if kind in _PLAIN:
            code, most = _PLAIN[kind]
        elif kind == "fixed" or pa.types.is_decimal(node.type):
            width = node.type.byte_width
            code, most = encoder.FIXED if kind == "fixed" else encoder.DECIMAL, width + 1
        elif kind in ("string", "bytes"):
            code, most = encoder.BYTES, _COUNT
            start, stop = self._range(buffers[1], first)
            data, size = (0, 0) if buffers[2] is None else (buffers[2].address, buffers[2].size)
            self._data += stop - start
        elif kind == "record" and not validity:  # its fields are just more columns
            if nullable:
                self._columns.append(_PRESENT)
                self._most += 1
            for index, child in enumerate(node.children):
                self.add(child, array.field(index))
            return
        elif kind == "union":
            records, extents = self._union(node, array)
            code, most, first, values = encoder.UNION, 0, 0, extents.ctypes.data
            data, size = records.ctypes.data, len(records)
        else:
            if kind == "record":
                inner = self._nested(self._rows, ((child, array.field(i)) for i, child in enumerate(node.children)))
                code, most, start = encoder.RECORD if inner.ends[-1] else encoder.FIXED, 0, first
            else:
                start, stop = self._range(buffers[1], first)
                inner = self._nested(stop - start, [(node.children[0], array.values.slice(start, stop - start))])
                code, most, width = encoder.ARRAY, _COUNT + 1, int(inner.ends[-1] > 0)
                if not width:
                    self._empty_items, start = self._empty_items + stop - start, 0
            data, size, ends = inner.data.ctypes.data, len(inner.data), inner.ends.ctypes.data - 8 * start
            self._data += int(inner.ends[-1])
        self._columns.append((code, nullable, validity, first, values, width, most + 1, data, size, ends))
        self._most += most + 1

    def _range(self, offsets: pa.Buffer, first: int) -> tuple[int, int]:
        view = memoryview(offsets)[4 * first : 4 * (first + self._rows + 1)].cast("i")
        return view[0], view[-1]

    def _nested(self, rows: int, parts: Iterable[tuple[Node, pa.Array]]) -> Records:
        inner, parts = _Columns(rows), list(parts)  # the arrays must outlive the call
        for node, array in parts:
            inner.add(node, array)
        records = inner.encode()
        self.stray_nulls |= inner.stray_nulls
        self._empty_items += records.empty_items
        self._alive.append(records)
        return records

    def _union(self, node: Node, array: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The encoded values of all branches, and where each row's start and stop."""
        extents, parts, size = np.empty((self._rows, 2), np.int64), [], 0
        for index, (chosen, values) in enumerate(_branches(array)):
            indices = _repeated(index, len(values))
            records = self._nested(len(values), [(_INDEX, indices), (node.children[index], values)])
            extents[chosen, 0], extents[chosen, 1] = records.ends[:-1] + size, records.ends[1:] + size
            parts.append(records.data[: records.ends[-1]])
            size += len(parts[-1])
        joined = np.concatenate(parts)
        self._alive += [joined, extents]
        self._data += size
        return joined, extents


_PRESENT = (encoder.FIXED, 1, 0, 0, 0, 0, 1, 0, 0, 0)
"""A column that writes only the index of the branch that is not null."""
_INDEX = Node("int", pa.int32())


def _ints(values: np.ndarray) -> pa.Array:
    return pa.Array.from_buffers(pa.int32(), len(values), [None, pa.py_buffer(values)])


def _repeated(value: int, count: int) -> pa.Array:
    return _ints(np.full(count, value, np.int32))


def _branches(union: pa.Array) -> Iterable[tuple[np.ndarray, pa.Array]]:
    """For each branch, the rows that chose it and their values."""
    _, codes, offsets, *_ = union.buffers()
    rows = slice(union.offset, union.offset + len(union))
    codes, offsets = np.frombuffer(codes, np.int8)[rows], np.frombuffer(offsets, np.int32, rows.stop)[rows]
    for index in range(union.type.num_fields):
        chosen = np.flatnonzero(codes == index)
        yield chosen, union.field(index).take(_ints(offsets[chosen]))


def _refuse_nulls(node: Node, array: pa.Array, path: str) -> None:
    """Raise if a null that Avro cannot hold is not hidden under a null parent."""
    if node.kind == "null" or not len(array):
        return
    if array.null_count:
        if node.index is None:
            raise SchemaError(f"{path!r} is declared not null, but holds a null; make it nullable, or fill it in")
        array = array.drop_null()
    if node.kind == "record":
        for index, child in enumerate(node.children):
            _refuse_nulls(child, array.field(index), f"{path}.{node.type.field(index).name}")
    elif node.kind == "union":
        for child, (_, values) in zip(node.children, _branches(array) if len(array) else (), strict=False):
            _refuse_nulls(child, values, path)
    elif node.children and len(array):
        start, stop = array.offsets[0].as_py(), array.offsets[-1].as_py()
        _refuse_nulls(node.children[0], array.values[start:stop], path)
