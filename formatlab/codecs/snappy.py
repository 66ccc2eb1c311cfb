"""Snappy. The unit is a raw block, which starts with the size of its data."""

from collections.abc import Iterator

import cramjam

from formatlab.codecs.base import Blocks, Bytes, Codec, Read
from formatlab.codecs.decoding import allocate, cut_off, damaged, too_large, unread
from formatlab.codecs.framing import decode_framed
from formatlab.limits import MAX_BLOCK_BYTES

_STREAM_START = b"\xff\x06\0\0sNaPpY"
_MAX_RATIO = 22  # 3 bytes copy at most 64


def _compress(data: Bytes, level: int | None) -> Bytes:
    room = allocate(cramjam.snappy.compress_raw_max_len(data))
    return room[: cramjam.snappy.compress_raw_into(data, room)]


def _decompress_into(data: Bytes, room: Bytes) -> int:
    try:
        return int(cramjam.snappy.decompress_raw_into(data, room))
    except cramjam.DecompressionError as cause:
        raise damaged("snappy", cause) from None


def _decompress(data: Bytes, limit: int) -> Bytes:
    try:
        size = cramjam.snappy.decompress_raw_len(data)
    except cramjam.DecompressionError as cause:
        raise damaged("snappy", cause) from None
    if size > limit:
        raise too_large("snappy", limit)
    if size > _MAX_RATIO * len(data):
        raise cut_off("snappy")
    room = allocate(size)
    _decompress_into(data, room)
    return room


def _decode_stream(read: Read) -> Iterator[Bytes]:
    """Snappy's own framing format. A chunk is a type byte, a 3-byte little-endian size and that many bytes."""
    while header := read(4):
        chunk = header + read(int.from_bytes(header[1:], "little"))
        try:
            yield cramjam.snappy.decompress(_STREAM_START + chunk)
        except cramjam.DecompressionError as cause:
            raise damaged("snappy", cause) from None


def _decode(read: Read) -> Iterator[Bytes]:
    head = read(len(_STREAM_START))
    read = unread(head, read)
    if head == _STREAM_START:
        yield from _decode_stream(read)
    elif not head or head[0] == 0 or head[4:5] == b"\0":  # the high byte of one of Hadoop's two sizes
        yield from decode_framed(CODEC, read)
    else:
        yield _decompress(read(MAX_BLOCK_BYTES), MAX_BLOCK_BYTES)


CODEC = Codec(
    "snappy",
    "cramjam",
    ".snappy",
    _compress,
    _decompress,
    blocks=Blocks(3 << 16, _decompress_into),  # Hadoop allows 218,422; snappy itself works in steps of 64 KiB
    decode=_decode,
)
