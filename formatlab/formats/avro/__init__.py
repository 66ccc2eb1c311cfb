"""Avro's object container files.

`container` frames the blocks and `blocks` decompresses them. `schema` parses an Avro schema, `from_arrow` makes one,
and `program` turns it into the instructions that the kernels in `decoder` and `encoder` run.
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
