"""Cutting a file's body into runs of records, and undoing their compression.

    record  i32 size of key and value | i32 size of key | key | value, compressed or not;  a sync may come first
    block   sync | vint count | 4 x (vint size | compressed buffer): key lengths, keys, value lengths, values

One thread follows the sizes from front to back, which is cheap and needs no sync markers; any thread opens a run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formatlab.codecs import Bytes, Codec
from formatlab.codecs.framing import unpack
from formatlab.codecs.pieces import unpack_each
from formatlab.errors import DataError, LimitError
from formatlab.formats.base import Input, Span
from formatlab.formats.jit import allocate, readable
from formatlab.formats.sequencefile import decoder
from formatlab.formats.sequencefile.cursor import MAX_STORED_BYTES, Cursor, cut_off, damaged, too_large
from formatlab.formats.sequencefile.header import Header
from formatlab.limits import MAX_BLOCK_BYTES, MAX_EMPTY_VALUES

_RECORD_RUN = 2 << 20
_BLOCK_RUN = 128 << 10  # compressed; it only gathers blocks that are far smaller than usual
_BUDGET = 16 << 20  # a run that has expanded to this much leaves the rest for later
_WRONG_MARKER = "the sync marker is not the header's"


class Fields(NamedTuple):
    """Serialised keys or values: each is `data[starts[i]:stops[i]]`."""

    data: np.ndarray
    starts: np.ndarray
    stops: np.ndarray


class Records(NamedTuple):
    """An opened run. A side that nobody asked for may be missing."""

    offsets: np.ndarray
    """Where each record, or each block, starts in the file."""
    ends: np.ndarray | None
    """For blocks, the number of records up to the end of each."""
    keys: Fields | None
    values: Fields | None

    @property
    def size(self) -> int:
        return len(self.offsets) if self.ends is None else int(self.ends[-1])

    def offset_of(self, index: int) -> int:
        return int(self.offsets[index if self.ends is None else np.searchsorted(self.ends, index, "right")])


@dataclass(frozen=True)
class RecordRun:
    codec: Codec
    offset: int
    data: np.ndarray
    bounds: np.ndarray

    def open(self, keys: bool, values: bool) -> tuple[Records, "RecordRun | None"]:
        """The first records, and the run that is left."""
        key_starts, starts, stops = self.bounds
        offsets = key_starts + np.int64(self.offset - 8)
        fields = Fields(self.data, starts, stops)
        if values and self.codec.name != "none":
            pieces: list[Bytes] = []
            try:
                unpack_each(self.codec, self.data, starts.tolist(), stops.tolist(), _BUDGET, pieces)
            except DataError as error:
                raise type(error)(f"in the record at byte {offsets[len(pieces)]}: {error}") from None
            places = np.cumsum([0, *map(len, pieces)], dtype=np.int32)
            fields = Fields(readable(b"".join(pieces)), places[:-1], places[1:])
        count = len(fields.starts)
        records = Records(offsets[:count], None, Fields(self.data, key_starts[:count], starts[:count]), fields)
        return records, replace(self, bounds=self.bounds[:, count:]) if count < len(starts) else None


def record_runs(source: Input, header: Header, span: Span, least: int) -> Iterator[RecordRun]:
    codec, sync = header.codec, readable(header.sync)
    at, needed, window = span.start, 8, 64 << 10
    while at < span.stop:
        if needed > span.stop - at:
            raise cut_off(at)
        if needed > MAX_STORED_BYTES:
            raise too_large(at, needed)
        # The record that a window cuts is read again, so large records get large windows.
        data = readable(source.read(at, min(needed + max(window, min(16 * needed, _BUDGET)), span.stop - at)))
        if len(data) < needed:
            raise cut_off(at)
        bounds = allocate(len(data) // 8 * 3, np.int32).reshape(3, -1)
        count, used, needed = decoder.find_records(data, sync, bounds)
        if needed < 0:
            raise damaged(at + used, _WRONG_MARKER if needed == decoder.BAD_MARKER else "a record's sizes are invalid")
        if count:
            yield RecordRun(codec, at, data[:used], bounds[:, :count])
        at, window = at + used, max(_RECORD_RUN, least)


class Block(NamedTuple):
    offset: int
    records: int
    buffers: list[Bytes]


@dataclass(frozen=True)
class BlockRun:
    codec: Codec
    blocks: list[Block]

    def open(self, keys: bool, values: bool) -> tuple[Records, "BlockRun | None"]:
        """The records of the first blocks, and the run that is left."""
        wanted = [0, 1] * keys + [2, 3] * values
        buffers: dict[int, list[Bytes]] = {index: [] for index in wanted}
        opened = size = 0
        while opened < len(self.blocks) and size < _BUDGET:
            block, room = self.blocks[opened], MAX_BLOCK_BYTES
            try:
                for index in wanted:
                    buffers[index].append(unpack(self.codec, block.buffers[index], room))
                    room -= len(buffers[index][-1])
            except DataError as error:
                raise type(error)(f"in the block at byte {block.offset}: {error}") from None
            opened, size = opened + 1, size + MAX_BLOCK_BYTES - room + 4 * block.records
        blocks, rest = self.blocks[:opened], self.blocks[opened:]
        records = Records(
            np.array([block.offset for block in blocks]),
            np.cumsum([block.records for block in blocks]),
            _fields(blocks, buffers[0], buffers[1]) if keys else None,
            _fields(blocks, buffers[2], buffers[3]) if values else None,
        )
        return records, replace(self, blocks=rest) if rest else None


def _fields(blocks: list[Block], lengths: list[Bytes], buffers: list[Bytes]) -> Fields:
    offsets = allocate(sum(block.records for block in blocks) + 1, np.int32)
    row = base = 0
    for block, vints, buffer in zip(blocks, lengths, buffers, strict=True):
        if not decoder.sum_lengths(readable(vints), base, base + len(buffer), offsets[row : row + block.records + 1]):
            raise damaged(block.offset, "a block's lengths do not match its records")
        row, base = row + block.records, base + len(buffer)
    return Fields(readable(buffers[0] if len(buffers) == 1 else b"".join(buffers)), offsets[:-1], offsets[1:])


def _start_block(cursor: Cursor, sync: bytes) -> int:
    """Read a block's sync, and give its count of records."""
    offset = cursor.at
    if cursor.take(len(sync)) != sync:
        raise damaged(offset, _WRONG_MARKER)
    count = cursor.size()
    if count > MAX_EMPTY_VALUES:
        raise LimitError(
            f"at byte {offset}: {count:,} records in one block are past the limit of {MAX_EMPTY_VALUES:,};"
            " write the file with smaller blocks"
        )
    return count


def block_runs(source: Input, header: Header, span: Span, least: int) -> Iterator[BlockRun]:
    cursor, codec, sync = Cursor(source, *span), header.codec, header.sync
    blocks: list[Block] = []
    while not cursor.done:
        blocks.append(Block(cursor.at, _start_block(cursor, sync), [cursor.take(cursor.size()) for _ in range(4)]))
        if cursor.done or cursor.at - blocks[0].offset >= max(_BLOCK_RUN, least // 2):
            yield BlockRun(codec, blocks)
            blocks = []


def block_counts(source: Input, header: Header, span: Span) -> Iterator[int]:
    """The records in each block, from the sizes alone."""
    cursor = Cursor(source, *span, max_window=4096)
    while not cursor.done:
        yield _start_block(cursor, header.sync)
        for _ in range(4):
            cursor.skip(cursor.size())
