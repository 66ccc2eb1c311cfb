"""Reading a SequenceFile on all cores."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pyarrow as pa

from formatlab.errors import DataError
from formatlab.formats.base import Input, Layout, Query, Reader, Span
from formatlab.formats.sequencefile.columns import to_array, to_lines
from formatlab.formats.sequencefile.contents import PREFIX, contents_of
from formatlab.formats.sequencefile.cursor import damaged
from formatlab.formats.sequencefile.header import read_header
from formatlab.formats.sequencefile.options import ReadOptions
from formatlab.formats.sequencefile.runs import BlockRun, RecordRun, Records, block_counts, block_runs, record_runs
from formatlab.formats.sequencefile.writables import TEXT, Writable, writable_of
from formatlab.threads import ordered_map

_SEARCH = 128 << 10

Run = BlockRun | RecordRun


class SequenceFileReader(Reader):
    def __init__(self, source: Input, options: ReadOptions) -> None:
        self._source = source
        self._header, self._body = read_header(source)
        self._contents = contents_of(self._header)
        self._schema = self._contents.schema
        self._writables: dict[str, Writable] = {}
        sides = (self._contents.key, self._header.key_class), (self._contents.value, self._header.value_class)
        for name, class_name in sides:
            if name is None:
                continue
            if options.binary_text and writable_of(class_name) == TEXT:
                self._schema = self._schema.set(self._schema.get_field_index(name), pa.field(name, pa.binary()))
            self._writables[name] = replace(writable_of(class_name), type=self._schema.field(name).type)

    def scan(self, query: Query) -> pa.RecordBatchReader:
        fields = [field for field in self._schema if query.columns is None or field.name in query.columns]
        schema = pa.schema(fields, self._schema.metadata)
        return pa.RecordBatchReader.from_batches(schema, self._batches(schema, query))

    def boundary(self, offset: int, *, exact: bool = True) -> int:
        sync, size = self._header.sync, self._source.size
        at = max(offset, self._body + 1)  # no rows come before a sync that follows the header
        while at < size:
            found: int = self._source.read(at, _SEARCH + len(sync)).to_pybytes().find(sync)
            if found < 0:
                at += _SEARCH
            elif self._source.read(at + found + len(sync), len(sync)).to_pybytes() in (b"", sync):
                at += found + len(sync)  # and none come after this one
            else:
                return at + found
        return size

    def layout(self) -> Layout:
        header = self._header
        details = {"key class": header.key_class, "value class": header.value_class}
        if header.codec_class:
            details["granularity"] = "block" if header.in_blocks else "record"
        if self._contents.rows:
            details["values"] = f"rows as {self._contents.rows.upper()}"
        details |= {f"metadata {name}": text for name, text in header.metadata.items() if not name.startswith(PREFIX)}
        if not header.in_blocks:
            return Layout(header.codec.name, details=details)
        counts = list(block_counts(self._source, header, Span(self._body, self._source.size)))
        return Layout(header.codec.name, sum(counts), len(counts), details=details)

    def _batches(self, schema: pa.Schema, query: Query) -> Iterator[pa.RecordBatch]:
        start, stop = query.span or (0, self._source.size)
        find_runs = block_runs if self._header.in_blocks else record_runs
        least = self._contents.task_bytes if query.head is None else 0
        runs: Iterator[Run] = find_runs(self._source, self._header, Span(max(start, self._body), stop), least)
        decode = partial(self._decode, schema)
        for batches, rest in map(decode, runs) if query.head is not None else ordered_map(decode, runs):
            yield from batches
            while rest:
                batches, rest = decode(rest)
                yield from batches

    def _decode(self, schema: pa.Schema, run: Run) -> tuple[list[pa.RecordBatch], Run | None]:
        contents, names = self._contents, schema.names
        # With no column wanted, the keys still prove the count of records.
        records, rest = run.open(
            keys=not names or contents.key in names, values=bool(names and contents.rows) or contents.value in names
        )
        if not names:
            return [pa.record_batch([pa.nulls(records.size)], [""]).select([])], rest
        if contents.rows:
            return self._parse_rows(records, schema).to_batches(), rest
        arrays = []
        for name in names:
            fields = records.keys if name == contents.key else records.values
            assert fields is not None
            arrays.append(to_array(records, fields, self._writables[name]))
        return [pa.RecordBatch.from_arrays(arrays, schema=schema)], rest

    def _parse_rows(self, records: Records, wanted: pa.Schema) -> pa.Table:
        from formatlab.formats.text.rows import CSV_ROWS, JSON_ROWS

        assert records.values is not None
        rows, lines = CSV_ROWS if self._contents.rows == "csv" else JSON_ROWS, to_lines(records, records.values)
        try:
            table = rows.decode(lines, self._schema, frozenset(wanted.names))
        except DataError as error:
            raise type(error)(f"in the records from byte {records.offset_of(0)}: {error}") from None
        if table.num_rows != records.size:
            raise damaged(records.offset_of(0), "the records from there on do not hold one row each")
        return pa.Table.from_arrays(table.select(wanted.names).columns, schema=wanted)
