"""Parquet, through pyarrow."""

import pyarrow as pa
from pyarrow import types as is_

from formatlab.formats.base import Format
from formatlab.formats.parquet.reader import ParquetReader
from formatlab.formats.parquet.writer import WriteOptions, open_writer
from formatlab.schema.mapping import Storage
from formatlab.schema.types import is_view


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
    return not any(test(type_) for test in (*refused, is_view))


FORMAT = Format(
    name="parquet",
    title="Parquet",
    suffixes=(".parquet", ".parq", ".pq"),
    libraries=("pyarrow",),
    reader=ParquetReader,
    storage=lambda options: Storage(_holds),
    writer=open_writer,
    write_options=WriteOptions,
    magic=(b"PAR1",),
    codecs=("none", "snappy", "gzip", "zstd", "lz4", "brotli"),
    default_codec="zstd",
    columnar=True,
)
