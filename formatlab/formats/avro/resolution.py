"""An Avro reader schema in the terms of the one resolver: an Arrow schema, former names and defaults."""

import struct
import uuid
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

import pyarrow as pa

from formatlab.errors import DataError, UsageError
from formatlab.formats.avro.schema import Node, parse
from formatlab.formats.avro.symbols import has_enum, with_symbols
from formatlab.schema.convert import dotted
from formatlab.schema.resolver import Resolver

Path = tuple[str, ...]
"""The names of struct fields from the top. A list adds nothing, and a map adds `value`."""

_JSON_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "int": (int,),
    "long": (int,),
    "float": (int, float, str),  # text for NaN and the infinities
    "double": (int, float, str),
    "array": (list,),
    "map": (dict,),
    "record": (dict,),
}
_MISFITS = (ValueError, KeyError, OverflowError, struct.error)


def translate(reader_schema: dict[str, Any]) -> tuple[pa.Schema, dict[Path, list[str]], dict[Path, Any]]:
    """The schema, the former names of each field that has some, and each default as a Python value."""
    try:
        root = parse(reader_schema)
    except DataError as error:
        raise UsageError(f"wrong schema=: {error}") from None
    aliases, defaults = {}, {}
    for path, declared, node in _fields(root, ()):
        if former := declared.get("aliases"):
            if not isinstance(former, list) or not all(isinstance(name, str) for name in former):
                raise UsageError(f"the aliases of {'.'.join(path)!r} in the Avro schema must be a list of names")
            aliases[path] = list(former)
        if "default" in declared:
            try:
                defaults[path] = _value(node, declared["default"])
            except _MISFITS as error:
                raise UsageError(f"the default of {'.'.join(path)!r} in the Avro schema is wrong: {error}") from None
    return pa.schema(list(root.type)), aliases, defaults


def resolver_for(reader_schema: dict[str, Any], given: Resolver) -> tuple[pa.Schema, Resolver]:
    """The schema, and a resolver with its aliases, defaults and symbols. What the caller has `given` comes first."""
    schema, aliases, defaults = translate(reader_schema)
    renames = {dotted((*path[:-1], old)): dotted(path) for path, olds in aliases.items() for old in olds}
    root = parse(reader_schema)
    return schema, Resolver(
        {**renames, **given.renames},
        {**{dotted(path): value for path, value in defaults.items()}, **given.defaults},
        finish=partial(with_symbols, root) if has_enum(root) else None,
    )


def enum_symbols(root: Node) -> dict[Path, set[str]]:
    """The symbols that each field with an enum allows, which its Arrow type does not show."""

    def symbols(node: Node) -> set[str]:
        return set() if node.kind == "record" else set(node.symbols).union(*map(symbols, node.children))

    return {path: found for path, _, node in _fields(root, ()) if (found := symbols(node))}


def _fields(node: Node, path: Path) -> Iterator[tuple[Path, dict[str, Any], Node]]:
    for index, child in enumerate(node.children):
        here = (*path, node.type.field(index).name) if node.kind == "record" else path
        if node.kind == "record":
            yield here, node.declarations[index] if node.declarations else {}, child
        yield from _fields(child, here)


def _value(node: Node, default: Any) -> Any:
    """A default from its spelling in JSON. In a union, it belongs to the first branch that it fits."""
    if default is None and node.null_index is not None:
        return None
    if node.kind == "union":
        for branch in node.children:
            try:
                return _value(branch, default)
            except _MISFITS:
                continue
        raise ValueError(f"{default!r} fits no branch of its union")
    if type(default) not in _JSON_TYPES.get(node.kind, (str,)) or (node.kind == "enum" and default not in node.symbols):
        raise ValueError(f"{default!r} is no value of its {node.kind}")
    match node.kind:
        case "record":
            return {
                field.name: _value(child, default[entry["name"]] if entry["name"] in default else entry["default"])
                for field, child, entry in zip(node.type, node.children, node.declarations, strict=True)
            }
        case "array":
            return [_value(node.children[0], item) for item in default]
        case "map":
            return [(key, _value(node.children[0].children[1], value)) for key, value in default.items()]
        case "bytes" | "fixed":
            return _from_bytes(node, default.encode("latin-1"))
        case "string":
            return default if node.type == pa.string() else uuid.UUID(default)
        case "int" | "long" | "float" | "double":
            # As a scalar, so that a day stays a day and a nanosecond survives.
            return pa.scalar(float(default) if node.kind in ("float", "double") else default, node.type)
    return default


def _from_bytes(node: Node, data: bytes) -> Any:
    if node.kind == "fixed" and len(data) != node.size:
        raise ValueError(f"it has {len(data)} bytes instead of {node.size}")
    if pa.types.is_decimal(node.type):
        return Decimal(f"{int.from_bytes(data, 'big', signed=True)}E-{node.type.scale}")
    if pa.types.is_interval(node.type):
        months, days, milliseconds = struct.unpack("<3I", data)
        return pa.MonthDayNano((months, days, milliseconds * 1_000_000))
    return uuid.UUID(bytes=data) if node.type == pa.uuid() else data
