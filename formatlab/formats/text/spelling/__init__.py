"""Arrow columns to text. Each column is spelt on its own, and then the columns are joined into rows."""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.formats.jit import allocate, readable
from formatlab.formats.text.machine import PADDING, padded
from formatlab.formats.text.spelling import texts, values

NULL_ROW = b"#N/A"
"""Starts a CSV row of nulls where every column holds text, so that it is not taken for a blank row."""

PLACES = {"s": 0, "ms": 3, "us": 6, "ns": 9}


class _Job(NamedTuple):
    """A column that is ready to be spelt."""

    room: int
    """The most bytes that it can take."""
    fill: Callable[[np.ndarray, np.ndarray], object]
    """Takes `out` and `ends`, as the kernels do."""


def csv_rows(table: pa.Table, delimiter: int) -> np.ndarray:
    jobs = [_column(name, column, delimiter) for name, column in zip(table.column_names, table.columns, strict=True)]
    rows = table.num_rows
    if not jobs:
        return readable((NULL_ROW + b"\n") * rows)
    fields, bounds = _run(jobs, rows)
    glue = _glue((b"", *[bytes([delimiter])] * (len(jobs) - 1), b"\n"))
    text, (ends,) = _run([_records(fields, bounds, glue, False, np.ones(rows, np.uint8))], rows)
    if all(column.null_count for column in table.columns):
        return _mark_null_rows(text[: ends[-1]], ends[:-1][np.diff(ends) == len(jobs)], table.schema)
    return text[: ends[-1]]


def json_rows(table: pa.Table) -> np.ndarray:
    jobs = [_column(name, column, None) for name, column in zip(table.column_names, table.columns, strict=True)]
    job = _objects(jobs, tuple(table.column_names), b"\n", np.ones(table.num_rows, np.uint8))
    text, (ends,) = _run([job], table.num_rows)
    return text[: ends[-1]]


def _mark_null_rows(text: np.ndarray, starts: np.ndarray, schema: pa.Schema) -> np.ndarray:
    """Most readers take `""` for null among times and numbers. Polars takes it for text, as it does times anyway."""
    typed = [i for i, kind in enumerate(schema.types) if pa.types.is_primitive(kind) and kind != pa.null()]
    column = min(typed, key=lambda i: not pa.types.is_temporal(schema[i].type), default=None)
    mark = readable(NULL_ROW if column is None else b'""')
    return np.insert(text, np.repeat(starts + (column or 0), len(mark)), np.tile(mark, len(starts)))


def _run(jobs: Sequence[_Job], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns' text in one buffer, and for each column where its values start and end."""
    out = allocate(sum(job.room for job in jobs) + PADDING)
    bounds = allocate(len(jobs) * (rows + 1), np.int64).reshape(len(jobs), rows + 1)
    at = 0
    for job, ends in zip(jobs, bounds, strict=True):
        ends[0] = at
        job.fill(out, ends)
        at = ends[-1]
    return readable(out), bounds


def _column(name: str, column: pa.ChunkedArray, delimiter: int | None) -> _Job:
    return _job(name, column.chunk(0) if column.num_chunks == 1 else column.combine_chunks(), delimiter)


def _job(name: str, array: pa.Array, delimiter: int | None) -> _Job:
    """`array` as the cells of a CSV column or, without a delimiter, as JSON values."""
    kind, rows = array.type, len(array)
    if array.null_count == rows:
        return _Job(0, lambda out, ends: ends.fill(ends[0]))
    buffers = array.buffers()
    valid = _bits(buffers[0], array) if array.null_count else np.ones(rows, np.uint8)
    if pa.types.is_integer(kind):
        signed = pa.types.is_signed_integer(kind)
        numbers = _numbers(array, f"{'i' if signed else 'u'}{kind.byte_width}", rows)
        return _Job(20 * rows, partial(values.integers, numbers, signed, valid))
    if pa.types.is_string(kind):
        return _strings(readable(buffers[2] or b""), _numbers(array, "i4", rows + 1), delimiter, valid)
    if pa.types.is_float64(kind) or pa.types.is_float32(kind):
        bits = _numbers(array, f"i{kind.byte_width}", rows)
        return _Job(25 * rows, partial(values.floats, bits, kind.byte_width == 4, valid))
    if pa.types.is_boolean(kind):
        return _Job(5 * rows, partial(values.booleans, _bits(buffers[1], array), valid))
    if pa.types.is_decimal128(kind) and 0 <= kind.scale <= 38:
        return _Job(42 * rows, partial(values.decimals, _numbers(array, "i8", 2 * rows), kind.scale, valid))
    if pa.types.is_date32(kind) or pa.types.is_time(kind) or pa.types.is_timestamp(kind):
        return _Job(32 * rows, partial(_times, name, array, values.QUOTES if delimiter is None else 0, valid))
    job = _nested(name, array, valid)
    if delimiter is None:
        return job
    text, (ends,) = _run([job], rows)
    return _strings(text, _frozen(ends), delimiter, valid)


def _nested(name: str, array: pa.Array, valid: np.ndarray) -> _Job:
    if pa.types.is_struct(array.type):
        names = tuple(field.name for field in array.type)
        jobs = [_job(f"{name}.{key}", child, None) for key, child in zip(names, array.flatten(), strict=True)]
        return _objects(jobs, names, b"", valid)
    if not pa.types.is_list(array.type):
        raise SchemaError(f"column {name!r}: text has no spelling for {array.type}; cast it to another type")
    offsets = _numbers(array, "i4", len(array) + 1)
    items = array.values.slice(offsets[0], offsets[-1] - offsets[0])
    text, (bounds,) = _run([_job(name, items, None)], len(items))
    room = int(bounds[-1]) + 5 * len(items) + 2 * len(array)
    return _Job(room, partial(texts.lists, text, bounds, offsets - offsets[0], valid))


def _objects(jobs: Sequence[_Job], names: tuple[str, ...], end: bytes, valid: np.ndarray) -> _Job:
    return _records(*_run(jobs, len(valid)), _keys(names, end), True, valid)


def _records(
    fields: np.ndarray, bounds: np.ndarray, glue: tuple[np.ndarray, np.ndarray], is_json: bool, valid: np.ndarray
) -> _Job:
    room = int(bounds[-1, -1] if len(bounds) else 0) + len(valid) * (int(glue[1][-1]) + 4 * len(bounds) * is_json)
    return _Job(room, partial(texts.records, fields, bounds, *glue, is_json, valid))


@lru_cache(maxsize=256)
def _keys(names: tuple[str, ...], end: bytes) -> tuple[np.ndarray, np.ndarray]:
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise SchemaError(f"column {repeated!r}: a JSON object cannot hold one name twice; rename one of them")
    keys = [f"{',' if i else '{'}{json.dumps(name, ensure_ascii=False)}:".encode() for i, name in enumerate(names)]
    return _glue((*keys, (b"}" if names else b"{}") + end))


def _glue(pieces: tuple[bytes, ...]) -> tuple[np.ndarray, np.ndarray]:
    return padded(b"".join(pieces)), np.cumsum([0, *map(len, pieces)])


def _strings(data: np.ndarray, offsets: np.ndarray, delimiter: int | None, valid: np.ndarray) -> _Job:
    size, quotes = int(offsets[-1] - offsets[0]), 2 * len(valid)
    if delimiter is None:
        return _Job(6 * size + quotes, partial(texts.json_strings, data, offsets, valid))
    return _Job(2 * size + quotes, partial(texts.csv_strings, data, offsets, delimiter, valid))


def _times(name: str, array: pa.Array, parts: int, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    kind = array.type
    ticks = _numbers(array, f"i{kind.byte_width}", len(array))
    if pa.types.is_date32(kind):
        ticks, places, parts = _frozen(ticks * 86400), 0, parts | values.DATE
    else:
        places, parts = PLACES[kind.unit], parts | values.CLOCK
    if pa.types.is_timestamp(kind):
        parts |= values.DATE | (values.ZONE if kind.tz else 0)
    if not values.times(ticks, places, parts, valid, out, ends):
        limits = "the years 0 to 9999" if parts & values.DATE else "the day"
        raise SchemaError(f"column {name!r}: a value lies outside {limits} and has no spelling; cast it to an integer")


def _numbers(array: pa.Array, kind: Any, count: int) -> np.ndarray:
    """The array's values or offsets, as int64."""
    width = 4 if pa.types.is_string(array.type) or pa.types.is_list(array.type) else array.type.byte_width
    return _frozen(np.frombuffer(array.buffers()[1], kind, count, array.offset * width).astype(np.int64, copy=False))


def _frozen(numbers: np.ndarray) -> np.ndarray:
    """Read-only, as some of Arrow's buffers are, so that a kernel has one signature."""
    numbers.flags.writeable = False
    return numbers


def _bits(bitmap: pa.Buffer, array: pa.Array) -> np.ndarray:
    first, skipped = divmod(array.offset, 8)
    return np.unpackbits(readable(bitmap)[first:], count=skipped + len(array), bitorder="little")[skipped:]
