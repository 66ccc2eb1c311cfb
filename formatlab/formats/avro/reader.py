"""One Avro file. Its schema, layout and boundaries are found without loading Numba."""

from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from formatlab.errors import DataError
from formatlab.formats.avro.container import after_markers, frames, read_header
from formatlab.formats.avro.program import Program, compile_program
from formatlab.formats.avro.schema import parse_json
from formatlab.formats.base import Input, Layout, Query, Reader, Span


class AvroReader(Reader):
    def __init__(self, source: Input) -> None:
        self._source = source
        self._header = read_header(source)

    def scan(self, query: Query) -> pa.RecordBatchReader:
        program = self._program(query)
        return pa.RecordBatchReader.from_batches(program.schema, self._batches(program, query))

    def read(self, query: Query) -> pa.Table:
        program = self._program(query)
        return pa.Table.from_batches(self._batches(program, query), program.schema)

    def boundary(self, offset: int, *, exact: bool = True) -> int:
        size = self._source.size
        first = next((frame for frame in frames(self._source, self._header, self._header.size) if frame.rows), None)
        for start in after_markers(self._source, self._header, max(offset, first.stop if first else size)):
            with suppress(DataError):  # the marker's bytes inside a value; or damage, which the span before will meet
                return next((frame.start for frame in frames(self._source, self._header, start) if frame.rows), size)
        return size

    def layout(self) -> Layout:
        rows = blocks = 0
        for frame in frames(self._source, self._header, self._header.size):
            rows, blocks = rows + frame.rows, blocks + 1
        return Layout(self._header.codec, rows, blocks)

    def _program(self, query: Query) -> Program:
        try:
            return compile_program(parse_json(self._header.schema), query.columns)
        except DataError as error:
            raise type(error)(f"the header at offset 0: {error}") from None

    def _batches(self, program: Program, query: Query) -> Iterator[pa.RecordBatch]:
        start, stop = query.span or (0, self._source.size)
        if (span := Span(max(start, self._header.size), stop)).start < stop:
            from formatlab.formats.avro.scan import Scan  # slow: it loads Numba

            yield from Scan(self._source, self._header, program, span, query.head)
