"""Hadoop's SequenceFile: a header, then keys and values, plain, compressed one by one, or compressed in blocks.

Reading goes `header` > `runs` > `columns`; `writer` goes the other way. `decoder` and `encoder` hold the kernels.
"""

import pyarrow as pa

from formatlab.codecs import Compression
from formatlab.formats.base import Format, Input, Reader, Writer
from formatlab.formats.sequencefile.header import CODEC_CLASSES, MAGIC
from formatlab.formats.sequencefile.options import ReadOptions, WriteOptions
from formatlab.formats.sequencefile.writables import class_of
from formatlab.schema.mapping import Storage


def _reader(source: Input, options: ReadOptions) -> Reader:
    from formatlab.formats.sequencefile.reader import SequenceFileReader

    return SequenceFileReader(source, options)


def _writer(file: pa.NativeFile, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    from formatlab.formats.sequencefile.writer import open_writer

    return open_writer(file, schema, compression, options)


def _storage(options: WriteOptions) -> Storage:
    if options.whole_rows:
        from formatlab.formats.text import STORAGE

        return STORAGE
    return Storage(lambda kind: bool(class_of(kind)))


FORMAT = Format(
    name="sequencefile",
    title="SequenceFile",
    suffixes=(".seq", ".sequencefile"),
    libraries=("formatlab", "numba", "pyarrow"),
    reader=_reader,
    writer=_writer,
    storage=_storage,
    read_options=ReadOptions,
    write_options=WriteOptions,
    magic=(MAGIC,),
    codecs=("none", *CODEC_CLASSES),
    default_codec="snappy",
)
