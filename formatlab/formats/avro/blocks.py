"""Runs of blocks: found in a file's bytes, and decompressed with one call where the codec allows.

Other writers' blocks are as small as 16 KB. A call for each, and the GIL's changing hands, would cost more than
decoding them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
from numba import int64
from zlib_ng import zlib_ng

from formatlab.codecs import CODECS, Bytes, Codec
from formatlab.errors import DataError, LimitError
from formatlab.formats.avro.container import MARKER_SIZE, MAX_STORED_BYTES, REMEDY
from formatlab.formats.avro.wire import peek, read_long
from formatlab.formats.jit import allocate, byte_swap, copy, helper, kernel, load32, readable
from formatlab.limits import MAX_BLOCK_BYTES

BLOCK = np.dtype([(name, np.int64) for name in ("offset", "rows", "start", "stop")], align=True)
"""A block's offset in the file, its records, and where their bytes lie in a run's data."""

_MAX_BLOCKS = 4096


@dataclass(frozen=True)
class Run:
    """Blocks that follow one another, before or after decompression."""

    data: np.ndarray
    blocks: np.ndarray
    count: int
    """The blocks in the file that it stands for. One entry of `blocks` may cover several."""


@cache
def block_codec(name: str) -> Codec:
    if name in ("gzip", "deflate"):
        from formatlab.codecs.deflate import RAW

        return RAW
    return CODECS[name]


@kernel
def _walk(data: np.ndarray, offset: int, marker: np.ndarray, blocks: np.ndarray) -> tuple[int, int]:
    count = at = 0
    while count < blocks.size:
        rows, start = read_long(data, at, peek(data, at))
        size, start = read_long(data, start, peek(data, start))
        if not (0 <= rows <= MAX_BLOCK_BYTES and 0 <= size <= min(MAX_STORED_BYTES, data.size - start - MARKER_SIZE)):
            break
        if peek(data, start + size) != peek(marker, 0) or peek(data, start + size + 8) != peek(marker, 8):
            break
        block = blocks[count]
        block.offset, block.rows, block.start, block.stop = offset + at, rows, start, start + size
        count, at = count + 1, start + size + MARKER_SIZE
    return count, at


def find_run(data: np.ndarray, offset: int, marker: bytes) -> tuple[Run, int]:
    """The whole, well-framed blocks that `data` starts with, and the bytes that they take."""
    blocks = np.empty(min(_MAX_BLOCKS, len(data) // MARKER_SIZE), BLOCK)
    count, size = _walk(data, offset, readable(marker), blocks)
    return Run(data, blocks[:count], count), size


def decompress(run: Run, codec: str, limit: int) -> Iterator[Run]:
    """`run` in parts of at most `limit` bytes, or of one block. Halving also finds the block that is damaged."""
    alone = run.count == 1
    method = _METHODS.get(codec) or partial(_one_by_one, block_codec(codec).decompress)
    try:
        plain = method(run, MAX_BLOCK_BYTES if alone else limit)
    except DataError as error:
        if alone:
            raise type(error)(f"the block at offset {run.blocks['offset'][0]}: {error}") from None
    else:
        yield plain if len(plain.data) >= 8 else replace(plain, data=readable(plain.data.tobytes().ljust(8)))
        return
    for half in np.array_split(run.blocks, 2):
        yield from decompress(Run(run.data, half, len(half)), codec, limit)


def _one_by_one(expand: Callable[[Bytes, int], Bytes], run: Run, limit: int) -> Run:
    parts, stops, data = [], [0], run.data.data
    for _, _, start, stop in run.blocks.tolist():
        parts.append(readable(expand(data[start:stop], limit - stops[-1])))
        stops.append(stops[-1] + len(parts[-1]))
    blocks = run.blocks.copy()
    blocks["start"], blocks["stop"] = stops[:-1], stops[1:]
    plain = parts[0] if len(parts) == 1 else readable(np.concatenate(parts, out=allocate(stops[-1])))
    return Run(plain, blocks, run.count)


def _lz4(data: Bytes, limit: int) -> Bytes:
    """Only fastavro writes it: a 4-byte little-endian size, then a raw block."""
    plain = block_codec("lz4").decompress(data[4:], limit)
    if len(plain) != int.from_bytes(data[:4], "little"):
        raise DataError(f"the lz4 data does not have the size that it states; {REMEDY}")
    return plain


@helper
def _multiply(a: int, b: int) -> int:
    """Polynomials modulo that of CRC-32, with the lowest power in bit 31."""
    product = 0
    for bit in range(32):
        product ^= b & -(a >> 31 - bit & 1)
        b = b >> 1 ^ 0xEDB88320 & -(b & 1)
    return product


@helper
def _append_crc(first: int, second: int, size: int) -> int:
    """The CRC-32 of two pieces together, from their own and the size of the second."""
    power = 1 << 23
    while size and first:
        if size & 1:
            first = _multiply(power, first)
        power, size = _multiply(power, power), size >> 1
    return first ^ second


@kernel
def _join(data: np.ndarray, blocks: np.ndarray, snappy: bool, out: np.ndarray, at: int) -> tuple[int, Any]:
    """Copy the blocks' bytes to `out` from `at`. Returns where they end, or -1.

    A snappy block is the data's size (like a long, without zigzag), elements that copy bytes, and the data's big-endian
    CRC-32. Only the elements are kept, `blocks` comes to describe the data, and the CRC of all of it is returned too.
    """
    crc = total = 0
    for i in range(blocks.size):
        block = blocks[i]
        start, stop = block.start, block.stop
        if snappy:
            size, start = read_long(data, start, peek(data, start))
            size, stop = size << 1 ^ size >> 63, stop - 4
            if start > stop or size >> 32:
                return -1, 0
            crc = _append_crc(crc, int64(byte_swap(load32(data, stop))), size)
            block.start, block.stop, total = total, total + size, total + size
        copy(out, at, data, start, stop - start)
        at += stop - start
    return at, crc


def _room_for(run: Run) -> np.ndarray:
    return allocate(8 + int(run.blocks["stop"][-1] - run.blocks["start"][0]))


def _snappy(run: Run, limit: int) -> Run:
    """Copies point backwards by a distance, so the elements of several blocks make one valid block."""
    blocks, joined = run.blocks.copy(), _room_for(run)
    stop, crc = _join(run.data, blocks, True, joined, 5)
    if stop < 0:
        raise DataError(f"the snappy data is damaged; {REMEDY}")
    size = min(int(blocks["stop"][-1]), limit + 1)
    joined[:5] = [size >> 7 * group & 0x7F | (group < 4) << 7 for group in range(5)]
    plain = readable(block_codec("snappy").decompress(joined[:stop].data, limit))
    if zlib_ng.crc32(plain) != crc:
        raise DataError(f"the snappy data does not match its checksum; {REMEDY}")
    return Run(plain, blocks, run.count)


def _zstd(run: Run, limit: int) -> Run:
    """Frames need not state their size, so the run becomes one block. Its records must still add up exactly."""
    if run.count == 1:
        return _one_by_one(block_codec("zstd").decompress, run, limit)
    joined, room = _room_for(run), allocate(limit)
    stop, _ = _join(run.data, run.blocks, False, joined, 0)
    try:
        size = pa.CompressedInputStream(pa.BufferReader(joined[:stop].data), "zstd").readinto(room)
    except OSError as cause:
        raise DataError(cause) from None
    if size == limit:
        raise LimitError
    block = (run.blocks["offset"][0], run.blocks["rows"].sum(), 0, size)
    return Run(readable(room[:size]), np.array([block], BLOCK), run.count)


_METHODS: dict[str, Callable[[Run, int], Run]] = {
    "none": lambda run, limit: run,
    "snappy": _snappy,
    "zstd": _zstd,
    "lz4": partial(_one_by_one, _lz4),
}
