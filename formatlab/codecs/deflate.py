"""DEFLATE as Hadoop means it, in zlib's wrapper (`CODEC`), and as Avro means it, bare (`RAW`)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import deflate
from zlib_ng import zlib_ng

from formatlab.codecs.base import Bytes, Codec, Read
from formatlab.codecs.decoding import PIECE, cut_off, damaged, gather, likely_room
from formatlab.codecs.inflating import Inflater, ZlibError, ends_once, inflate_at_once, inflate_joined

_HEADERS = (b"\x78\x9c", b"\x78\x01", b"\x78\x5e", b"\x78\xda")  # a 32 KiB window, at four degrees of effort
_LAST_BLOCK = b"\x03\x00"  # empty, and marked as final

_decode = partial(inflate_joined, "deflate", 15)


def _decompress(data: Bytes, limit: int) -> Bytes:
    data = bytes(data)
    if data.startswith(_HEADERS):
        plain = inflate_at_once(memoryview(data)[2:], likely_room(len(data), limit))
        if plain and ends_once(data, deflate.adler32(plain).to_bytes(4, "big")):
            return plain
    return gather("deflate", _decode, data, limit)


class _OneStream:
    """Chunks that end on a byte boundary, under one wrapper: most zlib readers stop silently after one stream."""

    def __init__(self, level: int | None) -> None:
        self._level = level or 6
        self._header = _HEADERS[0]
        self._checksum = 1

    def pack(self, data: Bytes) -> tuple[bytes, Bytes]:
        stream = zlib_ng.compressobj(self._level, wbits=-15)
        return stream.compress(data) + stream.flush(zlib_ng.Z_SYNC_FLUSH), data

    def join(self, packed: tuple[bytes, Bytes]) -> bytes:
        blocks, data = packed
        self._checksum = zlib_ng.adler32(data, self._checksum)
        header, self._header = self._header, b""
        return header + blocks

    def finish(self) -> bytes:
        return self._header + _LAST_BLOCK + self._checksum.to_bytes(4, "big")


CODEC = Codec(
    "deflate",
    "deflate",
    ".deflate",
    lambda data, level: deflate.zlib_compress(data, level or 6),
    _decompress,
    levels=range(1, 10),
    default_level=6,
    decode=_decode,
    encoder=_OneStream,
)


def _decode_raw(read: Read) -> Iterator[bytes]:
    """Stops after one stream, because some Avro writers leave a part of zlib's checksum behind it."""
    stream, data = Inflater(-15), b""
    while not stream.eof:
        try:
            piece = stream.decompress(data, PIECE)
        except ZlibError as cause:
            raise damaged("deflate", cause) from None
        data = b"" if piece or stream.eof else read(PIECE)
        if not (piece or data or stream.eof):
            raise cut_off("deflate")
        yield piece


def _decompress_raw(data: Bytes, limit: int) -> Bytes:
    return inflate_at_once(data, likely_room(len(data), limit)) or gather("deflate", _decode_raw, data, limit)


RAW = replace(
    CODEC,
    suffix="",
    compress=lambda data, level: deflate.deflate_compress(data, level or 6),
    decompress=_decompress_raw,
    decode=None,
    encoder=None,
)
