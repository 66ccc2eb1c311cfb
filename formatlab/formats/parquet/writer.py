"""Writing Parquet, with page checksums."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, Literal

import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Meta

from formatlab.codecs import Compression, parse_codec
from formatlab.errors import UsageError, unknown
from formatlab.formats import FORMATS
from formatlab.formats.base import Writer
from formatlab.formats.chunks import BackgroundWriter, Chunker
from formatlab.schema.types import children, walk

ROW_GROUP_BYTES = 96 << 20
"""A row group ends at this size in memory, if `row_group_size` does not end it sooner."""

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


def open_writer(sink: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    if options.column_encoding:  # a column of the null type has no values, and refuses most encodings
        empty = {path for path, type_ in leaf_types(schema) if pa.types.is_null(type_)}
        options = replace(options, column_encoding={p: e for p, e in options.column_encoding.items() if p not in empty})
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
        asked = {leaf: parse_codec(text) for leaf, text in options.column_compression.items()}
        leaves |= {leaf: FORMATS["parquet"].compression(*each) for leaf, each in asked.items()}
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


def leaf_types(schema: pa.Schema) -> Iterable[tuple[str, pa.DataType]]:
    """Each leaf's path and type."""
    return zip(leaf_paths(schema), (leaf.type for leaf in walk(schema) if not children(leaf.type)), strict=True)


def needs_arrow_schema(schema: pa.Schema) -> bool:
    """Whether Parquet's own schema says less than this one."""
    annotated = schema.metadata or any(field.metadata for field in walk(schema))
    return bool(annotated) or not _bare_footer(schema).schema.to_arrow_schema().equals(schema)
