"""Parquet, through pyarrow, with page checksums written and verified."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import accumulate
from typing import Annotated, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Meta
from pyarrow import types as is_

from formatlab.codecs import Compression, parse_codec
from formatlab.errors import UsageError, unknown
from formatlab.formats import int96
from formatlab.formats.base import Format, Input, Layout, Query, Writer
from formatlab.formats.chunks import BackgroundWriter, Chunker
from formatlab.formats.indexed import Block, IndexedReader, batch_rows
from formatlab.schema.filters import comparable
from formatlab.schema.mapping import Storage
from formatlab.schema.types import children, kind, walk
from formatlab.threads import thread_count

ROW_GROUP_BYTES = 96 << 20
"""A row group ends at this size in memory, if `row_group_size` does not end it sooner."""

_CODEC_NAMES = {"UNCOMPRESSED": "none", "UNKNOWN": "lz4", "LZ4_RAW": "lz4"}
Positive = Annotated[int, Meta(gt=0)]


@dataclass(frozen=True)
class WriteOptions:
    """Named as in `pyarrow.parquet.write_table`, but for `row_group_bytes` and `column_compression`.

    Columns are named by `leaf_paths`.
    """

    row_group_size: Positive = 1 << 20
    row_group_bytes: Positive = ROW_GROUP_BYTES
    data_page_size: Positive = 1 << 20
    max_rows_per_page: Positive = 20_000
    dictionary_pagesize_limit: Positive = 1 << 20
    data_page_version: Literal["1.0", "2.0"] = "2.0"
    use_dictionary: bool | list[str] = True
    column_encoding: dict[str, str] = field(default_factory=dict)
    column_compression: dict[str, str] = field(default_factory=dict)
    """Such as `zstd:9`, for the columns that differ from the file's codec and level."""
    store_decimal_as_integer: bool = False
    write_statistics: bool | list[str] = True
    write_page_index: bool = False
    store_schema: bool = True
    """False leaves the Arrow schema out of the footer, unless a type or metadata would be lost."""


def _holds(type_: pa.DataType) -> bool:
    if is_.is_dictionary(type_):
        return bool(type_.value_type in (pa.string(), pa.binary()) and is_.is_signed_integer(type_.index_type))
    if isinstance(type_, pa.BaseExtensionType):
        return bool(type_ in (pa.uuid(), pa.json_()))
    if is_.is_decimal(type_):
        return bool(0 <= type_.scale <= type_.precision)
    if is_.is_timestamp(type_) or is_.is_time(type_):
        return bool(type_.unit != "s")
    if is_.is_struct(type_):
        return bool(type_.num_fields)
    if is_.is_fixed_size_binary(type_):
        return bool(type_.byte_width)
    refused = (is_.is_date64, is_.is_union, is_.is_interval, is_.is_run_end_encoded, is_.is_fixed_size_list)
    views = (is_.is_list_view, is_.is_large_list_view, is_.is_string_view, is_.is_binary_view)
    return not any(test(type_) for test in (*refused, *views))


def _open_writer(sink: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    settings = pyarrow_settings(compression, options, lambda: leaf_paths(schema))
    settings["store_schema"] = options.store_schema or needs_arrow_schema(schema)
    rows = settings.pop("row_group_size")
    try:
        writer = pq.ParquetWriter(sink, schema, **settings)
    except ValueError as error:
        raise UsageError(f"wrong Parquet option: {error}") from None
    chunker = Chunker(options.row_group_bytes, rows)
    return BackgroundWriter(lambda table: writer.write_table(table, rows), writer.close, chunker)


def pyarrow_settings(
    compression: Compression, options: WriteOptions, find_leaves: Callable[[], Iterable[str]]
) -> dict[str, Any]:
    """The arguments of `pyarrow.parquet.write_table`. `find_leaves` is called only if an option names a column."""
    given = {option.name: getattr(options, option.name) for option in fields(options)}
    settings = {"compression": compression.codec.name, "compression_level": compression.level, **given}
    del settings["row_group_bytes"], settings["column_compression"]
    settings |= {"column_encoding": options.column_encoding or None, "write_page_checksum": True}
    named = [name for value in given.values() if isinstance(value, list | dict) for name in value]
    if not named:
        return settings
    leaves = dict.fromkeys(find_leaves(), compression)
    for name in named:
        if name not in leaves:  # pyarrow would ignore it
            raise UsageError(unknown("column", name, leaves))
    if options.column_encoding and options.use_dictionary is True:
        settings["use_dictionary"] = [leaf for leaf in leaves if leaf not in options.column_encoding]
    if options.column_compression:  # pyarrow would not compress a column that its dict leaves out
        leaves |= {leaf: FORMAT.compression(*parse_codec(text)) for leaf, text in options.column_compression.items()}
        settings["compression_level"] = {leaf: each.level for leaf, each in leaves.items() if each.level is not None}
        if any(each.codec != compression.codec for each in leaves.values()):
            settings["compression"] = {leaf: each.codec.name for leaf, each in leaves.items()}
    return settings


def _bare_footer(schema: pa.Schema) -> pq.FileMetaData:
    sink = pa.BufferOutputStream()
    pq.ParquetWriter(sink, schema, store_schema=False).close()
    return pq.read_metadata(pa.BufferReader(sink.getvalue()))


def leaf_paths(schema: pa.Schema) -> list[str]:
    """Parquet's names for the leaves of a stored schema, such as `tags.list.element`."""
    return [column.path for column in _bare_footer(schema).schema]


def needs_arrow_schema(schema: pa.Schema) -> bool:
    """Whether Parquet's own schema says less than this one."""
    annotated = schema.metadata or any(field.metadata for field in walk(schema))
    return bool(annotated) or not _bare_footer(schema).schema.to_arrow_schema().equals(schema)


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
        leaves, threads = self._selected_leaves(query), thread_count() > 1
        for index in self._selected_blocks(query):
            group = self._groups[index]
            rows = batch_rows(group.total_byte_size / group.num_rows + 8 * len(leaves or self._schema), query)
            for batch in self._file.reader.iter_batches(rows, [index], leaves, use_threads=threads):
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


FORMAT = Format(
    name="parquet",
    title="Parquet",
    suffixes=(".parquet", ".parq", ".pq"),
    libraries=("pyarrow",),
    reader=ParquetReader,
    storage=lambda options: Storage(_holds),
    writer=_open_writer,
    write_options=WriteOptions,
    magic=(b"PAR1",),
    codecs=("none", "snappy", "gzip", "zstd", "lz4", "brotli"),
    default_codec="zstd",
    columnar=True,
)
