"""What formatlab notes for itself in a field's metadata, under keys that start with `formatlab.`."""

import base64
from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from formatlab.errors import SchemaError

_OURS = b"formatlab."
_ORIGINAL = b"formatlab.original"


@dataclass(frozen=True)
class Mark:
    """The field that a stored one stands for. Users' files hold these, so their layout never changes.

    It is an Arrow stream in base64, whose first two columns have the original's type and the stand-in's. A dictionary
    has its values in a third, as one list, because a stream cannot tell a dictionary of an extension from the reverse.
    """

    original: pa.Field
    stand_in: pa.DataType
    categories: pa.Array | None = None
    """The order of an ordered dictionary."""

    def on(self, field: pa.Field) -> pa.Field:
        sink, type_ = pa.BufferOutputStream(), self.original.type
        fields = [self.original.with_name("").remove_metadata(), pa.field("", self.stand_in)]
        if pa.types.is_dictionary(type_):
            fields[0] = fields[0].with_type(pa.dictionary(type_.index_type, pa.int8(), type_.ordered))
            fields.append(pa.field("", pa.list_(type_.value_type)))
        with pa.ipc.new_stream(sink, schema := pa.schema(fields)) as stream:
            if self.categories is not None:
                listed = pa.ListArray.from_arrays([0, len(self.categories)], self.categories)
                stream.write(pa.record_batch([*(pa.nulls(1, each.type) for each in fields[:2]), listed], schema=schema))
        return marked(field, _ORIGINAL, base64.b64encode(sink.getvalue()))

    @classmethod
    def of(cls, field: pa.Field) -> Self | None:
        if (text := (field.metadata or {}).get(_ORIGINAL)) is None:
            return None
        try:
            rows = pa.ipc.open_stream(base64.b64decode(text)).read_all()
            original, stand_in = rows.field(0), rows.field(1).type
            if rows.num_columns == 2:
                return cls(original, stand_in)
            rows[2].validate(full=True)
            type_ = pa.dictionary(original.type.index_type, rows[2].type.value_type, original.type.ordered)
            return cls(original.with_type(type_), stand_in, rows[2][0].values if rows.num_rows else None)
        except (ValueError, TypeError, OSError, LookupError, AttributeError, pa.ArrowException):
            raise SchemaError(f"the record of column {field.name!r}'s original type is damaged") from None


def marked(field: pa.Field, key: bytes, value: bytes = b"1") -> pa.Field:
    return field.with_metadata({**(field.metadata or {}), key: value})


def without_marks(schema: pa.Schema) -> pa.Schema:
    return pa.schema([_without_marks(field) for field in schema], schema.metadata)


def _without_marks(field: pa.Field) -> pa.Field:
    if not field.metadata:
        return field
    kept = {key: value for key, value in field.metadata.items() if not key.startswith(_OURS)}
    return field.with_metadata(kept) if kept else field.remove_metadata()
