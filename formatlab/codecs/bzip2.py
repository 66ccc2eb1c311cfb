"""bzip2: slow and small, and the one codec under which Hadoop splits a row file."""

import bz2
from functools import partial

from formatlab.codecs.base import Bytes, Codec
from formatlab.codecs.decoding import decode_joined, gather


def _compress(data: Bytes, level: int | None) -> bytes:
    return bz2.compress(data, level or 9)


_decode = partial(decode_joined, "bzip2", bz2.BZ2Decompressor, OSError)

CODEC = Codec(
    "bzip2",
    "python",
    ".bz2",
    _compress,
    partial(gather, "bzip2", _decode),
    levels=range(1, 10),
    default_level=9,
    magic=b"BZh",
    splittable=True,
    decode=_decode,
)
