"""ORC, through pyarrow."""

from dataclasses import dataclass
from typing import Annotated, Literal

import pyarrow as pa
import pyarrow.orc
from msgspec import Meta
from pyarrow import types as is_

from formatlab.codecs import Compression
from formatlab.formats.base import Format, Writer
from formatlab.formats.chunks import BackgroundWriter, Chunker
from formatlab.formats.orc.reader import OrcReader
from formatlab.schema.mapping import Storage

_SPELLINGS = {"none": "uncompressed", "gzip": "zlib", "deflate": "zlib"}
_FLAT = {
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.string(), pa.binary(), pa.date32(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")),
}


@dataclass(frozen=True)
class WriteOptions:
    """These go to `pyarrow.orc.ORCWriter`. The defaults are Java's, but for the strategy: pyarrow's barely compress."""

    stripe_size: Annotated[int, Meta(gt=0)] = 64 << 20
    # At 8 MiB the library aborts the process.
    compression_block_size: Annotated[int, Meta(gt=0, lt=8 << 20, multiple_of=1 << 16)] = 1 << 18
    compression_strategy: Literal["compression", "speed"] = "compression"
    dictionary_key_size_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.8
    row_index_stride: Annotated[int, Meta(gt=0)] = 10_000


def _holds(type_: pa.DataType) -> bool:
    if is_.is_decimal128(type_):
        return bool(0 <= type_.scale <= type_.precision)
    if is_.is_map(type_):
        return not type_.keys_sorted
    if is_.is_struct(type_):
        return bool(type_.num_fields)
    return is_.is_list(type_) or (not isinstance(type_, pa.BaseExtensionType) and type_ in _FLAT)


def _open_writer(sink: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    codec = _SPELLINGS.get(compression.codec.name, compression.codec.name)
    writer = pa.orc.ORCWriter(sink, compression=codec, **vars(options))
    writer.write(pa.Table.from_batches([], schema))  # without any write, the file would be empty
    return BackgroundWriter(writer, writer.write, Chunker(16 << 20))


FORMAT = Format(
    name="orc",
    title="ORC",
    suffixes=(".orc",),
    libraries=("pyarrow",),
    reader=OrcReader,
    storage=lambda options: Storage(_holds, keeps_required=False),
    writer=_open_writer,
    write_options=WriteOptions,
    magic=(b"ORC",),
    codecs=("none", "snappy", "gzip", "zstd", "lz4", "deflate"),
    default_codec="zstd",
    fixed_levels=True,
    columnar=True,
)
