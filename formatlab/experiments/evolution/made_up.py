"""Rows for one version of a schema. They depend on the types alone, never on anyone's data.

A field that does not change gets harmless values. One that does gets a value that the other version cannot hold, if
there is any: a fraction, a large number, a leading zero, a null.
"""

import zlib
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pyarrow as pa
from pyarrow import types as is_

from formatlab.experiments.evolution.changes import Change
from formatlab.experiments.readers.stored import FieldPath
from formatlab.schema import arrays
from formatlab.schema.convert import convert
from formatlab.schema.resolver import Resolver
from formatlab.schema.types import TIME_UNITS, children, kind, unwrapped

_ROWS = 3
_WORDS = ("ash", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "teak", "yew")
_EXACT_BITS = {16: 11, 32: 24, 64: 53}  # how large a whole number each width of float still holds
_DAY_ZERO = 19_000  # in 2022


def made_up(change: Change, which: str) -> pa.Table:
    schema = change.version(which).schema
    other = change.version("old" if which == "new" else "new")
    links = change.links(which)
    mild = frozenset(path for path in links if (path if which == "new" else links[path]) in change.mild)
    maker = _Maker({path: other.fields[there] for path, there in links.items()}, mild)
    salt = zlib.crc32(str([(f.name, str(f.type), f.nullable) for f in schema]).encode())  # the versions' rows differ
    columns = [maker.field(each, (each.name,), _ROWS, salt + _ROWS * number) for number, each in enumerate(schema)]
    return pa.Table.from_arrays(columns, schema=schema)


@dataclass(frozen=True)
class _Maker:
    counterparts: dict[FieldPath, pa.Field]
    mild: frozenset[FieldPath]

    def field(self, field: pa.Field, path: FieldPath, rows: int, seed: int) -> pa.Array:
        return self._array(field, self.counterparts.get(path, field), path, rows, seed)

    def _array(self, field: pa.Field, other: pa.Field, path: FieldPath, rows: int, seed: int) -> pa.Array:
        type_, others = unwrapped(field.type), children(other.type)
        like = pa.array(np.arange(rows))
        match kind(type_):
            case "struct":
                members = [self.field(f, (*path, f.name), rows, seed + 17 * n + 5) for n, f in enumerate(type_)]
                array = arrays.make_struct(type_, like, members)
            case "list":
                item, size = children(type_)[0], getattr(type_, "list_size", 1)
                items = self._array(item, others[0] if kind(other.type) == "list" else item, path, rows * size, seed)
                array = arrays.make_list(type_, like, np.full(rows, size), items)
            case "union":
                tags = np.arange(rows) % type_.num_fields
                counts = np.bincount(tags, minlength=type_.num_fields).tolist()
                branches = [self._array(f, f, (*path, ""), n, seed) for f, n in zip(type_, counts, strict=True)]
                array = arrays.make_union(type_, tags, branches)
            case _:
                numbers = [(seed + row) % 89 + 10 for row in range(rows)]
                array = (_mild if path in self.mild else _flat)(type_, unwrapped(other.type), numbers)
        if field.nullable and not other.nullable and kind(type_) != "union" and path not in self.mild:
            array = pa.concat_arrays([array[:-1], pa.nulls(1, array.type)])
        if is_.is_string(type_) and getattr(field.type, "extension_name", "") == "arrow.json":
            array = pa.array([None if text is None else f'"{text}"' for text in array.to_pylist()])
        if isinstance(field.type, pa.BaseExtensionType) and array.type == field.type.storage_type:
            return field.type.wrap_array(array)
        return convert(array, field.type, Resolver(), path)


def _mild(type_: pa.DataType, other: pa.DataType, numbers: list[int]) -> pa.Array:
    """Values that the other type holds too, as far as the two have any in common."""
    if kind(other) == "number" and (kind(type_) == "text" or is_.is_floating(type_)):
        return pa.array(numbers).cast(type_)
    if is_.is_decimal(type_) and type_.scale >= 0:
        return pa.array([number % 10 ** max(type_.precision - type_.scale, 0) for number in numbers], type_)
    return _flat(type_, type_, numbers)


def _flat(type_: pa.DataType, other: pa.DataType, numbers: list[int]) -> pa.Array:
    """`numbers` have two digits, so every type holds them."""
    changed = type_ != other
    match kind(type_):
        case "number":
            return _numbers(type_, other, numbers)
        case "text" if changed and kind(other) in ("number", "boolean"):
            return pa.array([f"0{number}" for number in numbers], type_)
        case "text":
            return pa.array([_WORDS[number % len(_WORDS)] for number in numbers], type_)
        case "binary":
            width = type_.byte_width if is_.is_fixed_size_binary(type_) else 3
            return pa.array([bytes([255 - number, number] * width)[:width] for number in numbers], type_)
        case "boolean":
            return pa.array([number % 2 == 0 for number in numbers], type_)
        case "date":
            return pa.array([_DAY_ZERO + number for number in numbers], pa.date32()).cast(type_)
        case "timestamp" | "time" | "duration" as which:
            per_second = 1000 ** TIME_UNITS.index(type_.unit)
            start = _DAY_ZERO * 86_400 if which == "timestamp" else 0
            return pa.array([(start + 61 * number) * per_second + changed for number in numbers], type_)
        case "interval":
            return pa.array([(number, 1, 0) for number in numbers], type_)
    return pa.nulls(len(numbers), type_)


def _numbers(type_: pa.DataType, other: pa.DataType, numbers: list[int]) -> pa.Array:
    if is_.is_floating(type_):
        first = 30.7123456789 if is_.is_floating(other) else 30.7
        floats = [number + 0.5 if type_ == other else first + row for row, number in enumerate(numbers)]
        return pa.array(np.array(floats, f"f{type_.byte_width}"))
    if is_.is_decimal(type_):
        digits = [number % 10**type_.precision for number in numbers]
        if type_ != other:  # every digit in use
            digits[:1] = [int(("37" * 38)[: type_.precision])] * len(digits[:1])
        return pa.array([Decimal(f"{number}E{-type_.scale}") for number in digits], type_)
    limits = np.iinfo(type_.to_pandas_dtype())
    beyond = [number for number in _beyond(other) if limits.min <= number <= limits.max]
    return pa.array((beyond + numbers[len(beyond) :])[: len(numbers)], type_)


def _beyond(type_: pa.DataType) -> list[int]:
    """Whole numbers just past what `type_` holds."""
    if is_.is_integer(type_):
        limits = np.iinfo(type_.to_pandas_dtype())
        return [int(limits.max) + 7, *([-7] if limits.min == 0 else [])]
    if is_.is_floating(type_):
        return [2 ** _EXACT_BITS[type_.bit_width] + 1]
    return [10 ** max(type_.precision - type_.scale, 0) + 7] if is_.is_decimal(type_) else []
