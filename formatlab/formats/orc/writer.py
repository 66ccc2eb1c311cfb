"""Writing ORC."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import pyarrow as pa
import pyarrow.orc
from msgspec import Meta

from formatlab.codecs import Bytes, Compression
from formatlab.formats.base import Writer
from formatlab.formats.chunks import BackgroundWriter, Chunker
from formatlab.formats.orc.footer import with_calendar
from formatlab.schema.types import walk

_WIDE = 100
_SPELLINGS = {"none": "uncompressed", "gzip": "zlib", "deflate": "zlib"}


@dataclass(frozen=True)
class WriteOptions:
    """These go to `pyarrow.orc.ORCWriter`. The defaults are Java's, but for the strategy: pyarrow's barely compress."""

    stripe_size: Annotated[int, Meta(gt=0)] = 64 << 20
    # At 8 MiB the library aborts the process.
    compression_block_size: Annotated[int, Meta(gt=0, lt=8 << 20, multiple_of=1 << 16)] | None = None
    """By default 256 KiB, or 64 KiB in a wide table: every stream of every column holds a buffer of this size."""
    compression_strategy: Literal["compression", "speed"] = "compression"
    dictionary_key_size_threshold: Annotated[float, Meta(ge=0, le=1)] = 0.8
    row_index_stride: Annotated[int, Meta(gt=0)] = 10_000


class _Collected(list[bytes]):
    """A file in memory for the library, which aborts the process when a write fails."""

    closed = False

    def write(self, data: Bytes) -> None:
        self.append(bytes(data))

    def close(self) -> None:
        pass


def open_writer(sink: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    codec, collected = compression.codec.name, _Collected()
    if options.compression_block_size is None:
        wide = sum(1 for _ in walk(schema)) > _WIDE
        options = replace(options, compression_block_size=1 << 16 if wide else 1 << 18)
    writer = pa.orc.ORCWriter(pa.PythonFile(collected, "w"), compression=_SPELLINGS.get(codec, codec), **vars(options))
    writer.write(pa.Table.from_batches([], schema))  # without any write, the file would be empty

    def pass_on() -> None:
        for part in collected:
            sink.write(part)
        collected.clear()

    def write(table: pa.Table) -> None:
        writer.write(table)
        pass_on()

    def finish() -> None:
        writer.close()
        # The last two writes are the postscript and its length.
        collected[-2:] = [with_calendar(b"".join(collected[-2:]), compressed=codec != "none")]
        pass_on()

    return BackgroundWriter(write, finish, Chunker(16 << 20))
