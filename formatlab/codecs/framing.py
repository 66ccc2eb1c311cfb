"""One piece of data as Hadoop stores it: the codec's own stream, or raw blocks in Hadoop's framing.

    repeat: i32 size of the data | one or more (i32 size of the chunk | chunk), until that much data is out

The framing has no magic number and no checksum. Empty data is a size of 0, or no bytes at all.
"""

import struct
from collections.abc import Iterator

from formatlab.codecs.base import Bytes, Codec, Compression, Read
from formatlab.codecs.decoding import allocate, cut_off, damaged, too_large, view
from formatlab.limits import MAX_BLOCK_BYTES

MAX_RATIO = 256
"""No snappy, LZ4 or LZO block expands by more."""

_SIZE = struct.Struct(">I")
SIZES = struct.Struct(">II")


def pack_parts(compression: Compression, data: Bytes) -> list[Bytes]:
    """`pack`, before the parts are joined."""
    blocks = compression.codec.blocks
    if blocks is None:
        return [compression.compress(data)]
    data = view(data)
    parts: list[Bytes] = []
    # One chunk to a block: python-snappy silently drops the others.
    for start in range(0, len(data), blocks.chunk):
        plain = data[start : start + blocks.chunk]
        chunk = compression.compress(plain)
        parts += (SIZES.pack(len(plain), len(chunk)), chunk)
    return parts or [_SIZE.pack(0)]


def pack(compression: Compression, data: Bytes) -> Bytes:
    parts = pack_parts(compression, data)
    return parts[0] if len(parts) == 1 else b"".join(parts)


def unpack(codec: Codec, data: Bytes, limit: int) -> Bytes:
    """The reverse of `pack`, refused if it gives more than `limit` bytes."""
    if not len(data):
        return b""
    if codec.blocks is None:
        return codec.decompress(data, limit)
    data = view(data)
    room = allocate(min(_stated_size(data), limit, MAX_RATIO * len(data)))
    at = filled = 0
    while at < len(data):
        stop = filled + _size_at(codec, data, at)
        at += 4
        if stop > limit:
            raise too_large(codec.name, limit)
        if stop - filled > MAX_RATIO * (len(data) - at):
            raise cut_off(codec.name)
        if stop > len(room):
            earlier, room = room[:filled], allocate(min(max(stop, 2 * filled), limit))
            room[:filled] = earlier
        while filled < stop:
            start, at = at + 4, at + 4 + _size_at(codec, data, at)
            if at > len(data):
                raise cut_off(codec.name)
            filled += codec.blocks.decompress_into(data[start:at], room[filled:stop])
    return room[:filled]


def _size_at(codec: Codec, data: Bytes, at: int) -> int:
    if at + 4 > len(data):
        raise cut_off(codec.name)
    return int(_SIZE.unpack_from(data, at)[0])


def _stated_size(data: memoryview) -> int:
    """The size of the data if every block is one chunk, or else 0: only decoding tells where such blocks end."""
    at = total = 0
    while at + 8 <= len(data):
        plain, stored = SIZES.unpack_from(data, at)
        at, total = at + 8 + stored, total + plain
    return total if at == len(data) else 0


def decode_framed(codec: Codec, read: Read) -> Iterator[Bytes]:
    """A whole file in the framing, chunk by chunk."""
    assert codec.blocks is not None
    while header := read(4):
        left = _size_at(codec, header, 0)
        while left:
            size = _size_at(codec, read(4), 0)
            if size > MAX_BLOCK_BYTES:
                raise damaged(codec.name, f"a chunk claims {size:,} bytes")
            chunk = read(size)
            if len(chunk) < size:
                raise cut_off(codec.name)
            room = allocate(min(left, MAX_RATIO * size, MAX_BLOCK_BYTES))
            count = codec.blocks.decompress_into(memoryview(chunk), room)
            left -= count
            yield room[:count]
