"""Arrow IPC files, also known as Feather: a whole format in one module."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import pyarrow as pa
from msgspec import Meta

from formatlab.codecs import Compression
from formatlab.formats.base import Format, Input, Layout, Query, Reader, Writer
from formatlab.formats.chunks import BackgroundWriter, Chunker
from formatlab.schema.mapping import Storage
from formatlab.schema.types import is_view
from formatlab.threads import thread_count


@dataclass(frozen=True)
class WriteOptions:
    block_size: Annotated[int, Meta(gt=0)] = 16 << 20
    """The most bytes in a record batch, before compression."""


def _open_writer(sink: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    codec = None if compression.codec.name == "none" else pa.Codec(compression.codec.name, compression.level)
    settings = pa.ipc.IpcWriteOptions(compression=codec, use_threads=thread_count() > 1)
    writer = pa.ipc.new_file(sink, schema, options=settings)
    return BackgroundWriter(writer.write_table, writer.close, Chunker(options.block_size))


class ArrowReader(Reader):
    """The footer lists the batches but pyarrow does not show where they lie, so they count as evenly spaced."""

    def __init__(self, source: Input, options: object) -> None:
        self._source = source
        self._file = pa.ipc.open_file(source.file)
        count = self._file.num_record_batches
        self._offsets = [source.size * index // count for index in range(count)]

    def scan(self, query: Query) -> pa.RecordBatchReader:
        names = self._file.schema.names
        wanted = [index for index, name in enumerate(names) if query.columns is None or name in query.columns]
        settings = pa.ipc.IpcReadOptions(included_fields=wanted, use_threads=thread_count() > 1)
        file = pa.ipc.open_file(self._source.file, options=settings)
        return pa.RecordBatchReader.from_batches(file.schema, self._batches(file, query))

    def _batches(self, file: pa.ipc.RecordBatchFileReader, query: Query) -> Iterator[pa.RecordBatch]:
        start, stop = query.span or (0, self._source.size)
        for index, offset in enumerate(self._offsets):
            if start <= offset < stop:
                batch = file.get_batch(index)
                batch.validate(full=True)  # the buffers come straight from the file
                yield batch

    def boundary(self, offset: int, *, exact: bool = True) -> int:
        return next((start for start in self._offsets[1:] if start >= offset), self._source.size)

    def layout(self) -> Layout:
        return Layout("not stated", blocks=len(self._offsets))


FORMAT = Format(
    name="arrow",
    title="Arrow IPC",
    suffixes=(".arrow", ".feather", ".ipc"),
    libraries=("pyarrow",),
    reader=ArrowReader,
    # A file has one dictionary a column, which a stream of batches cannot promise. Each batch of views would
    # store the text of all.
    storage=lambda options: Storage(lambda type_: not pa.types.is_dictionary(type_) and not is_view(type_)),
    writer=_open_writer,
    write_options=WriteOptions,
    magic=(b"ARROW1",),
    codecs=("none", "zstd", "lz4"),
    columnar=True,
    hadoop_input=False,
)
