"""Which of the fields that a caller asks for a JSON text has. One that it lacks must not pass for a column of nulls."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import pyarrow as pa

from formatlab.formats.text.cells import ARRAY, OBJECT, Cells
from formatlab.formats.text.parsing import unwrapped
from formatlab.formats.text.syntax.json import Members

Path: TypeAlias = tuple[str | None, ...]
"""The keys that lead to a value. A last `None` stands for an object there, whatever its keys."""


def _members(kind: pa.DataType) -> Iterable[pa.Field]:
    while pa.types.is_list(kind):
        kind = kind.value_type
    return kind if pa.types.is_struct(kind) else ()


def paths(fields: Iterable[pa.Field], above: Path = ()) -> Iterator[Path]:
    for field in fields:
        yield (*above, field.name)
        yield from paths(_members(field.type), (*above, field.name))


def occurring(columns: dict[str, Cells], fields: Iterable[pa.Field], above: Path = ()) -> Iterator[Path]:
    """The paths of `fields` that occur in some objects, which are split into `columns`."""
    yield (*above, None)
    for field in fields:
        if field.name in columns:
            yield (*above, field.name)
            if inner := _members(field.type):
                cells = columns[field.name] if columns[field.name].json else unwrapped(columns[field.name])
                while cells.kinds == 1 << ARRAY:
                    cells = Members.of(cells).items
                if cells.kinds == 1 << OBJECT:
                    children = Members.of(cells).columns(frozenset(each.name for each in inner))
                    yield from occurring(children, inner, (*above, field.name))


def pruned(fields: Iterable[pa.Field], seen: set[Path], above: Path = ()) -> list[pa.Field]:
    """`fields` without those whose object occurs although their key never does."""
    kept = [field for field in fields if (*above, field.name) in seen or (*above, None) not in seen]
    return [field.with_type(_pruned_type(field.type, seen, (*above, field.name))) for field in kept]


def _pruned_type(kind: pa.DataType, seen: set[Path], path: Path) -> pa.DataType:
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(_pruned_type(kind.value_type, seen, path)))
    return pa.struct(pruned(kind, seen, path)) if pa.types.is_struct(kind) else kind
