"""Tables to blocks of an even size, encoded and compressed on all cores."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from zlib_ng import zlib_ng

from formatlab.codecs import Bytes, Compression
from formatlab.errors import LimitError
from formatlab.formats.avro.blocks import block_codec
from formatlab.formats.avro.container import MARKER_SIZE, encode_header, encode_long
from formatlab.formats.avro.from_arrow import avro_schema
from formatlab.formats.avro.records import Records, encode_batch
from formatlab.formats.avro.schema import parse_json
from formatlab.formats.base import Sink
from formatlab.formats.chunks import Chunker, ChunkWriter
from formatlab.limits import MAX_BLOCK_BYTES, MAX_EMPTY_VALUES

_TASK_BYTES = 1 << 20
"""What a task should encode: enough to dwarf the Python around it."""
_COLUMN_BYTES = 8 << 10
"""The same for each column, which counts in a wide table."""
_MAX_TASK_MEMORY = 32 << 20
_MAX_TASK_ROWS = 1 << 21
"""A row of a few bits still needs 8 bytes for where it ends."""
_SAMPLE_BYTES = 256 << 10
_SMALL_BLOCK = 1 << 17


class AvroWriter:
    def __init__(self, sink: Sink, schema: pa.Schema, compression: Compression, block_size: int) -> None:
        text = json.dumps(avro_schema(schema), separators=(",", ":")).encode()
        self._root = parse_json(text)
        self._sink = sink
        self._compression = replace(compression, codec=block_codec(compression.codec.name))
        self._block_size = block_size
        self._marker = os.urandom(MARKER_SIZE)
        self._chunks: ChunkWriter | None = None
        sink.write(encode_header(text, compression.codec.name, self._marker))

    def write(self, table: pa.Table) -> None:
        if table.num_rows:
            self._chunks = self._chunks or ChunkWriter(self._sink, self._chunker(table), self._blocks)
            self._chunks.write(table)

    def close(self) -> None:
        if self._chunks:
            self._chunks.close()

    def abort(self) -> None:
        if self._chunks:
            self._chunks.abort()

    def _chunker(self, table: pa.Table) -> Chunker:
        """Chunks that encode to a whole number of blocks, if the table is like its first rows."""
        batch = next(batch for batch in table.to_batches() if batch.num_rows)
        sample = batch.slice(0, 1 + batch.num_rows * _SAMPLE_BYTES // (batch.nbytes + 1))
        shrinkage = (sample.nbytes + 1) / (sum(int(part.ends[-1]) for part in self._encode(sample, 0)) + 1)
        blocks = max(1, round(max(_TASK_BYTES, _COLUMN_BYTES * self._root.count) / self._block_size))
        size = min(blocks * self._block_size * shrinkage, max(_MAX_TASK_MEMORY, 4 * self._block_size))
        return Chunker(int(size) + 1, _MAX_TASK_ROWS)

    def _blocks(self, chunk: pa.Table, first_row: int) -> list[Bytes]:
        parts = []
        for batch in (chunk.combine_chunks() if chunk.num_columns else chunk).to_batches():
            for data, ends, _ in self._encode(batch, first_row):
                for rows, start, stop in _cuts(ends[1:], self._block_size):
                    parts += self._block(rows, data[start:stop].data)
            first_row += batch.num_rows
        return [b"".join(parts)] if self._block_size < _SMALL_BLOCK else parts

    def _block(self, rows: int, records: Bytes) -> list[Bytes]:
        stored = self._compression.compress(records)
        checksum = zlib_ng.crc32(records).to_bytes(4, "big") if self._compression.codec.name == "snappy" else b""
        return [encode_long(rows) + encode_long(len(stored) + len(checksum)), stored, checksum + self._marker]

    def _encode(self, batch: pa.RecordBatch, first_row: int) -> list[Records]:
        """In pieces that stay inside the limits, so that we can read what we write."""
        if batch.get_total_buffer_size() <= MAX_BLOCK_BYTES or batch.nbytes <= MAX_BLOCK_BYTES:
            records = encode_batch(self._root, batch)
            if records.ends[-1] <= MAX_BLOCK_BYTES and records.empty_items <= MAX_EMPTY_VALUES:
                return [records]
        if batch.num_rows == 1:
            raise LimitError(
                f"row {first_row + 1:,} is past the limit of {MAX_BLOCK_BYTES:,} bytes, or of {MAX_EMPTY_VALUES:,} "
                "values that take no bytes; split it into several rows"
            )
        half = batch.num_rows // 2
        return self._encode(batch.slice(0, half), first_row) + self._encode(batch.slice(half), first_row + half)


def _cuts(ends: np.ndarray, block_size: int) -> Iterator[tuple[int, int, int]]:
    """Blocks of about equal size, none of them without rows: how many each has, and where its bytes start and stop."""
    total = int(ends[-1])
    count = min(round(total / block_size), len(ends))
    lasts = np.searchsorted(ends, np.arange(1, count) * total // count).tolist() if count > 1 else []
    row = start = 0
    for last in dict.fromkeys([*lasts, len(ends) - 1]):
        yield last + 1 - row, start, int(ends[last])
        row, start = last + 1, int(ends[last])
