"""`read` and `scan`."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from formatlab.errors import UsageError
from formatlab.io.dataset import Dataset
from formatlab.io.piece_reader import Request
from formatlab.io.sources import Source, find_pieces
from formatlab.schema.filters import conditions
from formatlab.schema.resolver import Resolver
from formatlab.schema.types import check_schema, parse_type
from formatlab.schema.where import parse_where

_ARGUMENTS = ("format", "columns", "filter", "schema", "types", "renames", "defaults")


def read(
    source: Source,
    *,
    format: str | None = None,
    columns: Sequence[str] | None = None,
    filter: Iterable[Sequence[Any]] | str | None = None,
    schema: pa.Schema | dict[str, Any] | None = None,
    **options: Any,
) -> pa.Table:
    """Read a file, a folder, a glob, a URL, an open file, a piece from `splits`, or a list of them.

    Args:
        format: Needed only where neither the first bytes nor the suffix tell.
        columns: The columns to give, in this order.
        filter: `(column, op, value)` triples that must all hold, or text such as `"origin = 'JFK' and month >= 6"`.
        schema: The schema of the result, Arrow's or Avro's. Fields are matched by name, and no value changes.
        options: `types` (column to type), `renames` (old name to new), `defaults` (for fields that a file lacks),
            `head` (the most rows), `storage_options` (for a URL), and the format's own.
    """
    return open_dataset(source, format=format, columns=columns, filter=filter, schema=schema, **options).read()


def scan(
    source: Source,
    *,
    format: str | None = None,
    columns: Sequence[str] | None = None,
    filter: Iterable[Sequence[Any]] | str | None = None,
    schema: pa.Schema | dict[str, Any] | None = None,
    **options: Any,
) -> pa.RecordBatchReader:
    """As `read`, batch by batch in bounded memory. Text without a `schema` is read twice, first for its types."""
    return open_dataset(source, format=format, columns=columns, filter=filter, schema=schema, **options).scan()


def open_dataset(source: Source, *, storage_options: Mapping[str, Any] | None = None, **arguments: Any) -> Dataset:
    request = make_request(**arguments)
    return Dataset(find_pieces(source, storage_options), request)


def make_request(
    *,
    format: str | None = None,
    columns: Sequence[str] | None = None,
    filter: Iterable[Sequence[Any]] | str | None = None,
    schema: Any = None,
    types: Mapping[str, pa.DataType | str] | None = None,
    renames: Mapping[str, str] | None = None,
    defaults: Mapping[str, object] | None = None,
    head: int | None = None,
    guess: bool = False,
    **options: object,
) -> Request:
    for name in options:  # or it would pass for an option of the format
        if close := difflib.get_close_matches(name, _ARGUMENTS, 1, 0.85):
            raise UsageError(f"unknown argument {name!r}; did you mean {close[0]!r}?")
    for name, value in (("types", types), ("renames", renames), ("defaults", defaults)):
        if not isinstance(value, Mapping | None):
            raise UsageError(f"{name}= takes a dict by column name, not a {type(value).__name__}")
    resolver = Resolver(dict(renames or {}), dict(defaults or {}))
    if isinstance(schema, dict):
        from formatlab.formats.avro.resolution import resolver_for

        if "type" not in schema:
            raise UsageError("a dict given as schema= is an Avro schema; for columns and their types, use types=")
        schema, resolver = resolver_for(schema, resolver)
    if schema is not None:
        if not hasattr(schema, "__arrow_c_schema__"):
            raise UsageError(f"schema= takes an Arrow schema or an Avro schema's dict, not a {type(schema).__name__}")
        check_schema(schema := schema if isinstance(schema, pa.Schema) else pa.schema(schema))
    if head is not None and not (hasattr(head, "__index__") and head >= 0):
        raise UsageError(f"head is a number of rows, and cannot be {head!r}")
    return Request(
        format=format,
        options=options,
        columns=None if columns is None else tuple(dict.fromkeys([columns] if isinstance(columns, str) else columns)),
        filter=conditions(parse_where(filter) if isinstance(filter, str) else filter),
        schema=schema,
        types={name: parse_type(type_) for name, type_ in (types or {}).items()},
        resolver=resolver,
        head=head,
        guess=guess,
    )
