"""gzip: DEFLATE with a header, and a trailer that holds the data's CRC-32 and size."""

import struct
from functools import partial

import deflate

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import gather, likely_room
from formatlab.codecs.inflating import ends_once, inflate_at_once, inflate_joined

_PLAIN_HEADER = b"\x1f\x8b\x08\x00"  # no flags, so the header is 10 bytes

_decode = partial(inflate_joined, "gzip", 31)


def _compress(data: Bytes, level: int | None) -> Bytes:
    return deflate.gzip_compress(data, level or 6)


def _decompress(data: Bytes, limit: int) -> Bytes:
    data = bytes(data)
    if data.startswith(_PLAIN_HEADER):
        size = int.from_bytes(data[-4:], "little")
        plain = inflate_at_once(memoryview(data)[10:], min(size, likely_room(len(data), limit)))
        if plain and ends_once(data, struct.pack("<II", deflate.crc32(plain), len(plain))):
            return plain
    return gather("gzip", _decode, data, limit)


CODEC = Codec(
    "gzip",
    "deflate",
    ".gz",
    _compress,
    _decompress,
    levels=range(1, 10),
    default_level=6,
    magic=b"\x1f\x8b",
    decode=_decode,
)
