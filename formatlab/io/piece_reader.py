"""Reading one file of a table, in its original types and with its partition columns."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

import pyarrow as pa

from formatlab.errors import FormatlabError
from formatlab.formats import Query
from formatlab.io.failures import naming
from formatlab.io.partitions import partition_row, with_partition
from formatlab.io.recognise import Opened, open_piece
from formatlab.io.sources import Piece
from formatlab.schema.convert import check_required
from formatlab.schema.filters import Condition, bind, comparable
from formatlab.schema.mapping import restoring, stored_field
from formatlab.schema.marks import Mark
from formatlab.schema.resolver import Resolver, exactly
from formatlab.schema.types import check_schema, kind


@dataclass(frozen=True)
class Request:
    """A caller's arguments, checked."""

    format: str | None = None
    options: Mapping[str, object] = field(default_factory=dict)
    columns: tuple[str, ...] | None = None
    filter: tuple[Condition, ...] = ()
    schema: pa.Schema | None = None
    types: Mapping[str, pa.DataType] = field(default_factory=dict)
    resolver: Resolver = field(default_factory=Resolver)
    head: int | None = None
    guess: bool = False

    @property
    def needed(self) -> frozenset[str] | None:
        """The columns of the result and the filter. None for all."""
        shown = self.columns if self.columns is not None or self.schema is None else self.schema.names
        return None if shown is None else frozenset((*shown, *(condition.column for condition in self.filter)))


class PieceReader:
    """`expected` holds the types that the caller is going to convert to, as far as it knows them."""

    def __init__(self, opened: Opened, piece: Piece, request: Request, expected: pa.Schema, keys: pa.Schema) -> None:
        self._opened = opened
        self._request = request
        self._expected = pa.schema(request.resolver.with_old_names(expected))
        self._partition = partition_row(piece, keys)
        needed = request.needed
        query = Query(
            columns=None if needed is None else needed.union(request.resolver.renames),
            span=piece.span,
            head=None if request.filter else request.head,
            guess=request.guess,
        )
        self._asked = None
        if not self.has_schema:
            storage = opened.format.storage(opened.format.write_options())
            held = [stored_field(each, storage) for each in self._expected]
            self._asked = {want.name: Mark(want, have.type) for want, have in zip(self._expected, held, strict=True)}
            query = replace(query, types=pa.schema(held) if held else None)
        if self.has_schema and request.filter and request.resolver.keeps_columns:
            query = replace(query, filter=tuple(self._for_statistics(opened.reader.scan(query).schema)))
        self._query = query
        self.from_folders: list[str] = []
        """After `scan`: the partition columns that the file does not hold itself."""

    @property
    def has_schema(self) -> bool:
        return self._opened.format.has_schema

    def read(self) -> pa.Table:
        table = self._opened.reader.read(self._query)
        return self._restoring(table.schema)(table)

    def scan(self) -> tuple[pa.Schema, Iterator[pa.Table]]:
        stream = self._opened.reader.scan(self._query)
        self.from_folders = [name for name in self._partition.column_names if name not in stream.schema.names]
        restore = self._restoring(stream.schema)
        schema = restore(pa.Table.from_batches([], stream.schema)).schema
        return schema, (restore(pa.Table.from_batches([batch])) for batch in stream)

    def _restoring(self, stored: pa.Schema) -> Callable[[pa.Table], pa.Table]:
        check_schema(stored)
        restore = restoring(stored, self._asked)

        def restored(table: pa.Table) -> pa.Table:
            table = restore(table)
            if not self.has_schema:  # the types were asked for, and nothing in the file vouches for them
                check_required(table)
            return with_partition(table, self._partition)

        return restored

    def _for_statistics(self, stored: pa.Schema) -> Iterator[Condition]:
        """The conditions that mean the same on the stored values, bound to the stored types."""
        originals = {each.name: each.type for each in restoring(stored).schema}
        originals |= {each.name: each.type for each in self._expected if each.name in originals}
        for condition in self._request.filter:
            if condition.column in originals and not condition.op.startswith("is"):
                original, held = originals[condition.column], comparable(stored.field(condition.column).type)
                if kind(original) == kind(held) and pa.types.is_floating(original) == pa.types.is_floating(held):
                    with suppress(FormatlabError, pa.ArrowException):
                        bound = bind(condition, original)
                        yield bound._replace(value=exactly(bound.value, held))


@contextmanager
def piece_reader(piece: Piece, request: Request, expected: pa.Schema, keys: pa.Schema) -> Iterator[PieceReader]:
    """Opens `piece`, and names it in any error inside the block."""
    with naming(piece.name), open_piece(piece, request.format, request.options) as opened:
        yield PieceReader(opened, piece, request, expected, keys)
