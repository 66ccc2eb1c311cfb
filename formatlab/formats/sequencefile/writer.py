"""Writing a SequenceFile on all cores. `runs` gives the layout."""

import os
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from formatlab.codecs import Bytes, Compression
from formatlab.codecs.framing import pack_parts
from formatlab.codecs.pieces import pack_each
from formatlab.errors import LimitError, SchemaError
from formatlab.formats.base import Sink, Writer
from formatlab.formats.chunks import Chunker, ChunkWriter
from formatlab.formats.jit import allocate
from formatlab.formats.sequencefile import encoder, fields
from formatlab.formats.sequencefile.contents import Contents, contents_to_write
from formatlab.formats.sequencefile.cursor import vint
from formatlab.formats.sequencefile.fields import Column
from formatlab.formats.sequencefile.header import CODEC_CLASSES, Header
from formatlab.formats.sequencefile.options import WriteOptions
from formatlab.limits import MAX_BLOCK_BYTES

_CHUNK_BYTES = 2 << 20
_CHUNK_ROWS = 1 << 21


def open_writer(sink: Sink, schema: pa.Schema, compression: Compression, options: WriteOptions) -> Writer:
    contents = contents_to_write(schema, options)
    codec_class = CODEC_CLASSES.get(compression.codec.name)
    in_blocks = codec_class is not None and options.granularity == "block"
    header = Header(*contents.classes(), codec_class, in_blocks, contents.metadata(), os.urandom(16))
    sink.write(header.encode())
    chunker = Chunker(max(options.block_size, _CHUNK_BYTES, contents.task_bytes), _CHUNK_ROWS)
    return ChunkWriter(sink, chunker, _Encoder(header, contents, compression, options.block_size).encode)


@dataclass(frozen=True)
class _Encoder:
    header: Header
    contents: Contents
    compression: Compression
    block_size: int

    def encode(self, table: pa.Table, first_row: int) -> list[Bytes]:
        keys, values = self._keys(table, first_row), self._values(table, first_row)
        encode = self._block if self.header.in_blocks else self._records
        parts = []
        for start, stop in pairwise(_cuts(keys.places + values.places, self.block_size, first_row)):
            if self.header.in_blocks or first_row + start:
                parts.append(self.header.sync)
            parts += encode(keys.part(start, stop), values.part(start, stop))
        return parts

    def _keys(self, table: pa.Table, first_row: int) -> Column:
        if self.contents.key is not None:
            return _column(table, self.contents.key, first_row)
        return fields.of_fixed(np.arange(first_row, first_row + len(table), dtype=np.int64), 8, len(table))

    def _values(self, table: pa.Table, first_row: int) -> Column:
        if self.contents.value is not None:
            return _column(table, self.contents.value, first_row)
        if self.contents.rows is None:
            return fields.of_fixed(b"", 0, len(table))
        from formatlab.formats.text.rows import CSV_ROWS, JSON_ROWS

        return fields.of_lines((CSV_ROWS if self.contents.rows == "csv" else JSON_ROWS).encode(table), len(table))

    def _block(self, keys: Column, values: Column) -> list[Bytes]:
        parts = [vint(len(keys))]
        for buffer in (keys.lengths(), keys.serialized(), values.lengths(), values.serialized()):
            packed = pack_parts(self.compression, buffer)
            parts += (vint(sum(map(len, packed))), *packed)
        return [b"".join(parts)]

    def _records(self, keys: Column, values: Column) -> list[Bytes]:
        if self.header.codec_class:
            pieces = pack_each(self.compression, values.serialized(), values.places.tolist())
            values = fields.of_bytes(b"".join(pieces), np.cumsum([0, *map(len, pieces)], dtype=np.int64), prefix=0)
        out = allocate(8 * len(keys) + keys.size + values.size)
        places = allocate(2 * len(keys), np.int64).reshape(2, -1)
        encoder.frame_records(keys.places, values.places, places, out)
        keys.put(places[0], out)
        values.put(places[1], out)
        return [out]


def _column(table: pa.Table, name: str, first_row: int) -> Column:
    column = table[name]
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if array.null_count and array.type != pa.null():
        row = first_row + array.is_null().index(True).as_py() + 1
        raise SchemaError(
            f"the column {name!r} is null in row {row:,}, and a Hadoop key or value cannot be;"
            " fill the nulls, or leave out key and value to store whole rows"
        )
    return fields.of_array(array)


def _cuts(places: np.ndarray, block_size: int, first_row: int) -> list[int]:
    """The rows at which blocks start and stop. The blocks share the bytes evenly, so that none is a small remainder."""
    rows, total = len(places) - 1, int(places[-1])
    shares = np.linspace(0, total, max(round(total / block_size), 1) + 1)[1:-1] if total < rows * block_size else places
    cuts = sorted({0, *np.searchsorted(places, shares).tolist(), rows})
    for start, stop in pairwise(cuts):
        # Each record adds two lengths of up to 5 bytes.
        if places[stop] - places[start] + 10 * (stop - start) > MAX_BLOCK_BYTES:
            raise LimitError(
                f"row {first_row + stop:,} takes its block past the limit of {MAX_BLOCK_BYTES:,} bytes;"
                " split its value over several rows"
            )
    return cuts
