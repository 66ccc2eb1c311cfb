"""Reading Parquet: checksums verified, and row groups skipped by their statistics."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types as is_

from formatlab.formats.base import Input, Layout, Query
from formatlab.formats.indexed import Block, IndexedReader, batch_rows
from formatlab.formats.parquet import int96
from formatlab.schema.filters import comparable
from formatlab.schema.types import children, kind, walk
from formatlab.threads import thread_count

_FIRST_ROW_BYTES = 16384.0
_CODEC_NAMES = {"UNCOMPRESSED": "none", "UNKNOWN": "lz4", "LZ4_RAW": "lz4"}


class ParquetReader(IndexedReader):
    def __init__(self, source: Input, options: object) -> None:
        self._file = self._open(source)
        self._footer = self._file.metadata
        self._groups = [self._footer.row_group(index) for index in range(self._footer.num_row_groups)]
        super().__init__(source, self._file.schema_arrow, [Block(_offset(g), g.num_rows) for g in self._groups])
        self._far_years: list[str] = []
        if any(field.type == pa.timestamp("ns") for field in walk(self._schema)):
            self._settle_int96()

    def _open(self, source: Input, **settings: object) -> pq.ParquetFile:
        # Buffering ahead would fetch the unwanted columns between small chunks, and keep all that it fetched.
        return pq.ParquetFile(source.file, pre_buffer=False, page_checksum_verification=True, **settings)

    def _settle_int96(self) -> None:
        leaves = {index: leaf.path for index, leaf in enumerate(self._footer.schema) if leaf.physical_type == "INT96"}
        if leaves:
            coarse = self._open(self._source, metadata=self._footer, coerce_int96_timestamp_unit="us")
            if int96.needs_microseconds(self._file, coarse, leaves):
                self._file, self._schema, self._far_years = coarse, coarse.schema_arrow, list(leaves.values())

    @cached_property
    def _leaves(self) -> dict[str, range]:
        """Each column's leaves by number. Asking pyarrow by name would take a dot for a path."""
        counts = [sum(not children(nested.type) for nested in walk([column])) for column in self._schema]
        return {
            name: range(stop - count, stop)
            for name, count, stop in zip(self._schema.names, counts, accumulate(counts), strict=True)
        }

    def _selected_leaves(self, query: Query) -> list[int] | None:
        if query.columns is None:
            return None
        return [leaf for name in self._selected_schema(query).names for leaf in self._leaves[name]]

    def scan(self, query: Query) -> pa.RecordBatchReader:
        return pa.RecordBatchReader.from_batches(self._selected_schema(query), self._batches(query))

    def _batches(self, query: Query) -> Iterator[pa.RecordBatch]:
        leaves, threads, file = self._selected_leaves(query), thread_count() > 1, self._file
        if query.head is not None and not self._far_years:  # or each column of a row group is fetched whole
            file = self._open(self._source, metadata=self._footer, buffer_size=1 << 18)
        # The footer does not say how much a dictionary expands, so each batch sizes the next.
        seen = _FIRST_ROW_BYTES
        for index in self._selected_blocks(query):
            group = self._groups[index]
            least = group.total_byte_size / group.num_rows + 8 * len(leaves or self._schema)
            for batch in file.reader.iter_batches(batch_rows(max(least, seen), query), [index], leaves, threads):
                seen = batch.get_total_buffer_size() / batch.num_rows
                file.reader.set_batch_size(batch_rows(max(least, seen), query))
                yield int96.signed(batch, self._far_years) if self._far_years else batch

    def read(self, query: Query) -> pa.Table:
        if not self._far_years:
            with suppress(
                pa.ArrowNotImplementedError, pa.ArrowCapacityError
            ):  # a nested column past 2 GB needs batches
                leaves, threads = self._selected_leaves(query), thread_count() > 1
                return self._file.reader.read_row_groups(self._selected_blocks(query), leaves, use_threads=threads)
        return super().read(query)

    def _bounds(self, column: str, blocks: list[int]) -> tuple[pa.Array, pa.Array] | None:
        type_ = comparable(self._schema.field(column).type)
        if is_.is_nested(type_) or is_.is_float16(self._schema.field(column).type):
            return None
        found = [self._groups[index].column(self._leaves[column][0]).statistics for index in blocks]
        # Raw values, because Python's own dates and times hold less than Arrow's.
        raw = is_.is_temporal(type_) or kind(type_) in ("text", "binary")
        try:
            low, high = (
                pa.array([getattr(s, end + "_raw" * raw) if s and s.has_min_max else None for s in found], type_)
                for end in ("min", "max")
            )
        except (pa.ArrowException, ValueError):  # a bound was cut inside a character, or is of another type
            return None
        return low, high

    def layout(self) -> Layout:
        sizes = {
            name: sum(group.column(leaf).total_compressed_size for group in self._groups for leaf in leaves)
            for name, leaves in self._leaves.items()
        }
        used = {group.column(leaf).compression for group in self._groups[:1] for leaf in range(group.num_columns)}
        codec = ", ".join(sorted({_CODEC_NAMES.get(name, name.lower()) for name in used})) or "none"
        return Layout(codec, self.rows(), len(self._groups), sizes, {"written by": self._footer.created_by})


def _offset(group: pq.RowGroupMetaData) -> int:
    return int(group.column(0).data_page_offset) if group.num_columns else 0
