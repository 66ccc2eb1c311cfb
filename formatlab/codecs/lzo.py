"""LZO1X. The unit is a raw block, which does not state the size of its data."""

import threading
from collections.abc import Iterator

import lzallright

from formatlab.codecs.base import Blocks, Bytes, Codec, Read
from formatlab.codecs.decoding import damaged, too_large
from formatlab.codecs.framing import MAX_RATIO, decode_framed
from formatlab.errors import LimitError
from formatlab.limits import MAX_BLOCK_BYTES

_MAX_BLOCK = MAX_BLOCK_BYTES // MAX_RATIO  # the library takes no limit on its output, so limit its input


class _Contexts(threading.local):
    def __init__(self) -> None:
        self.compressor = lzallright.LZOCompressor()


_contexts = _Contexts()


def _expand(data: Bytes, expected: int) -> bytes:
    if len(data) > _MAX_BLOCK:
        raise LimitError(f"an lzo block is past the limit of {_MAX_BLOCK:,} bytes; write it with a smaller buffer")
    try:
        return lzallright.LZOCompressor.decompress(data, output_size_hint=max(expected, 1))
    except lzallright.LZOError as cause:
        raise damaged("lzo", cause.args[0]) from None


def _decompress(data: Bytes, limit: int) -> bytes:
    plain = _expand(data, min(4 * len(data), limit))
    if len(plain) > limit:
        raise too_large("lzo", limit)
    return plain


def _decompress_into(data: Bytes, room: Bytes) -> int:
    plain = _expand(data, min(len(room), 1 << 18))
    if len(plain) > len(room):
        raise damaged("lzo", "a block is larger than stated")
    room[: len(plain)] = plain
    return len(plain)


def _decode(read: Read) -> Iterator[Bytes]:
    return decode_framed(CODEC, read)


CODEC = Codec(
    "lzo",
    "lzallright",
    ".lzo_deflate",
    lambda data, level: _contexts.compressor.compress(data),
    _decompress,
    blocks=Blocks(61_373, _decompress_into),  # for aircompressor, whose buffer is smaller than hadoop-lzo's
    decode=_decode,
)
