"""LZ4. The unit is a raw block, which does not state the size of its data."""

from collections.abc import Iterator
from functools import cache

import cramjam
import pyarrow as pa

from formatlab.codecs.base import Blocks, Bytes, Codec, Read
from formatlab.codecs.decoding import allocate, damaged, decode_with_arrow, likely_room, unread
from formatlab.codecs.framing import MAX_RATIO, decode_framed
from formatlab.errors import DataError, LimitError

_FRAME_START = b"\x04\x22\x4d\x18"


@cache
def _compressor(level: int | None) -> pa.Codec:
    """Arrow's, so that a level means what it means in Parquet."""
    return pa.Codec("lz4_raw", level)


def _decompress_into(data: Bytes, room: Bytes) -> int:
    try:
        return int(cramjam.lz4.decompress_block_into(data, room, output_len=len(room)))
    except cramjam.DecompressionError as cause:
        raise damaged("lz4", cause) from None


def _decompress(data: Bytes, limit: int) -> Bytes:
    """The library fails alike on damage and on too little room, so try with more until no block could need it."""
    size = likely_room(len(data), limit)
    while True:
        room = allocate(size)
        try:
            return room[: _decompress_into(data, room)]
        except DataError:
            if size >= MAX_RATIO * len(data):
                raise
            if size == limit:
                raise LimitError(f"the lz4 data is damaged, or expands past the limit of {limit:,} bytes") from None
        size = min(2 * size, limit)


def _decode(read: Read) -> Iterator[Bytes]:
    head = read(len(_FRAME_START))
    read = unread(head, read)
    return decode_with_arrow("lz4", read) if head == _FRAME_START else decode_framed(CODEC, read)


CODEC = Codec(
    "lz4",
    "cramjam",
    ".lz4",
    lambda data, level: _compressor(level).compress(data),
    _decompress,
    levels=range(1, 13),
    default_level=1,
    blocks=Blocks(261_100, _decompress_into),
    decode=_decode,
)
