"""One schema for the files of a table, which loses nothing whatever their order."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyarrow import types as is_

from formatlab.errors import SchemaError
from formatlab.schema.convert import Path, dotted
from formatlab.schema.types import TIME_UNITS, children, kind, unwrapped, with_children


def unify(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every field of every schema, in the order first seen, in a type that holds all their values."""
    if all(schema == schemas[0] for schema in schemas):
        return schemas[0]
    return pa.schema(_fields([list(schema) for schema in schemas], ()))


def lacking(fields: Sequence[pa.Field], unified: Sequence[pa.Field], path: Path = ()) -> Iterator[str]:
    """The names of the `unified` fields, nested ones too, that `fields` does not have."""
    have = {field.name: field.type for field in fields}
    for field in unified:
        if field.name not in have:
            yield dotted((*path, field.name))
            continue
        own, whole = have[field.name], field.type
        while kind(own) == kind(whole) == "list":
            own, whole = children(own)[0].type, children(whole)[0].type
        if own != whole and kind(own) == kind(whole) == "struct":
            yield from lacking(children(own), children(whole), (*path, field.name))


def _fields(groups: list[list[pa.Field]], path: Path) -> list[pa.Field]:
    by_name: dict[str, list[pa.Field]] = {}
    for group in groups:
        for field in group:
            by_name.setdefault(field.name, []).append(field)
    return [_field(fields, (*path, name), len(fields) < len(groups)) for name, fields in by_name.items()]


def _field(fields: list[pa.Field], path: Path, absent: bool = False) -> pa.Field:
    type_ = _type(list(dict.fromkeys(field.type for field in fields)), path)
    return pa.field(fields[0].name, type_, absent or any(field.nullable for field in fields))


def _type(types: list[pa.DataType], path: Path) -> pa.DataType:
    types = [type_ for type_ in types if not is_.is_null(type_)] or [pa.null()]
    if len(types) == 1:
        return types[0]
    types = [unwrapped(type_) for type_ in types]
    kinds = {kind(type_) for type_ in types}
    if kinds == {"struct"}:
        return pa.struct(_fields([children(type_) for type_ in types], path))
    if kinds == {"list"}:
        item = _field([children(type_)[0] for type_ in types], path)
        return with_children(types[0], [item]) if all(map(is_.is_map, types)) else pa.list_(item)
    if kinds & {"struct", "list", "union", "interval"}:
        raise SchemaError(f"column {dotted(path)!r} is {' and '.join(map(str, types))} in different files")
    if "binary" in kinds and kinds <= {"binary", "text"}:
        return pa.binary()
    if kinds == {"number"}:
        return _number(types)
    if kinds == {"date"}:
        return pa.date32()
    if kinds <= {"date", "timestamp"} or kinds in ({"time"}, {"duration"}):
        return _temporal(types)
    return pa.string()


def _number(types: list[pa.DataType]) -> pa.DataType:
    """With floats, the conversion itself refuses a value that no double holds."""
    if any(map(is_.is_floating, types)):
        return pa.float64()
    if all(map(is_.is_unsigned_integer, types)):
        return max(types, key=lambda type_: type_.bit_width)
    if all(map(is_.is_integer, types)):
        bits = max(type_.bit_width * (1 + is_.is_unsigned_integer(type_)) for type_ in types)
        if bits <= 64:
            return pa.type_for_alias(f"int{bits}")
    scale = max(0, *(getattr(type_, "scale", 0) for type_ in types))
    precision = scale + max(type_.precision - type_.scale if is_.is_decimal(type_) else 20 for type_ in types)
    if precision > 76:
        return pa.string()
    return pa.decimal128(precision, scale) if precision <= 38 else pa.decimal256(precision, scale)


def _temporal(types: list[pa.DataType]) -> pa.DataType:
    finest = max((type_ for type_ in types if not is_.is_date(type_)), key=lambda type_: TIME_UNITS.index(type_.unit))
    zones = {getattr(type_, "tz", None) for type_ in types}
    if len(zones) == 1:
        return finest
    return pa.string() if None in zones else pa.timestamp(finest.unit, "UTC")
