"""Reading ORC: stripes and their columns on all cores, and stripes skipped by their statistics."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain, product

import pyarrow as pa
import pyarrow.orc
from pyarrow import types as is_

from formatlab.errors import DataError, LimitError
from formatlab.formats.base import Input, Layout, Query
from formatlab.formats.indexed import Block, IndexedReader, batch_rows
from formatlab.formats.orc.footer import Footer
from formatlab.schema.types import walk
from formatlab.threads import ordered_map, thread_count

_FEW_VALUES = 200_000


class OrcReader(IndexedReader):
    def __init__(self, source: Input, options: object) -> None:
        self._file = pa.orc.ORCFile(source.file)
        self._footer = Footer(source, self._file.reader.serialized_file_tail())
        blocks = [Block(stripe.offset, stripe.rows) for stripe in self._footer.stripes]
        super().__init__(source, self._file.schema.remove_metadata(), blocks)
        if self.rows() != self._file.nrows:
            raise DataError("the footer's counts of rows disagree; the file is damaged")

    @cached_property
    def _numbers(self) -> dict[str, range]:
        """ORC numbers all fields depth first, from 0 for the row, and has none for a map's entries."""
        counts = [sum(not is_.is_map(nested.type) for nested in walk([field])) for field in self._schema]
        return {
            name: range(stop - count + 1, stop + 1)
            for name, count, stop in zip(self._schema.names, counts, accumulate(counts), strict=True)
        }

    @cached_property
    def _row_bytes(self) -> float:
        return self._footer.text_bytes() / max(self.rows(), 1) + 8 * len(self._schema)

    def scan(self, query: Query) -> pa.RecordBatchReader:
        def batches() -> Iterator[pa.RecordBatch]:
            yield from self._batches(self._file, self._selected_blocks(query), query)

        return pa.RecordBatchReader.from_batches(self._selected_schema(query), batches())

    def read(self, query: Query) -> pa.Table:
        """The library reads on one thread, so each task gets a reader of its own, for some columns of one stripe."""
        stripes, schema = self._selected_blocks(query), self._selected_schema(query)
        values = len(schema) * sum(self._blocks[stripe].rows for stripe in stripes)
        if values < _FEW_VALUES or thread_count() == 1 or len(set(schema.names)) < len(schema):
            return super().read(query)
        count = min(thread_count(), len(schema)) if _can_pick(schema.names) else 1
        groups = [frozenset(schema.names[first::count]) for first in range(count)]

        def read(task: tuple[int, frozenset[str]]) -> list[pa.RecordBatch]:
            return list(self._batches(_own_file(self._source), [task[0]], replace(query, columns=task[1])))

        chunks: dict[str, list[pa.Array]] = {name: [] for name in schema.names}
        for batch in chain.from_iterable(ordered_map(read, product(stripes, groups))):
            for name, array in zip(batch.schema.names, batch.columns, strict=True):
                chunks[name].append(array)
        return pa.Table.from_arrays([pa.chunked_array(each) for each in chunks.values()], schema=schema)

    def _batches(self, file: pa.orc.ORCFile, stripes: list[int], query: Query) -> Iterator[pa.RecordBatch]:
        names = self._selected_schema(query).names
        by_name = query.columns is not None and _can_pick(names)
        try:
            for batch in file.iter_batches(batch_rows(self._row_bytes, query), stripes, names if by_name else None):
                yield batch if batch.num_columns == len(names) else batch.select(names)
        except pa.ArrowInvalid as error:
            if "nanosecond resolution" not in str(error):
                raise
            raise LimitError("pyarrow reads ORC timestamps of 1677 to 2262 only; leave out those columns") from None

    def _bounds(self, column: str, blocks: list[int]) -> tuple[pa.Array, pa.Array] | None:
        type_ = self._schema.field(column).type
        if is_.is_nested(type_):
            return None
        pairs = [self._footer.bounds(stripe, self._numbers[column][0]) for stripe in blocks]
        try:
            spelt = pa.string() if is_.is_decimal(type_) else type_
            low, high = (pa.array(ends, spelt).cast(type_) for ends in zip(*pairs, strict=True))
        except (pa.ArrowException, OverflowError):
            return None
        return low, high

    def layout(self) -> Layout:
        streams = self._footer.stream_bytes()
        sizes = {name: sum(streams[number] for number in numbers) for name, numbers in self._numbers.items()}
        return Layout(
            self._footer.codec, self.rows(), len(self._blocks), sizes, {"written by": self._file.software_version}
        )


class _Cursor(io.RawIOBase):
    """A position of its own in an input that threads share."""

    def __init__(self, source: Input) -> None:
        self._source = source
        self._at = 0

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = (0, self._at, self._source.size)[whence] + offset
        return self._at

    def read(self, size: int = -1) -> pa.Buffer:
        data = self._source.read(self._at, self._source.size if size < 0 else size)
        self._at += len(data)
        return data


def _own_file(source: Input) -> pa.orc.ORCFile:
    """The library keeps asking for the size. A Python file answers by seeking, which would move another's read."""
    return pa.orc.ORCFile(source.file if isinstance(source.file, pa.OSFile) else pa.PythonFile(_Cursor(source), "r"))


def _can_pick(names: list[str]) -> bool:
    """pyarrow takes a dot for a path, and an empty name for the row, so such columns are picked from all."""
    return all(name and "." not in name for name in names)
