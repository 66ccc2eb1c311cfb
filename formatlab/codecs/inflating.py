"""Decoding DEFLATE in any wrapper. libdeflate is the faster, but takes only one whole stream of a known size."""

from collections.abc import Iterator
from functools import partial
from typing import cast

import deflate
from zlib_ng import zlib_ng

from formatlab.codecs.base import Bytes, Read
from formatlab.codecs.decoding import decode_joined

ZlibError = cast(type[Exception], zlib_ng.error)  # its stub calls it an instance


class Inflater:
    """zlib-ng as a `Decompressor`. `window` is zlib's `wbits`, which also names the wrapper."""

    def __init__(self, window: int) -> None:
        self._stream = zlib_ng.decompressobj(window)

    @property
    def eof(self) -> bool:
        return self._stream.eof

    @property
    def unused_data(self) -> bytes:
        return self._stream.unused_data

    def decompress(self, data: bytes, max_length: int) -> bytes:
        return self._stream.decompress(data or self._stream.unconsumed_tail, max_length)


def inflate_joined(codec: str, window: int, read: Read) -> Iterator[bytes]:
    return decode_joined(codec, partial(Inflater, window), ZlibError, read)


def inflate_at_once(data: Bytes, room: int) -> bytearray | None:
    """The first raw stream in `data`, unless it is damaged or gives more than `room` bytes."""
    try:
        return deflate.deflate_decompress(data, room) if room else None
    except deflate.DeflateError:
        return None


def ends_once(data: bytes, trailer: bytes) -> bool:
    """Whether the stream with this trailer is the only one. libdeflate does not say where a stream stopped."""
    return data.find(trailer) == len(data) - len(trailer)
