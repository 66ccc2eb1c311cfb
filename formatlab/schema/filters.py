"""Row filters: exact on the rows, and cautious on a block's statistics."""

import math
from collections.abc import Iterable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.errors import UsageError, unknown
from formatlab.schema import arrays
from formatlab.schema.mapping import Recoding, Storage, stored_schema
from formatlab.schema.types import TIME_UNITS, kind, unwrapped

_COMPARE = {"=": "equal", "!=": "not_equal", "<": "less", "<=": "less_equal", ">": "greater", ">=": "greater_equal"}
_OPS = (*_COMPARE, "in", "not in", "is", "is not")
_FILTERABLE = Storage(lambda type_: comparable(type_) == type_)
_PER_SECOND = {unit: 1000**power for power, unit in enumerate(TIME_UNITS)}


class Condition(NamedTuple):
    """As in SQL, a null satisfies only `is`. After `bind`, `value` is an array in the column's `comparable` type."""

    column: str
    op: str
    value: Any


def conditions(triples: Iterable[Sequence[Any]] | None) -> tuple[Condition, ...]:
    """A caller's `(column, op, value)` triples, checked."""
    if not isinstance(triples, Iterable | None):
        raise UsageError(f"a filter is text or a list of (column, op, value) triples, not {type(triples).__name__}")
    checked = []
    for triple in triples or ():
        if not isinstance(triple, tuple | list) or len(triple) != 3 or not isinstance(triple[1], str):
            raise UsageError(f"a filter is a list of (column, op, value) triples, and {triple!r} is not one")
        column, op, value = triple[0], "=" if triple[1] == "==" else triple[1].lower(), triple[2]
        op = op.removesuffix(" null")
        if op not in _OPS:
            raise UsageError(unknown("filter operator", op, _OPS))
        if op.endswith("in"):
            if isinstance(value, str | bytes) or not isinstance(value, Iterable):
                raise UsageError(f"{op!r} on column {column!r} needs a list of values")
            value = [each for each in value if not isinstance(each, pa.Scalar) or each.is_valid]
        if (value is None) != op.startswith("is"):
            raise UsageError(f"test column {column!r} for null with 'is' or 'is not', and for a value with '='")
        checked.append(Condition(column, op, value))
    return tuple(checked)


def comparable(type_: pa.DataType) -> pa.DataType:
    """The type in which a column's values are compared."""
    type_ = unwrapped(type_)
    if is_.is_decimal(type_) and type_.bit_width < 128:
        return pa.decimal128(type_.precision, type_.scale)
    if is_.is_float16(type_):
        return pa.float32()
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(type_, type_)


def bind(condition: Condition, column_type: pa.DataType) -> Condition:
    """The same condition with values of the column's type: on integers, `< 1.5` becomes `< 2`."""
    column, op, value = condition
    type_ = comparable(column_type)
    if op.startswith("is"):
        return condition
    if is_.is_null(type_):
        return Condition(column, "in", pa.nulls(0))
    values = [each for each in (value if op.endswith("in") else [value]) if each is not None]
    try:
        if not (is_.is_integer(type_) or is_.is_decimal(type_) or is_.is_temporal(type_)):
            return Condition(column, op, pa.array([_plain(each, type_) for each in values], type_))
        op, steps = _on_grid(op, [_steps(each, type_) for each in values], type_)
        return Condition(column, op, _from_steps(steps, type_))
    except (pa.ArrowException, ValueError, TypeError, ArithmeticError):
        hint = "; put text in quotes" if kind(type_) == "text" else ""
        raise UsageError(f"column {column!r} is {column_type} and cannot be compared with {value!s}{hint}") from None


def _plain(value: Any, type_: pa.DataType) -> Any:
    value = value.as_py() if isinstance(value, pa.Scalar) else value
    if is_.is_nested(type_):
        raise TypeError
    return float(value) if is_.is_floating(type_) else getattr(value, "bytes", value)  # a UUID has `bytes`


def _steps(value: Any, type_: pa.DataType) -> Fraction | float:
    """`value` counted in the type's smallest step: a cent, a day, a millisecond."""
    if is_.is_temporal(type_):
        per_second = _PER_SECOND[type_.unit] if hasattr(type_, "unit") else 1000
        return _seconds(value, type_) * (Fraction(1, 86400) if is_.is_date32(type_) else per_second)
    number = Decimal(str(value.as_py() if isinstance(value, pa.Scalar) else value))
    return Fraction(number) * Fraction(10) ** getattr(type_, "scale", 0) if number.is_finite() else float(number)


def _seconds(value: Any, type_: pa.DataType) -> Fraction:
    """Since 1970 or midnight. A moment without a zone is taken in the column's zone."""
    if isinstance(value, np.datetime64) and np.datetime_data(value.dtype)[0] not in TIME_UNITS:
        value = str(value.astype("datetime64[s]"))
    if isinstance(value, str) and not is_.is_duration(type_):
        value = _parse_moment(f"1970-01-01 {value}" if is_.is_time(type_) else value)
    else:
        if getattr(value, "nanosecond", 0):  # a pandas Timestamp, which Arrow would cut to microseconds
            value = pa.scalar(value, pa.timestamp("ns", value.tzinfo and "UTC"))
        elif getattr(value, "nanoseconds", 0):  # a pandas Timedelta, likewise
            value = pa.scalar(value, pa.duration("ns"))
        value = value if isinstance(value, pa.Scalar) else pa.scalar(value)
        value = value.cast(pa.timestamp("s")) if is_.is_date(value.type) else value
        if kind(value.type) != ("timestamp" if is_.is_date(type_) else kind(type_)):
            raise TypeError
    zone = getattr(type_, "tz", None)
    if zone and value.type.tz is None:
        value = pc.assume_timezone(value, zone)
    if not zone and getattr(value.type, "tz", None):
        raise TypeError
    return Fraction(value.value, _PER_SECOND[value.type.unit])


def _parse_moment(text: str) -> pa.Scalar:
    for type_ in (pa.timestamp(unit, zone) for unit in TIME_UNITS for zone in (None, "UTC")):
        try:
            return pa.scalar(text).cast(type_)
        except pa.ArrowInvalid:
            continue
    raise ValueError(text)


def _on_grid(op: str, values: list[Fraction | float], type_: pa.DataType) -> tuple[str, list[int]]:
    """The same test with whole steps inside the type's range. `in []` holds for no value, `not in []` for all."""
    if is_.is_decimal(type_):
        low, high = 1 - 10**type_.precision, 10**type_.precision - 1
    else:
        low = 0 if is_.is_unsigned_integer(type_) else -(1 << type_.bit_width - 1)
        high = low + (1 << type_.bit_width) - 1
    if op[0] not in "<>":
        fitting = [int(value) for value in values if low <= value <= high and value == int(value)]
        return op if fitting else {"=": "in", "!=": "not in"}.get(op, op), fitting
    if not low <= values[0] <= high:
        return "not in" if (values[0] > high if op[0] == "<" else values[0] < low) else "in", []
    return op, [math.ceil(values[0]) if op in ("<", ">=") else math.floor(values[0])]


def _from_steps(steps: list[int], type_: pa.DataType) -> pa.Array:
    if is_.is_decimal(type_):
        return pa.array([Decimal(step).scaleb(-type_.scale, Context(prec=80)) for step in steps], type_)
    return arrays.from_numpy(
        np.array(steps, f"{'u' if is_.is_unsigned_integer(type_) else 'i'}{type_.byte_width}"), type_
    )


def matching(table: pa.Table, bound: Sequence[Condition], columns: list[str]) -> pa.Table:
    """These `columns` of the rows for which all the bound conditions hold."""
    if not bound:
        return table if columns == table.schema.names else table.select(columns)
    mask = reduce(pc.and_kleene, (_holds(table.column(each.column), each) for each in bound))
    shown = table.select(columns)
    if not columns:
        return pa.Table.from_arrays([mask.filter(mask)], [""]).select([])
    try:
        return shown.filter(mask)
    except pa.ArrowNotImplementedError:  # Arrow cannot filter every layout, but it can filter their stand-ins
        plain = stored_schema(shown.schema, _FILTERABLE)
        return Recoding(shown.schema)(Recoding(plain)(shown).filter(mask))


def _holds(column: pa.ChunkedArray, condition: Condition) -> pa.ChunkedArray:
    _, op, values = condition
    if (type_ := comparable(column.type)) != column.type:
        column = pa.chunked_array([arrays.unwrap(chunk).cast(type_) for chunk in column.chunks], type_)
    if op.startswith("is"):
        return pc.is_null(column) if op == "is" else pc.is_valid(column)
    if op in _COMPARE:
        return pc.call_function(_COMPARE[op], [column, values[0]])
    if is_.is_floating(type_):  # the set lookup tells -0.0 from 0.0, and adding zero makes them one
        column, values = (pc.add(side, pa.scalar(0, type_)) for side in (column, values))
    member = pc.is_in(column, values)
    return member if op == "in" else pc.and_not(pc.is_valid(column), member)


def may_match(condition: Condition, lows: pa.Array, highs: pa.Array) -> np.ndarray:
    """For blocks with these least and greatest values, whether a row may satisfy the bound condition.

    A null or NaN bound rules nothing out. Neither does `!=`, since statistics leave NaN out.
    """
    _, op, values = condition
    possible = np.zeros(len(lows), bool)
    if op not in ("=", "in", "<", "<=", ">", ">=") or len(values) > 1000:
        return ~possible
    if is_.is_floating(lows.type):
        if pc.any(pc.is_nan(values)).as_py():
            return ~possible
        known = pc.invert(pc.or_(pc.is_nan(lows), pc.is_nan(highs)))
        lows, highs = pc.if_else(known, lows, None), pc.if_else(known, highs, None)
    for value in values:
        if op[0] in "<>":
            reached = pc.call_function(_COMPARE[op], [lows if op[0] == "<" else highs, value])
        else:
            reached = pc.and_kleene(pc.less_equal(lows, value), pc.greater_equal(highs, value))
        possible |= reached.fill_null(True).to_numpy(zero_copy_only=False)
    return possible
