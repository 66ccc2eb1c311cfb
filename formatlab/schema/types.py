"""Questions about Arrow types, and building nested ones."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyarrow import types as is_

from formatlab.errors import LimitError, SchemaError, UsageError
from formatlab.limits import MAX_COLUMNS, MAX_DEPTH

TIME_UNITS = ("s", "ms", "us", "ns")

LISTS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}

_KINDS = {
    "number": (is_.is_integer, is_.is_floating, is_.is_decimal),
    "text": (is_.is_string, is_.is_large_string, is_.is_string_view),
    "binary": (is_.is_binary, is_.is_large_binary, is_.is_binary_view, is_.is_fixed_size_binary),
    "list": (lambda type_: type(type_) in LISTS, is_.is_fixed_size_list, is_.is_map),
    "struct": (is_.is_struct,),
    "union": (is_.is_union,),
    "boolean": (is_.is_boolean,),
    "date": (is_.is_date,),
    "time": (is_.is_time,),
    "timestamp": (is_.is_timestamp,),
    "duration": (is_.is_duration,),
    "interval": (is_.is_interval,),
    "null": (is_.is_null,),
}
_SQL_NAMES = {"text": "string", "int": "int64", "integer": "int64", "float": "double", "date": "date32"}


def is_wrapper(type_: pa.DataType) -> bool:
    """Whether the type only encodes or labels another one."""
    return isinstance(type_, pa.DictionaryType | pa.RunEndEncodedType | pa.BaseExtensionType)


def unwrapped(type_: pa.DataType) -> pa.DataType:
    """The type without dictionary encoding, run-end encoding or an extension's label."""
    while is_wrapper(type_):
        type_ = type_.storage_type if isinstance(type_, pa.BaseExtensionType) else type_.value_type
    return type_


def is_view(type_: pa.DataType) -> bool:
    """Whether a slice of such an array brings along the values of the whole."""
    tests = (is_.is_string_view, is_.is_binary_view, is_.is_list_view, is_.is_large_list_view)
    return any(test(type_) for test in tests)


def lacks_bitmap(type_: pa.DataType) -> bool:
    """Whether such an array has no null bitmap, and so cannot take on its parent's nulls."""
    return bool(is_.is_union(type_) or is_.is_run_end_encoded(type_))


def kind(type_: pa.DataType) -> str:
    """What the values mean, whatever their width and layout: number, text, binary, list, struct, date and so on."""
    type_ = unwrapped(type_)
    return next(name for name, tests in _KINDS.items() if any(test(type_) for test in tests))


def children(type_: pa.DataType) -> list[pa.Field]:
    """The fields one level down. A map has one: its entries."""
    type_ = unwrapped(type_)
    return [type_.field(index) for index in range(type_.num_fields)]


def with_children(type_: pa.DataType, fields: Sequence[pa.Field]) -> pa.DataType:
    """The same nested type around other fields."""
    if list(fields) == children(type_):
        return type_
    type_ = unwrapped(type_)
    if is_.is_struct(type_):
        return pa.struct(fields)
    if is_.is_union(type_):
        return pa.union(fields, type_.mode, type_.type_codes)
    if is_.is_map(type_):
        key, item = fields[0].type
        return pa.map_(key.with_nullable(False), item, type_.keys_sorted)
    if is_.is_fixed_size_list(type_):
        return pa.list_(fields[0], type_.list_size)
    return LISTS[type(type_)](fields[0])


def walk(fields: Sequence[pa.Field]) -> Iterator[pa.Field]:
    """The fields and all that are nested in them, each before its children."""
    for field in fields:
        yield field
        yield from walk(children(field.type))


def check_schema(schema: pa.Schema) -> None:
    """Refuse a schema that is past the limits, or in which a name does not identify a field."""
    level, count = [list(schema)], 0
    for _ in range(MAX_DEPTH + 1):
        for fields in level:
            count += len(fields)
            if len({field.name for field in fields}) < len(fields):
                name = Counter(field.name for field in fields).most_common(1)[0][0]
                raise SchemaError(f"several columns are named {name!r}; give each its own name")
        if count > MAX_COLUMNS:
            raise LimitError(f"the schema has more than {MAX_COLUMNS:,} fields, which is the limit")
        level = [nested for fields in level for field in fields if (nested := children(field.type))]
        if not level:
            return
    raise LimitError(f"a column is nested more than {MAX_DEPTH} levels deep, which is the limit")


def parse_type(spelling: str | pa.DataType) -> pa.DataType:
    """A type as people write it: `string`, `int32`, `date`, `decimal(10,2)`, `timestamp[ms, tz=UTC]`."""
    if isinstance(spelling, pa.DataType):
        return spelling
    name = str(spelling).strip()
    try:
        if decimal := re.fullmatch(r"decimal(?:128)?\((\d+), *(\d+)\)", name, re.IGNORECASE):
            return pa.decimal128(int(decimal[1]), int(decimal[2]))
        if stamp := re.fullmatch(r"timestamp(?:\[(\w+)(?:, *tz=(.+))?\])?", name, re.IGNORECASE):
            return pa.timestamp(stamp[1] or "us", stamp[2])
        return pa.type_for_alias(_SQL_NAMES.get(name.lower(), name))
    except ValueError:
        raise UsageError(
            f"unknown type {name!r}; use string, bool, int64, double, decimal(10,2), date, timestamp or an Arrow name"
        ) from None
