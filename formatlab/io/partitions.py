"""The `key=value` folders above a table's files, as columns."""

from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.io.sources import Piece
from formatlab.schema.resolver import exactly


def partition_schema(pieces: Sequence[Piece]) -> pa.Schema:
    """A key is an integer or a date if every folder's value is exactly that, and otherwise text."""
    keys = dict.fromkeys(key for piece in pieces for key in piece.partition)
    return pa.schema([(key, _type([piece.partition.get(key) for piece in pieces])) for key in keys])


def _type(values: list[str | None]) -> pa.DataType:
    for type_ in (pa.int64(), pa.date32()):
        with suppress(pa.ArrowInvalid):
            return exactly(pa.array(values, pa.string()), type_).type
    return pa.string()


def partition_row(piece: Piece, schema: pa.Schema) -> pa.Table:
    """The values of `piece` for the columns of `schema`, as one row."""
    try:
        values = [pa.array([piece.partition.get(field.name)], pa.string()).cast(field.type) for field in schema]
    except pa.ArrowException as error:
        raise SchemaError(f"a key=value folder does not fit its column's type: {error}") from None
    return pa.Table.from_arrays(values, schema=schema)


def with_partition(table: pa.Table, row: pa.Table) -> pa.Table:
    """`table` with the columns of `row` repeated, except any that the file holds itself."""
    for field, values in zip(row.schema, row.columns, strict=True):
        if field.name not in table.schema.names:
            table = table.append_column(field, pa.repeat(values[0], table.num_rows))
    return table
