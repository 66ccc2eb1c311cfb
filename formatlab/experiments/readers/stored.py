"""A table as a stock reader finds it in one of our files: stand-in types, and only the names that the format allows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from formatlab.experiments.readers.base import Ask
from formatlab.experiments.results import Cell
from formatlab.formats import FORMATS
from formatlab.formats.avro import avro_schema
from formatlab.io.writing import write
from formatlab.schema.mapping import Recoding, stored_schema
from formatlab.schema.marks import without_marks
from formatlab.schema.types import children, kind, with_children

FieldPath: TypeAlias = tuple[str, ...]


def write_scratch(table: pa.Table, path: Path, format_: str, **options: Any) -> None:
    """Through an open file, which is not synced."""
    with path.open("wb") as file:
        write(table, file, format=format_, **options)


def write_like(cell: Cell, table: pa.Table, stem: Path) -> Path:
    """`table` with the format, codec and options of `cell`."""
    path = stem.with_name(stem.name + cell.suffix)
    write_scratch(table, path, cell.format, compression=cell.codec, compression_level=cell.level, **cell.options)
    return path


def field_paths(fields: Iterable[pa.Field], parent: FieldPath = ()) -> dict[FieldPath, pa.Field]:
    """Every column and struct member by its names from the top. Lists and maps add none."""
    found = {}
    for field in fields:
        found[*parent, field.name] = field
        found |= field_paths(_members(field.type), (*parent, field.name))
    return found


def holds_structs(type_: pa.DataType) -> bool:
    return kind(_inside_lists(type_)) == "struct"


def _inside_lists(type_: pa.DataType) -> pa.DataType:
    return _inside_lists(children(type_)[0].type) if kind(type_) == "list" else type_


def _members(type_: pa.DataType) -> list[pa.Field]:
    return children(_inside_lists(type_)) if holds_structs(type_) else []


def stored_names(schema: pa.Schema, format_: str) -> dict[FieldPath, FieldPath]:
    """What each field is called in a file."""

    def walk(fields: list[pa.Field], path: FieldPath, stored: FieldPath) -> Iterator[tuple[FieldPath, FieldPath]]:
        for field, name in zip(fields, _legal([field.name for field in fields], format_), strict=True):
            yield (*path, field.name), (*stored, name)
            yield from walk(_members(field.type), (*path, field.name), (*stored, name))

    return dict(walk(list(schema), (), ()))


def _legal(names: list[str], format_: str) -> list[str]:
    if format_ != "avro" or not names:
        return names
    return [field["name"] for field in avro_schema(pa.schema([(name, pa.null()) for name in names]))["fields"]]


def _in_stand_ins(schema: pa.Schema, format_: str) -> pa.Schema:
    adapter = FORMATS[format_]
    return without_marks(stored_schema(schema, adapter.storage(adapter.write_options())))


def with_stand_ins(table: pa.Table, format_: str) -> pa.Table:
    return Recoding(_in_stand_ins(table.schema, format_))(table)


def _respelt(schema: pa.Schema, format_: str) -> pa.Schema:
    def fields(group: list[pa.Field]) -> list[pa.Field]:
        names = _legal([field.name for field in group], format_)
        return [field.with_name(name).with_type(inside(field.type)) for field, name in zip(group, names, strict=True)]

    def inside(type_: pa.DataType) -> pa.DataType:
        if kind(type_) == "struct":
            return with_children(type_, fields(children(type_)))
        return with_children(type_, [field.with_type(inside(field.type)) for field in children(type_)])

    return pa.schema(fields(list(schema)))


def as_stored(ask: Ask, other: pa.Schema) -> Ask:
    """`ask` in the terms of the files. Its aliases are names in the `other` schema."""
    if ask.schema is None:
        return ask
    schema = _respelt(_in_stand_ins(ask.schema, ask.format), ask.format)
    if ask.format == "csv":  # it holds nested values as JSON text
        schema = pa.schema([f.with_type(pa.string()) if pa.types.is_nested(f.type) else f for f in schema])
    names = stored_names(ask.schema, ask.format)
    others = {path[-1]: stored[-1] for path, stored in stored_names(other, ask.format).items()} if ask.aliases else {}
    return replace(
        ask,
        schema=schema,
        defaults={names[path]: value for path, value in ask.defaults.items() if path in names},
        aliases={names[path]: others[name] for path, name in ask.aliases.items()},
    )
