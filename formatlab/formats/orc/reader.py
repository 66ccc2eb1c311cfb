"""Reading ORC: stripes on all cores, skipped by their statistics."""

from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

import pyarrow as pa
import pyarrow.orc
from pyarrow import types as is_

from formatlab.errors import DataError
from formatlab.formats.base import Input, Layout, Query
from formatlab.formats.indexed import Block, IndexedReader, batch_rows
from formatlab.formats.orc.footer import Footer
from formatlab.schema.types import walk
from formatlab.threads import ordered_map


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
        stripes = self._selected_blocks(query)

        def read_stripe(stripe: int) -> list[pa.RecordBatch]:
            return list(self._batches(pa.orc.ORCFile(self._source.file), [stripe], query))  # one reader, one thread

        if len(stripes) < 2 or pa.cpu_count() == 1:
            return super().read(query)
        batches = [batch for stripe in ordered_map(read_stripe, stripes) for batch in stripe]
        return pa.Table.from_batches(batches, self._selected_schema(query))

    def _batches(self, file: pa.orc.ORCFile, stripes: list[int], query: Query) -> Iterator[pa.RecordBatch]:
        names = self._selected_schema(query).names
        # pyarrow takes a dot for a path, and an empty name for the row, so such columns are picked from all.
        by_name = query.columns is not None and all(name and "." not in name for name in names)
        for batch in file.iter_batches(batch_rows(self._row_bytes, query), stripes, names if by_name else None):
            yield batch if batch.num_columns == len(names) else batch.select(names)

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
