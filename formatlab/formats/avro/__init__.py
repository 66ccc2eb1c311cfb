"""Avro's object container files.

`container` frames the blocks. `schema` parses an Avro schema and `from_arrow` makes one.
Reading: `scan` finds runs of blocks, `blocks` decompresses them, and `batches` runs a `program` on the `decoder`.
Writing: `writer` cuts tables into blocks, and `records` hands their columns to the `encoder`.
"""

from dataclasses import dataclass

import pyarrow as pa

from formatlab.codecs import Compression
from formatlab.errors import UsageError
from formatlab.formats.avro.container import CODEC_NAMES, MAGIC
from formatlab.formats.avro.from_arrow import avro_schema, holds
from formatlab.formats.avro.reader import AvroReader
from formatlab.formats.base import Format, Writer
from formatlab.limits import MAX_BLOCK_BYTES
from formatlab.schema.mapping import Storage

__all__ = ["FORMAT", "WriteOptions", "avro_schema"]


@dataclass(frozen=True)
class WriteOptions:
    block_size: int = 1 << 20
    """About how many bytes a block holds before it is compressed."""

    def __post_init__(self) -> None:
        if not 1 <= self.block_size <= MAX_BLOCK_BYTES:
            raise UsageError(f"block_size is {self.block_size:,}; choose 1 to {MAX_BLOCK_BYTES:,} bytes")


def _writer(file: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    from formatlab.formats.avro.writer import AvroWriter  # slow: it loads Numba

    return AvroWriter(file, schema, compression, options.block_size)


FORMAT = Format(
    name="avro",
    title="Avro",
    suffixes=(".avro",),
    libraries=("formatlab", "numba"),
    reader=lambda source, options: AvroReader(source),
    storage=lambda options: Storage(holds),
    writer=_writer,
    write_options=WriteOptions,
    magic=(MAGIC,),
    codecs=tuple(CODEC_NAMES),
    default_codec="snappy",
)
