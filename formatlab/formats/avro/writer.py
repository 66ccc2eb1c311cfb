"""Tables to blocks of an even size, encoded and compressed on all cores."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from zlib_ng import zlib_ng

from formatlab.codecs import Bytes, Compression
from formatlab.errors import LimitError, SchemaError
from formatlab.formats.avro import encoder
from formatlab.formats.avro.blocks import allocate, block_codec
from formatlab.formats.avro.container import MARKER_SIZE, encode_header, encode_long
from formatlab.formats.avro.from_arrow import avro_schema
from formatlab.formats.avro.program import Step, compile_program
from formatlab.formats.avro.schema import parse_json
from formatlab.formats.base import Sink
from formatlab.formats.chunks import Chunker, ChunkWriter
from formatlab.limits import MAX_BLOCK_BYTES, MAX_EMPTY_VALUES

_TASK_BYTES = 1 << 20
"""What a task should encode: enough to dwarf the Python around it."""
_COLUMN_BYTES = 8 << 10
"""The same for each column, which counts in a wide table."""
_MAX_TASK_MEMORY = 32 << 20
_SAMPLE_BYTES = 256 << 10
_SMALL_BLOCK = 1 << 17

_BOUND = ["validity", "first", "values", "data", "room"]


class AvroWriter:
    def __init__(self, sink: Sink, schema: pa.Schema, compression: Compression, block_size: int) -> None:
        text = json.dumps(avro_schema(schema), separators=(",", ":")).encode()
        self._program = compile_program(parse_json(text), writing=True)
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
        sample = batch.slice(0, 64 + batch.num_rows * _SAMPLE_BYTES // (batch.nbytes + 1))
        shrinkage = (sample.nbytes + 1) / (sum(int(ends[-1]) for _, ends in self._encode(sample, 0)) + 1)
        blocks = max(1, round(max(_TASK_BYTES, _COLUMN_BYTES * len(self._program.instructions)) / self._block_size))
        size = min(blocks * self._block_size * shrinkage, max(_MAX_TASK_MEMORY, 4 * self._block_size))
        return Chunker(int(size) + 1, MAX_EMPTY_VALUES)

    def _blocks(self, chunk: pa.Table, first_row: int) -> list[Bytes]:
        encoded = []
        for batch in _joined(chunk):
            encoded += self._encode(batch, first_row)
            first_row += batch.num_rows
        parts = []
        for records, ends in encoded:
            for rows, start, stop in _cuts(ends, self._block_size):
                parts += self._block(rows, records[start:stop].data)
        return [b"".join(parts)] if self._block_size < _SMALL_BLOCK else parts

    def _block(self, rows: int, records: Bytes) -> list[Bytes]:
        stored = self._compression.compress(records)
        checksum = zlib_ng.crc32(records).to_bytes(4, "big") if self._compression.codec.name == "snappy" else b""
        return [encode_long(rows) + encode_long(len(stored) + len(checksum)), stored, checksum + self._marker]

    def _encode(self, batch: pa.RecordBatch, first_row: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Records and where each ends, in pieces that stay inside the limits, so that we can read what we write."""
        if (size := batch.nbytes) <= MAX_BLOCK_BYTES:
            ops, ends = self._bind(batch), np.empty(batch.num_rows, np.int64)
            size += size // 4 + len(ops) * batch.num_rows + 4096
            while (done := encoder.encode(ran := ops.copy(), records := allocate(size), ends))[0] == encoder.FULL:
                size *= 2
            if done[0] == encoder.NULL:
                raise _null_error(self._program.path(done[1]), f"in row {first_row + done[2] + 1:,}")
            if ends[-1] <= MAX_BLOCK_BYTES and ran["used"][-1] <= MAX_EMPTY_VALUES:
                return [(records, ends)]
        if batch.num_rows == 1:
            raise LimitError(
                f"row {first_row + 1:,} is past the limit of {MAX_BLOCK_BYTES:,} bytes, or of {MAX_EMPTY_VALUES:,} "
                "values that take no bytes; split it into several rows"
            )
        half = batch.num_rows // 2
        return self._encode(batch.slice(0, half), first_row) + self._encode(batch.slice(half), first_row + half)

    def _bind(self, batch: pa.RecordBatch) -> np.ndarray:
        """The program with the addresses of `batch`, which must outlive it."""
        ops = self._program.instructions.copy()
        bound = [(0, 0, 0, 0, 0)] * len(ops)
        for step, column in zip(self._program.columns, batch.columns, strict=True):
            _bind(step, column, bound)
        ops[_BOUND] = bound
        return ops


def _joined(chunk: pa.Table) -> list[pa.RecordBatch]:
    batches: list[pa.RecordBatch] = (chunk.combine_chunks() if chunk.num_columns else chunk).to_batches()
    return batches


def _cuts(ends: np.ndarray, block_size: int) -> Iterator[tuple[int, int, int]]:
    """Blocks of about equal size, none of them without rows: how many each has, and where its bytes start and stop."""
    total = int(ends[-1])
    count = min(round(total / block_size), len(ends))
    lasts = np.searchsorted(ends, np.arange(1, count) * total // count).tolist() if count > 1 else []
    row = start = 0
    for last in dict.fromkeys([*lasts, len(ends) - 1]):
        yield last + 1 - row, start, int(ends[last])
        row, start = last + 1, int(ends[last])


def _null_error(path: str, place: str) -> SchemaError:
    return SchemaError(f"{path!r} is declared not null, but is null {place}; make the field nullable, or fill it in")


def _bind(step: Step, array: pa.Array, bound: list[tuple[int, int, int, int, int]]) -> None:
    kind = step.node.kind
    if kind == "null":
        return
    if step.at is not None:
        validity, *buffers = array.buffers()[:3]
        addresses = [0 if buffer is None else buffer.address for buffer in (*buffers, None, None)]
        values, data = (addresses[1], addresses[0]) if kind == "union" else addresses[:2]
        room = buffers[1].size if kind in ("string", "bytes") and data else 0
        bound[step.at] = (validity.address if validity and array.null_count else 0, array.offset, values, data, room)
    for index, child in enumerate(step.children):
        _bind(child, array.values if kind in ("array", "map") else array.field(index), bound)
