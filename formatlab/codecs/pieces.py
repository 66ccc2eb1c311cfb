"""Many small pieces, each compressed alone, as in a SequenceFile with record compression."""

from collections.abc import Sequence
from itertools import pairwise

from formatlab.codecs.base import Bytes, Codec, Compression
from formatlab.codecs.decoding import view
from formatlab.codecs.framing import pack, unpack
from formatlab.limits import MAX_BLOCK_BYTES


def pack_each(compression: Compression, data: Bytes, offsets: Sequence[int]) -> list[Bytes]:
    data = view(data)
    return [pack(compression, data[start:stop]) for start, stop in pairwise(offsets)]


def unpack_each(
    codec: Codec, data: Bytes, starts: Sequence[int], stops: Sequence[int], budget: int, pieces: list[Bytes]
) -> None:
    """Add the pieces' data to `pieces` until it has passed `budget` bytes. After an error, its length says which."""
    data = view(data)
    for start, stop in zip(starts, stops, strict=True):
        pieces.append(unpack(codec, data[start:stop], MAX_BLOCK_BYTES))
        budget -= len(pieces[-1])
        if budget < 0:
            return
