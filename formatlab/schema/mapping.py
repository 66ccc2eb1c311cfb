"""The one type mapping: to the nearest type that a format holds, and back.

A stored field that differs from the original carries a `Mark`, so reading can restore it.
"""

import dataclasses
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyarrow import types as is_

from formatlab.errors import SchemaError
from formatlab.schema import arrays
from formatlab.schema.convert import convert
from formatlab.schema.marks import Mark, without_marks
from formatlab.schema.recode import INTERVAL, Recoder
from formatlab.schema.types import TIME_UNITS, children, is_wrapper, kind, unwrapped, with_children

_RECODER = Recoder()


@dataclass(frozen=True)
class Storage:
    """What a format can hold."""

    holds: Callable[[pa.DataType], bool]
    """Whether its reader gives this very type back. Only the outermost level is judged: children are asked apart."""
    keeps_required: bool = True
    """Whether `not null` survives."""


def stored_field(field: pa.Field, storage: Storage) -> pa.Field:
    """`field` in the nearest type that holds all its values."""
    try:
        return _stored_field(field, storage)
    except SchemaError as error:
        raise SchemaError(f"column {field.name!r}: {error}") from None


def _stored_field(field: pa.Field, storage: Storage) -> pa.Field:
    nullable = field.nullable or not storage.keeps_required or is_wrapper(field.type)
    return pa.field(field.name, _stored_type(field.type, storage), nullable, field.metadata)


def _stored_type(type_: pa.DataType, storage: Storage) -> pa.DataType:
    if is_wrapper(type_):
        if storage.holds(type_) and (type_ == pa.uuid() or _stored_type(unwrapped(type_), storage) == unwrapped(type_)):
            return type_
        if isinstance(type_, pa.BaseExtensionType):
            return _stored_type(pa.string() if type_ == pa.uuid() else type_.storage_type, storage)
        return _stored_type(type_.value_type, storage)
    lowered = with_children(type_, [_stored_field(field, storage) for field in children(type_)])
    if storage.holds(lowered):
        return lowered
    for candidate in _stand_ins(type_):
        if is_.is_nested(candidate) or storage.holds(candidate):
            return _stored_type(candidate, storage)
    raise SchemaError(f"this format has no type that holds {type_}; drop the column or choose another format")


def _stand_ins(type_: pa.DataType) -> Iterator[pa.DataType]:
    """Types that hold every value of `type_`, the nearest first."""
    match kind(type_):
        case "number" if is_.is_integer(type_):
            yield from (wider for wider in (pa.int16(), pa.int32(), pa.int64()) if wider.bit_width > type_.bit_width)
            yield from (pa.decimal128(20, 0), pa.string())
        case "number" if is_.is_floating(type_):
            yield from (wider for wider in (pa.float32(), pa.float64()) if wider.bit_width > type_.bit_width)
        case "number":
            scale = max(type_.scale, 0)
            if (precision := max(type_.precision - type_.scale, 0) + scale) <= 38:
                yield pa.decimal128(precision, scale)
            yield pa.string()
        case "text" | "null":
            yield pa.string()
        case "binary":
            yield from (pa.binary(), pa.string())
        case "date":
            yield pa.date32()
        case "time":
            yield from (pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit) for unit in _from_unit(type_))
            yield pa.int64()
        case "timestamp":
            yield from (pa.timestamp(unit, tz) for unit in _from_unit(type_) for tz in (type_.tz, type_.tz and "UTC"))
        case "duration":
            yield pa.int64()
        case "interval":
            yield INTERVAL
        case "list" if not is_.is_list(type_):
            yield pa.list_(children(type_)[0].with_nullable(True))
        case "struct" if not type_.num_fields:
            yield pa.bool_()
        case "union":
            branches = [(f"field{number}", field.type) for number, field in enumerate(type_)]
            yield pa.struct([("tag", pa.int8()), *branches])


def _from_unit(type_: pa.DataType) -> tuple[str, ...]:
    return TIME_UNITS[TIME_UNITS.index(type_.unit) :]


def stored_schema(schema: pa.Schema, storage: Storage, first: pa.Table | None = None) -> pa.Schema:
    """The schema to write. The `first` rows give ordered dictionaries their order of categories."""
    fields = []
    for index, original in enumerate(without_marks(schema)):
        field = stored_field(original, storage)
        if field != original:
            ordered = is_.is_dictionary(original.type) and original.type.ordered
            chunks = first.column(index).chunks if ordered and first is not None else []
            field = Mark(original, field.type, chunks[0].dictionary if chunks else None).on(field)
        fields.append(field)
    return pa.schema(fields, schema.metadata)


@dataclass(frozen=True)
class Recoding:
    """Converts tables between their original and stored types, column by column."""

    schema: pa.Schema
    categories: Mapping[str, pa.Array] = dataclasses.field(default_factory=dict)

    def __call__(self, table: pa.Table) -> pa.Table:
        if table.schema.equals(self.schema, check_metadata=True):
            return table
        columns = [self._column(column, field) for column, field in zip(table.columns, self.schema, strict=True)]
        return arrays.make_table(self.schema, columns, table)

    def _column(self, column: pa.ChunkedArray, field: pa.Field) -> pa.ChunkedArray:
        if column.type == field.type:
            return column
        chunks = [convert(chunk, field.type, _RECODER, (field.name,)) for chunk in column.chunks]
        if field.name in self.categories:
            chunks = [_in_order(chunk, self.categories[field.name]) for chunk in chunks]
        return pa.chunked_array(chunks, field.type)


def _in_order(array: pa.Array, categories: pa.Array) -> pa.Array:
    """An ordered dictionary array over `categories`, followed by any that are new."""
    places, known = arrays.distinct(pa.concat_arrays([categories, array.dictionary]))
    indices = places[len(categories) :].take(array.indices).cast(array.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, known, ordered=True)


def restoring(stored: pa.Schema, asked: Mapping[str, Mark] | None = None) -> Recoding:
    """Back to the types that the marks in `stored` name or, for a file that keeps no marks, that were `asked` for."""
    fields, categories = [], {}
    for field in stored:
        if mark := Mark.of(field) if asked is None else asked.get(field.name):
            type_ = _restorable(field.type, mark.original.type, mark.stand_in)
            whole = type_ == mark.original.type
            field = pa.field(field.name, type_, mark.original.nullable if whole else field.nullable, field.metadata)
            if whole and mark.categories is not None:
                categories[field.name] = mark.categories
        fields.append(field)
    return Recoding(pa.schema(fields, stored.metadata), categories)


def _restorable(stored: pa.DataType, original: pa.DataType, stand_in: pa.DataType) -> pa.DataType:
    """As much of `original` as `stored` stands for. A file may lack a field, or a program may have changed one."""
    if stored == stand_in:
        return original
    if is_.is_struct(stored) and is_.is_struct(original) and is_.is_struct(stand_in):
        known = {want.name: (want.type, held.type) for want, held in zip(original, stand_in, strict=False)}
        fields = [f.with_type(_restorable(f.type, *known[f.name])) if f.name in known else f for f in stored]
        return pa.struct(fields)
    if is_.is_list(stored) and kind(original) == kind(stand_in) == "list":
        item, want, held = (children(type_)[0] for type_ in (stored, original, stand_in))
        return pa.list_(item.with_type(_restorable(item.type, want.type, held.type)))
    return stored
