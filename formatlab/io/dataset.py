"""Reading the files of a table as one: a common schema, then resolving, filtering and selecting."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa

from formatlab.errors import UsageError, note, unknown
from formatlab.formats.base import FORCED, INFERRED
from formatlab.io.failures import naming
from formatlab.io.partitions import partition_row, partition_schema
from formatlab.io.piece_reader import Request, piece_reader
from formatlab.io.recognise import by_name, is_blank
from formatlab.io.sources import Piece
from formatlab.schema.filters import Condition, bind, matching
from formatlab.schema.marks import marked, without_marks
from formatlab.schema.resolver import Resolver
from formatlab.schema.types import kind
from formatlab.schema.unify import lacking, unify
from formatlab.threads import ordered_map


@dataclass(frozen=True)
class _Shape:
    """Turns what a file gave into the result."""

    resolver: Resolver
    schema: pa.Schema
    """The columns of the result and the filter."""
    filter: tuple[Condition, ...]
    shown: list[str]

    def __call__(self, table: pa.Table) -> pa.Table:
        table = self.resolver.resolve(table, self.schema)
        return matching(table, self.filter, self.shown)


class Dataset:
    def __init__(self, pieces: Sequence[Piece], request: Request) -> None:
        request = _as_split(request, pieces)
        if request.schema is not None:
            request = replace(request, schema=_with_types(request.schema, request))
        if len(pieces) > 1:
            pieces = [piece for piece in pieces if piece.span or not is_blank(piece)] or pieces[:1]
            request = replace(request, guess=False)
        self.pieces = pieces
        self._request = request
        self._asked = _with_types(pa.schema(request.types), request) if request.schema is None else request.schema
        keys = partition_schema(pieces)
        self._keys = pa.schema([self._asked.field(key.name) if key.name in self._asked.names else key for key in keys])

    def read(self) -> pa.Table:
        if self._request.filter or self._request.head is not None:
            return self.scan().read_all()
        tables = self._read([(piece, self._asked_of(piece)) for piece in self.pieces])
        shape = self._shape([table.schema for table, _ in tables])
        # Text that one file parsed as 1.5 and another could not is read again, so that it stays "1.50".
        again = {
            index: (self.pieces[index], self._expected(table.schema, shape.schema))
            for index, (table, has_schema) in enumerate(tables)
            if len(tables) > 1 and not has_schema and self._differs(table.schema, shape.schema)
        }
        for index, reread in zip(again, self._read(list(again.values())), strict=True):
            tables[index] = reread
        shaped = []
        for piece, (table, _) in zip(self.pieces, tables, strict=True):
            with naming(piece.name):
                shaped.append(shape(table))
        return pa.concat_tables(shaped) if shape.shown else _no_columns(sum(map(len, shaped)))

    def scan(self) -> pa.RecordBatchReader:
        steps = self._scan()
        schema = next(steps)
        return pa.RecordBatchReader.from_batches(schema, _first_rows(steps, self._request.head))

    def schemas(self) -> tuple[pa.Schema, list[pa.Schema]]:
        """The schema of the table, and the types to read each piece with."""
        if self._request.schema is not None:
            return self._shape([]).schema, [self._asked_of(piece) for piece in self.pieces]
        own = [self._schema_of(piece) for piece in self.pieces]
        whole = self._shape(own).schema
        return whole, [self._expected(schema, whole) for schema in own]

    def _asked_of(self, piece: Piece) -> pa.Schema:
        if piece.schema is None:
            return self._asked
        if self._request.schema is not None:
            return self._expected(piece.schema, self._asked)
        own = without_marks(pa.schema(self._request.resolver.renamed(piece.schema)))  # pieces of several tables
        return self._expected(piece.schema, _with_types(own, self._request, strict=False))

    def _read(self, jobs: list[tuple[Piece, pa.Schema]]) -> list[tuple[pa.Table, bool]]:
        def read(job: tuple[Piece, pa.Schema]) -> tuple[pa.Table, bool]:
            with piece_reader(job[0], self._request, job[1], self._keys) as reader:
                return reader.read(), reader.has_schema

        # Few files each use all cores; many take a core each. An open file may be behind several pieces.
        together = len(jobs) >= 4 * pa.cpu_count() and all(piece.file is None for piece, _ in jobs)
        return list(ordered_map(read, jobs) if together and not _is_slight(jobs[-1][0]) else map(read, jobs))

    def _scan(self) -> Iterator[pa.Schema | pa.RecordBatch]:
        """The result's schema, then its batches."""
        shape = None
        expected = [self._asked_of(self.pieces[0])]
        if len(self.pieces) > 1:
            whole, expected = self.schemas()
            shape = self._bound(whole)
            yield shape(pa.Table.from_batches([], whole)).schema
        for piece, types in zip(self.pieces, expected, strict=True):
            with piece_reader(piece, self._request, types, self._keys) as reader:
                schema, tables = reader.scan()
                if shape is None:
                    shape = self._shape([schema])
                    yield shape(pa.Table.from_batches([], schema)).schema
                if self._may_match(piece, reader.from_folders, shape):
                    for table in tables:
                        yield from (batch for batch in shape(table).to_batches() if batch.num_rows)

    def _schema_of(self, piece: Piece, request: Request | None = None) -> pa.Schema:
        with piece_reader(piece, request or self._request, self._asked_of(piece), self._keys) as reader:
            return reader.scan()[0]

    def _expected(self, own: pa.Schema, whole: pa.Schema) -> pa.Schema:
        """`whole`, with the marks that tell a text reader how it parsed this file's columns."""
        have = {field.name: field for field in self._request.resolver.renamed(own)}
        if self._request.schema is None:
            whole = [marked(field, INFERRED) for field in whole]
        return pa.schema([have[f.name] if f.name in have and have[f.name].type == f.type else f for f in whole])

    def _differs(self, own: pa.Schema, whole: pa.Schema) -> bool:
        types = dict(zip(whole.names, whole.types, strict=True))
        fields = self._request.resolver.renamed(own)
        return any(field.type not in (types.get(field.name, field.type), pa.null()) for field in fields)

    def _may_match(self, piece: Piece, keys: list[str], shape: _Shape) -> bool:
        """Whether the filter lets this file's `key=value` folders through."""
        on_keys = [condition for condition in shape.filter if condition.column in keys and shape.resolver.keeps_columns]
        on_keys = [c for c in on_keys if self._keys.field(c.column).type == shape.schema.field(c.column).type]
        return not on_keys or bool(matching(partition_row(piece, self._keys), on_keys, []).num_rows)

    def _shape(self, schemas: Sequence[pa.Schema]) -> _Shape:
        request = self._request
        if request.schema is not None:
            return self._bound(request.schema)
        renamed = [pa.schema(request.resolver.renamed(schema), schema.metadata) for schema in schemas]
        with naming(f"{self.pieces[0].name} and the files beside it"):
            whole = unify(renamed)
        for name in (*(request.columns or ()), *(each.column for each in request.filter), *request.types):
            if name not in whole.names and (request.needed is None or name in request.needed):
                everything = self._schema_of(self.pieces[0], replace(request, columns=None, filter=(), head=1000))
                with naming(self.pieces[0].name):
                    raise UsageError(unknown("column", name, everything.names))
        _note_differences([schema for schema in renamed if schema != whole], whole, request.resolver)
        return self._bound(_with_types(whole, request, strict=False))

    def _bound(self, whole: pa.Schema) -> _Shape:
        request = self._request
        fields = {field.name: field for field in without_marks(whole)}
        shown = list(fields if request.columns is None else request.columns)
        names = dict.fromkeys((*shown, *(condition.column for condition in request.filter)))
        for name in names:
            if name not in fields:
                raise UsageError(unknown("column", name, fields))
        return _Shape(
            replace(request.resolver, fill=request.resolver.fill or request.schema is None),
            pa.schema([fields[name] for name in names], whole.metadata),
            tuple(bind(condition, fields[condition.column].type) for condition in request.filter),
            shown,
        )


def _is_slight(piece: Piece) -> bool:
    """A small, local file of rows is mostly work for Python, at which threads only get in each other's way."""
    format_, _ = by_name(piece.name)
    return bool(format_ and not format_.columnar and piece.filesystem is None and piece.size() < 256 << 10)


def _as_split(request: Request, pieces: Sequence[Piece]) -> Request:
    """`request`, with what `splits` settled for its pieces."""
    first, resolver = pieces[0], request.resolver
    alike = all(piece.schema == first.schema for piece in pieces)
    if any(piece.resolver for piece in pieces):
        if not (alike and first.resolver) or resolver != Resolver():
            raise UsageError("splits gave these pieces renames or defaults; read them on their own, with no others")
        request = replace(request, resolver=first.resolver)
    if request.schema is not None or first.schema is None or not alike:
        return request
    schema = pa.schema(resolver.renamed(first.schema), first.schema.metadata)
    return replace(request, schema=schema, resolver=replace(request.resolver, fill=first.in_union))


def _with_types(schema: pa.Schema, request: Request, strict: bool = True) -> pa.Schema:
    for name, type_ in request.types.items():
        if (index := schema.get_field_index(name)) >= 0:
            schema = schema.set(index, marked(schema.field(index).with_type(type_), FORCED))
        elif strict:
            raise UsageError(unknown("column", name, schema.names))
    return schema


def _note_differences(schemas: list[pa.Schema], whole: pa.Schema, resolver: Resolver) -> None:
    filled = dict.fromkeys(name for schema in schemas for name in lacking(schema, whole))
    if names := [repr(name) for name in filled if name not in resolver.defaults]:
        note(f"filled with nulls where a file lacks the column: {', '.join(names)}")
    text = {field.name for field in whole if kind(field.type) == "text"}
    mixed = {
        f.name: None for schema in schemas for f in schema if f.name in text and kind(f.type) not in ("text", "null")
    }
    if mixed:
        note(f"read as text because parts of the input disagree on the type: {', '.join(map(repr, mixed))}")


def _first_rows(steps: Iterator[pa.Schema | pa.RecordBatch], head: int | None) -> Iterator[pa.RecordBatch]:
    for batch in steps:
        if head is not None:
            batch = batch.slice(0, min(head, batch.num_rows))
            head -= batch.num_rows
        yield batch
        if head == 0:
            return


def _no_columns(rows: int) -> pa.Table:
    """Arrow's concatenation forgets the length of tables without columns."""
    return pa.Table.from_arrays([pa.nulls(rows)], [""]).select([])
