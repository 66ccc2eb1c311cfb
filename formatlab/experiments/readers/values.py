"""Values in a form that no library's types colour, and when two of them say the same.

Judged tables are small, so these are Python objects: readers answer in too many layouts to compare buffers.
"""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import accumulate, pairwise
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
from pyarrow import types as is_

from formatlab.schema import arrays
from formatlab.schema.types import kind

NULL_OR_NAN = type("NullOrNan", (), {"__repr__": lambda self: "NaN"})()
"""What a library gives that cannot tell the two apart."""

_DAY = 86_400 * 10**9
_TICKS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Time:
    """A date, timestamp, time of day or duration. Python's own types hold neither nanoseconds nor every year."""

    nanoseconds: int
    tick: int
    """The nanoseconds in one unit of its type."""
    on_calendar: bool

    def __repr__(self) -> str:
        seconds, rest = divmod(self.nanoseconds, 10**9)
        whole = np.datetime64(seconds, "s").astype("M8[D]" if self.tick == _DAY else "M8[s]")
        return f"{whole if self.on_calendar else timedelta(seconds=seconds)}" + f".{rest:09}".rstrip("0").rstrip(".")


def values(column: "pa.Array | pa.ChunkedArray | list[Any]") -> list[Any]:
    """A struct becomes a dict, and a map a list of dicts with `key` and `value`."""
    if isinstance(column, list):
        return column
    if isinstance(column, pa.ChunkedArray):
        return [value for chunk in column.chunks for value in values(chunk)]
    array = arrays.unwrap(column)
    match kind(array.type):
        case "union":
            tags, branches = arrays.union_parts(array)
            sources = [iter(values(branch)) for branch in branches]
            return [next(sources[tag]) for tag in tags]
        case "struct":
            members = [values(member) for member in arrays.members(array)]
            rows: list[Any] = [
                {name: member[row] for name, member in zip(array.type.names, members, strict=True)}
                for row in range(len(array))
            ]
        case "list":
            lengths, inner = arrays.list_parts(array)
            items = values(inner)
            rows = [items[start:stop] for start, stop in pairwise(accumulate(lengths.tolist(), initial=0))]
        case "date" | "timestamp" | "time" | "duration" as which:
            tick = _DAY if is_.is_date32(array.type) else _TICKS[getattr(array.type, "unit", "ms")]
            counts = arrays.to_numpy(array, f"i{array.type.byte_width}").tolist()
            rows = [Time(count * tick, tick, which in ("date", "timestamp")) for count in counts]
        case "number" if is_.is_floating(array.type) and array.type.bit_width < 64:
            rows = list(arrays.to_numpy(array, f"f{array.type.byte_width}"))
        case _:
            return list(array.to_pylist())
    if not array.null_count:
        return rows
    return [row if valid else None for row, valid in zip(rows, arrays.is_valid(array), strict=True)]


def is_null(value: Any) -> bool:
    return value is None or value is NULL_OR_NAN


def same(want: Any, have: Any) -> bool:
    """Whether `have`, in whatever width, layout or spelling a reader chose, is the value `want`."""
    if have is NULL_OR_NAN:
        return want is None or want != want
    if want is None or have is None:
        return want is have
    try:
        return _same(want, have.item() if isinstance(have, np.integer | np.bool_) else have)
    except (ValueError, TypeError, ArithmeticError):  # it is not even that kind of value
        return False


def _same(want: Any, have: Any) -> bool:
    match want:
        case str():
            return want == have if isinstance(have, str) else _spells(want, have)
        case bool():
            return have.lower() == str(want).lower() if isinstance(have, str) else bool(want == have)
        case int() | float() | Decimal() | np.floating():
            return _same_number(want, Decimal(have) if isinstance(have, str) else have)
        case Time():
            counted = isinstance(have, int | float) or (isinstance(have, str) and have.lstrip("-").isdigit())
            return want.nanoseconds == (Decimal(have) * want.tick if counted else _nanoseconds(have))
        case bytes():
            return bool(want == (UUID(str(have)).bytes if isinstance(have, UUID | str) else have))
        case dict() | list() if isinstance(have, str):
            return same(want, json.loads(have, parse_float=Decimal))
        case dict():
            members = dict(zip(want, have, strict=True) if isinstance(have, tuple) else have)
            return all(same(value, members.get(name)) for name, value in want.items())
        case list():
            items = list(have.items() if isinstance(have, dict) else have)
            return len(items) == len(want) and all(map(same, want, items))
    return bool(want == have)


def _same_number(want: Any, have: Any) -> bool:
    if isinstance(want, np.floating):  # text spells a short float with only the digits that it needs
        return _same_number(float(want), have) or _same_number(Decimal(str(want)), have)
    if isinstance(have, Time):  # a count that the schema gave a unit
        return not have.on_calendar and bool(want * have.tick == have.nanoseconds)
    if want != want:
        return math.isnan(have)
    if isinstance(want, Decimal) and isinstance(have, float | np.floating):
        return want == Decimal(str(have))
    have = float(have) if isinstance(have, np.floating) else have
    if isinstance(want, float) and isinstance(have, Decimal):
        return want == float(have)
    return bool(want == have)


def _spells(text: str, have: Any) -> bool:
    """Whether a reader that took `text` for another type kept all that it said: 12 is "12", but 7 is not "007"."""
    match have:
        case bool():
            return text.lower() == str(have).lower()
        case int() | float() | Decimal() | np.floating():
            return text == str(have) or (have % 1 == 0 and text == str(int(have)))
        case bytes():
            return text.encode() == have
        case UUID():
            return text == str(have)
        case dict() | list():
            return same(json.loads(text), have)
    shifted = re.search(r":\d\d(\.\d+)?[+-](?!00:?00)\d", text)  # the offset is part of what the text said
    return not shifted and _nanoseconds(text) == _nanoseconds(have)


def _nanoseconds(value: Any) -> int:
    """Since 1970 or midnight. A timestamp without a zone counts as UTC, which is how readers relabel it."""
    match value:
        case Time():
            return value.nanoseconds
        case str():
            fraction = re.search(r"\.(\d{1,9})", value)
            whole = value.replace(fraction[0], "", 1) if fraction else value
            parse = time.fromisoformat if whole[2:3] == ":" else datetime.fromisoformat
            return _nanoseconds(parse(whole)) + (int(fraction[1].ljust(9, "0")) if fraction else 0)
        case datetime():
            naive = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return _nanoseconds(datetime.combine(naive.date(), naive.time()) - _EPOCH) + getattr(value, "nanosecond", 0)
        case date():
            return _nanoseconds(value - _EPOCH.date())
        case time():
            return _nanoseconds(datetime.combine(_EPOCH, value))
        case timedelta():
            return value // timedelta(microseconds=1) * 1000 + getattr(value, "nanoseconds", 0)
        case np.datetime64() | np.timedelta64():
            unit = np.datetime_data(value.dtype)[0]
            return int(value.astype(np.int64)) * _TICKS.get(unit, _DAY)
        case pa.MonthDayNano() if not value.months:
            return int(value.days * _DAY + value.nanoseconds)
    raise TypeError
