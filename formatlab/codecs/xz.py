"""xz: LZMA2 in its standard container."""

import lzma
from functools import partial

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import decode_joined, gather
from formatlab.limits import MAX_BLOCK_BYTES


def _compress(data: Bytes, level: int | None) -> bytes:
    return lzma.compress(data, preset=level)


# A stream's header chooses the size of the dictionary, up to 4 GiB.
_start = partial(lzma.LZMADecompressor, lzma.FORMAT_XZ, memlimit=MAX_BLOCK_BYTES)
_decode = partial(decode_joined, "xz", _start, lzma.LZMAError)

CODEC = Codec(
    "xz",
    "python",
    ".xz",
    _compress,
    partial(gather, "xz", _decode),
    levels=range(10),
    default_level=6,
    magic=b"\xfd7zXZ\0",
    decode=_decode,
)
