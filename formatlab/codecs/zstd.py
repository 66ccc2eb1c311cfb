"""Zstandard. Our frames hold the data's size and a checksum; other writers' may hold neither."""

import threading
from functools import partial

import zstandard

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import decode_with_arrow, gather, likely_room, too_large


class _Contexts(threading.local):
    """A context costs more to make than a small block does to code, and serves one thread."""

    def __init__(self) -> None:
        self.level: int | None = None
        self.compressor = zstandard.ZstdCompressor(write_checksum=True)
        self.decompressor = zstandard.ZstdDecompressor()


_contexts = _Contexts()
_decode = partial(decode_with_arrow, "zstd")


def _compress(data: Bytes, level: int | None) -> bytes:
    if level != _contexts.level:
        _contexts.level, _contexts.compressor = level, zstandard.ZstdCompressor(level or 3, write_checksum=True)
    return _contexts.compressor.compress(data)


def _decompress(data: Bytes, limit: int) -> Bytes:
    room = likely_room(len(data), limit)
    try:
        size = zstandard.frame_content_size(data)
        if size > limit:
            raise too_large("zstd", limit)
        if 0 < size <= room or (size < 0 < room and _is_one_frame(data)):
            return _contexts.decompressor.decompress(data, max_output_size=room, allow_extra_data=False)
    except zstandard.ZstdError:
        pass  # several frames, too little room or damage: decoding in pieces tells which
    return gather("zstd", _decode, data, limit)


def _is_one_frame(data: Bytes) -> bool:
    """The library overlooks what follows a frame that states no size, so follow the blocks to the frame's end.

    A block's header is 3 bytes, little-endian: last (1 bit), type (2 bits; 1 repeats one byte), size.
    """
    at, header = zstandard.frame_header_size(data), 0
    while not header & 1 and at < len(data):
        header = int.from_bytes(data[at : at + 3], "little")
        if not header:
            return False
        at += 3 + (1 if header >> 1 & 3 == 1 else header >> 3)
    return bool(at + 4 * zstandard.get_frame_parameters(data).has_checksum == len(data))


CODEC = Codec(
    "zstd",
    "zstandard",
    ".zst",
    _compress,
    _decompress,
    levels=range(-7, 23),
    default_level=3,
    magic=b"\x28\xb5\x2f\xfd",
    decode=_decode,
)
