"""Many small pieces, each compressed alone, as in a SequenceFile with record compression.

The libraries take one piece a call, so the loops here do as little else as they can.
"""

from collections.abc import Sequence
from itertools import pairwise

from formatlab.codecs.base import Bytes, Codec, Compression
from formatlab.codecs.decoding import view
from formatlab.codecs.framing import MAX_RATIO, SIZES, pack, unpack
from formatlab.limits import MAX_BLOCK_BYTES


def pack_each(compression: Compression, data: Bytes, offsets: Sequence[int]) -> list[Bytes]:
    """`pack` for each of the pieces between `offsets`."""
    data, compress, level, blocks = view(data), compression.codec.compress, compression.level, compression.codec.blocks
    if blocks is None:
        return [compress(data[start:stop], level) for start, stop in pairwise(offsets)]
    pieces = []
    for start, stop in pairwise(offsets):
        if 0 < stop - start <= blocks.chunk:
            chunk = compress(data[start:stop], level)
            pieces.append(SIZES.pack(stop - start, len(chunk)) + chunk)
        else:
            pieces.append(pack(compression, data[start:stop]))
    return pieces


def unpack_each(
    codec: Codec, data: Bytes, starts: Sequence[int], stops: Sequence[int], budget: int, pieces: list[Bytes]
) -> None:
    """Add the pieces' data to `pieces` until it has passed `budget` bytes. After an error, its length says which."""
    data, blocks = view(data), codec.blocks
    for start, stop in zip(starts, stops, strict=True):
        piece = None
        if blocks and 8 < stop - start < 4096:
            size, stored = SIZES.unpack_from(data, start)
            if start + 8 + stored == stop and 0 < size <= MAX_RATIO * stored:
                room = bytearray(size)
                piece = room if blocks.decompress_into(data[start + 8 : stop], room) == size else None
        piece = piece or unpack(codec, data[start:stop], MAX_BLOCK_BYTES)
        pieces.append(piece)
        budget -= len(piece)
        if budget < 0:
            return
