"""The one resolver: reads data of one schema as another, by name, and never changes a value."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
from pyarrow import types as is_

from formatlab.errors import SchemaError
from formatlab.schema import arrays
from formatlab.schema.compare import same_values
from formatlab.schema.convert import Path, cast, check_required, convert, dotted
from formatlab.schema.recode import Recoder
from formatlab.schema.types import children, kind, unwrapped, with_children
from formatlab.schema.unions import resolve_union

_MOMENTS = {"date", "timestamp"}
_NESTED = {"list", "struct", "union"}


@dataclass(frozen=True)
class Resolver:
    renames: Mapping[str, str] = field(default_factory=dict)
    """Old name to new name. A nested field is `parent.name`, with the parent's new name."""
    defaults: Mapping[str, object] = field(default_factory=dict)
    """The value of a field that the data lacks."""
    fill: bool = False
    """Whether a lacking field without a default is null, as in a union of files, rather than an error."""
    finish: Callable[[pa.Table], pa.Table] | None = None
    """Applies what a schema says and Arrow's types cannot, such as the symbols of an Avro enum."""

    @property
    def keeps_columns(self) -> bool:
        """Whether a column keeps its name and values, so that a filter on it may be judged before resolving."""
        return not self.renames and not self.finish

    def resolve(self, table: pa.Table, schema: pa.Schema) -> pa.Table:
        table = self._in_types(table, schema)
        return self.finish(table) if self.finish else table

    def _in_types(self, table: pa.Table, schema: pa.Schema) -> pa.Table:
        if not self.renames and table.schema == schema:
            same = table.schema.equals(schema, check_metadata=True)
            return table if same else arrays.make_table(schema, table.columns, table)
        found = dict(zip(self.new_names(table.column_names, ()), table.columns, strict=True))
        columns = []
        for wanted in schema:
            chunks = found[wanted.name].chunks if wanted.name in found else [self._lacking(wanted, len(table), ())]
            converted = [convert(chunk, wanted.type, self, (wanted.name,)) for chunk in chunks]
            columns.append(pa.chunked_array(converted, wanted.type))
        check_required(table := arrays.make_table(schema, columns, table))
        return table

    def new_names(self, names: list[str], path: Path) -> list[str]:
        """What the fields of the struct at `path` are called after the renames. A name already in use stays put."""
        if not self.renames:
            return names
        asked = {name: self._new_name(name, path) for name in names}
        taken = {name for name, new in asked.items() if name == new}
        renamed = [name if new in taken else new for name, new in asked.items()]
        if len(set(renamed)) < len(renamed):
            raise SchemaError(f"the renames give two fields of {dotted(path) or 'the table'} the same name")
        return renamed

    def _new_name(self, name: str, path: Path) -> str:
        new = self.renames.get(dotted((*path, name)))
        return name if new is None else new.removeprefix(dotted((*path, "")))

    def renamed(self, fields: Iterable[pa.Field], path: Path = ()) -> list[pa.Field]:
        """`fields` under their new names, at every depth."""
        fields = list(fields)
        if not self.renames:
            return fields
        names = self.new_names([each.name for each in fields], path)
        return [
            each.with_name(name).with_type(self._inside(each.type, (*path, name), forward=True))
            for each, name in zip(fields, names, strict=True)
        ]

    def with_old_names(self, fields: Iterable[pa.Field], path: Path = ()) -> list[pa.Field]:
        """`fields`, and each also under the names that it may have in a file."""
        if not self.renames:
            return list(fields)
        by_name = {
            each.name: each.with_type(self._inside(each.type, (*path, each.name), forward=False)) for each in fields
        }
        prefix = dotted((*path, ""))
        olds = [old.removeprefix(prefix) for old in self.renames if old.startswith(prefix)]
        former = {old: by_name[new].with_name(old) for old in olds if (new := self._new_name(old, path)) in by_name}
        return list((by_name | former).values())

    def _inside(self, type_: pa.DataType, path: Path, *, forward: bool) -> pa.DataType:
        fields = children(type_)
        if kind(type_) == "struct":
            return with_children(type_, self.renamed(fields, path) if forward else self.with_old_names(fields, path))
        return with_children(type_, [each.with_type(self._inside(each.type, path, forward=forward)) for each in fields])

    def _lacking(self, wanted: pa.Field, rows: int, path: Path) -> pa.Array:
        name = dotted((*path, wanted.name))
        if name not in self.defaults and not self.fill:
            raise SchemaError(
                f"there is no field {name!r}; say what it was called with renames=, or give it a value with defaults="
            )
        if (default := self.defaults.get(name)) is None:
            return pa.nulls(rows, wanted.type)
        try:
            # A flat default keeps its own type, so that converting it is checked like any other value.
            return pa.repeat(pa.scalar(default, wanted.type if kind(wanted.type) in ("list", "struct") else None), rows)
        except (pa.ArrowException, OverflowError) as error:
            raise SchemaError(f"the default for {name!r} is no {wanted.type}: {error}") from None

    def member(self, members: dict[str, pa.Array], field: pa.Field, parent: pa.Array, path: Path) -> pa.Array:
        found = dict(zip(self.new_names(list(members), path), members.values(), strict=True))
        if field.name in found:
            return found[field.name]
        present = arrays.is_valid(parent)
        return arrays.spread(self._lacking(field, int(present.sum()), path), present)

    def leaf(self, array: pa.Array, target: pa.DataType, path: Path) -> pa.Array:
        if is_.is_union(array.type) or is_.is_union(target):
            return resolve_union(array, target, lambda values, type_: convert(values, type_, self, path))
        return exactly(array, target)


def exactly(array: pa.Array, target: pa.DataType) -> pa.Array:
    """A flat array as `target`, if converting it back gives the same values. Otherwise `ArrowInvalid`."""
    kinds = {kind(array.type), kind(target)}
    if kinds & _NESTED or (len(kinds) == 2 and "text" not in kinds and kinds != _MOMENTS):
        raise pa.ArrowInvalid("they are different kinds of value")
    if kinds <= _MOMENTS and _has_zone(array.type) != _has_zone(target):
        raise pa.ArrowInvalid("only one of them has a time zone")
    converted = _cast(array, target)
    # Arrow reads ISO dates and times strictly, in more spellings than it writes.
    parsed = kind(array.type) == "text" and kind(target) in _MOMENTS
    if not parsed and not same_values(_cast(converted, array.type), array):
        raise pa.ArrowInvalid("a value would change")
    return converted


def _has_zone(type_: pa.DataType) -> bool:
    return getattr(type_, "tz", None) is not None


def _cast(array: pa.Array, target: pa.DataType) -> pa.Array:
    if pa.uuid() in (array.type, target) and "text" in (kind(array.type), kind(target)):
        return Recoder().leaf(array, target, ())
    types = unwrapped(array.type), unwrapped(target)
    if any(map(is_.is_decimal, types)) and not all(map(is_.is_decimal, types)) and kind(target) == kind(array.type):
        if is_.is_integer(types[1]):
            return cast(array, target)
        return cast(array, pa.string()).cast(target)  # a double stands for its shortest spelling
    # Arrow's safe cast refuses integers past 2**53 even where the double is exact; the way back checks them.
    return cast(array, target, safe=not (is_.is_integer(types[0]) and is_.is_floating(types[1])))
