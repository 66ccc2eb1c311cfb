"""Brotli. Its streams cannot be joined, so a file is compressed on one core."""

from functools import partial

import cramjam

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import decode_with_arrow, gather

_decode = partial(decode_with_arrow, "brotli")


def _compress(data: Bytes, level: int | None) -> Bytes:
    return memoryview(cramjam.brotli.compress(data, level))


class _OneStream:
    def __init__(self, level: int | None) -> None:
        self._stream = cramjam.brotli.Compressor(level)

    def pack(self, data: Bytes) -> bytes:
        return bytes(data)

    def join(self, packed: bytes) -> Bytes:
        self._stream.compress(packed)
        return memoryview(self._stream.flush())

    def finish(self) -> Bytes:
        return memoryview(self._stream.finish())


CODEC = Codec(
    "brotli",
    "cramjam",
    ".br",
    _compress,
    partial(gather, "brotli", _decode),
    levels=range(12),
    default_level=5,
    decode=_decode,
    encoder=_OneStream,
)
