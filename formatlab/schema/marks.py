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

    It is an Arrow stream in base64 with two columns, the original and the stand-in, and no rows.
    """

    original: pa.Field
    stand_in: pa.DataType
    categories: pa.Array | None = None
    """The order of an ordered dictionary."""

    def on(self, field: pa.Field) -> pa.Field:
        sink = pa.BufferOutputStream()
        schema = pa.schema([self.original.with_name("").remove_metadata(), pa.field("", self.stand_in)])
        with pa.ipc.new_stream(sink, schema) as stream:
            if self.categories is not None:
                indices = pa.nulls(0, self.original.type.index_type)
                empty = pa.DictionaryArray.from_arrays(indices, self.categories, ordered=True)
                stream.write(pa.record_batch([empty, pa.nulls(0, self.stand_in)], schema=schema))
        return marked(field, _ORIGINAL, base64.b64encode(sink.getvalue()))

    @classmethod
    def of(cls, field: pa.Field) -> Self | None:
        if (text := (field.metadata or {}).get(_ORIGINAL)) is None:
            return None
        try:
            rows = pa.ipc.open_stream(base64.b64decode(text)).read_all()
            rows.validate(full=True)
            return cls(rows.field(0), rows.field(1).type, next((each.dictionary for each in rows[0].chunks), None))
        except (ValueError, OSError, LookupError, AttributeError, pa.ArrowException):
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
