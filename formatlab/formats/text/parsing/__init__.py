"""Cells to Arrow arrays of a given type. A value that the type would change is an `Unfit`."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.formats.text.cells import ARRAY, BARE, OBJECT, Cells, Flaw, Unfit
from formatlab.formats.text.machine import OPEN_ARRAY, OPEN_OBJECT
from formatlab.formats.text.parsing.numbers import Numbers
from formatlab.formats.text.parsing.styles import PLAIN, STYLES
from formatlab.formats.text.parsing.times import Times
from formatlab.formats.text.parsing.words import booleans
from formatlab.formats.text.syntax.json import Members

Family = TypeVar("Family", bound=Numbers | Times)


def scanned(cells: Cells, family: type[Family], style: str) -> Family | int:
    """The cells as `Numbers` or `Times` in one style, or else the first row that is none."""
    if (family, style) not in cells.memo:
        # A fresh `Cells`, because one that held itself through its memo would wait for the garbage collector.
        plain = Cells(cells.data, cells.spans, cells.json) if style == PLAIN else STYLES[style].rewrite(cells)
        cells.memo[family, style] = family.of(plain)
    found: Family | int = cells.memo[family, style]
    return found


def family_of(kind: pa.DataType) -> type[Numbers | Times] | None:
    if pa.types.is_integer(kind) or pa.types.is_decimal128(kind) or kind in (pa.float64(), pa.float32()):
        return Numbers
    return Times if pa.types.is_date32(kind) or pa.types.is_time(kind) or pa.types.is_timestamp(kind) else None


def parse(cells: Cells, name: str, kind: pa.DataType, style: str = PLAIN, forced: bool = False) -> pa.Array:
    result: pa.Array | int
    if pa.types.is_string(kind):
        return cells.strings()
    if family := family_of(kind):
        result = scanned(cells, family, style)
        if isinstance(result, Numbers):
            result = result.array(kind, forced)
        elif isinstance(result, Times):
            result = result.array(kind)
    elif pa.types.is_boolean(kind):
        result = booleans(cells)
    elif pa.types.is_null(kind):
        result = cells.first(cells.kinds) if cells.kinds else pa.nulls(len(cells))
    elif pa.types.is_struct(kind) or pa.types.is_list(kind):
        result = _nested(cells, name, kind) if cells.json else _embedded(cells, name, kind)
    else:
        raise SchemaError(f"column {name!r}: text cannot be read as {kind}; choose another type")
    if isinstance(result, int):
        raise cells.unfit(result, f"in column {name!r} does not fit {kind}")
    return result


def parse_fields(columns: dict[str, Cells], rows: int, fields: Iterable[pa.Field], path: str = "") -> list[pa.Array]:
    """An array for each of `fields`. One whose key does not occur is all nulls."""
    return [
        parse(columns[field.name], path + field.name, field.type)
        if field.name in columns
        else pa.nulls(rows, field.type)
        for field in fields
    ]


def _nested(cells: Cells, name: str, kind: pa.DataType) -> pa.Array | int:
    if others := cells.kinds & ~(1 << (OBJECT if pa.types.is_struct(kind) else ARRAY)):
        return cells.first(others)
    members = Members.of(cells)
    if pa.types.is_struct(kind):
        columns = members.columns(frozenset(field.name for field in kind))
        buffers, children = [], parse_fields(columns, len(cells), kind, f"{name}.")
    else:
        buffers, children = [pa.py_buffer(members.offsets)], [parse(members.items, name, kind.value_type)]
    return pa.Array.from_buffers(kind, len(cells), [cells.validity(), *buffers], children=children)


def unwrapped(cells: Cells) -> Cells:
    """The JSON values that CSV cells hold."""
    inner = Cells.of(cells.strings(), json=True)
    first = inner.data[inner.spans & (1 << 30) - 1] * (inner.spans != 0)
    inner.spans += ((first == OPEN_OBJECT) * (OBJECT - BARE) + (first == OPEN_ARRAY) * (ARRAY - BARE)) << 60
    return inner


def _embedded(cells: Cells, name: str, kind: pa.DataType) -> pa.Array | int:
    inner = unwrapped(cells)
    try:
        return _nested(inner, name, kind)
    except Flaw as flaw:
        row = np.flatnonzero((inner.spans != 0) & (inner.spans & (1 << 30) - 1 <= flaw.at))[-1]
        reason = flaw.reason if isinstance(flaw, Unfit) else f"{cells.text(row)!r} in column {name!r} is not JSON"
        raise Unfit(cells.start(row), reason) from None
