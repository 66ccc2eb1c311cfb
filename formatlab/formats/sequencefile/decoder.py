"""Kernels from a file's bytes to Arrow's buffers. Each checks every length against the bytes that it is given.

A field is one serialised key or value: `data[starts[i]:stops[i]]`. The kernels that decode fields return how many
were valid, so anything less than all of them is the index of a damaged one.
"""

import numpy as np

from formatlab.formats.jit import byte_swap, copy, helper, kernel, load32, load64, store32, store64
from formatlab.formats.sequencefile.writables import VINT

SYNC_BYTES = 20
BAD_MARKER = -1
BAD_LENGTH = -2


@helper
def _wide(number: np.integer) -> int:
    return int(np.int64(number))


@helper
def _int_at(data: np.ndarray, at: int) -> int:
    return _wide(np.int32(byte_swap(load32(data, at))))


@helper
def _vint_at(data: np.ndarray, at: int, stop: int) -> tuple[int, int]:
    """The value and where it ends: past `stop` if it does not fit.

    -112..127 is one byte. Otherwise the first is -112 - n, or -120 - n for an inverted value, and n bytes follow.
    """
    if at >= stop:
        return 0, stop + 1
    lead = _wide(np.int8(data[at]))
    if lead >= -112:
        return lead, at + 1
    end = at + 1 + (-120 - lead if lead < -120 else -112 - lead)
    value = 0
    for index in range(at + 1, min(end, stop)):
        value = value << 8 | _wide(data[index])
    return (~value if lead < -120 else value), end


@kernel
def find_records(data: np.ndarray, sync: np.ndarray, bounds: np.ndarray) -> tuple[int, int, int]:
    """Fill the rows of `bounds` with where each whole record's key starts, value starts and value stops.

    Returns their count, where the next item starts, and the bytes that it needs at least, or else a fault.
    A record is: i32 size of key and value | i32 size of key | key | value. `bounds` has room for one in 8 bytes.
    """
    count = at = 0
    while at + 8 <= len(data):
        size, key_size = _int_at(data, at), _int_at(data, at + 4)
        if size == -1:
            if at + SYNC_BYTES > len(data):
                return count, at, SYNC_BYTES
            if load64(data, at + 4) != load64(sync, 4) or load64(data, at + 12) != load64(sync, 12):
                return count, at, BAD_MARKER
            at += SYNC_BYTES
            continue
        if not 0 <= key_size <= size:
            return count, at, BAD_LENGTH
        if at + 8 + size > len(data):
            return count, at, 8 + size
        bounds[0, count] = at + 8
        bounds[1, count] = at + 8 + key_size
        at += 8 + size
        bounds[2, count] = at
        count += 1
    return count, at, 8


@kernel
def sum_lengths(lengths: np.ndarray, start: int, stop: int, offsets: np.ndarray) -> bool:
    """Fill `offsets` from a block's vints. False unless they are just that many, and lead from `start` to `stop`."""
    at = 0
    offset = offsets[0] = start
    for index in range(1, len(offsets)):
        size, at = _vint_at(lengths, at, len(lengths))
        if at > len(lengths) or not 0 <= size <= stop - offset:
            return False
        offset += size
        offsets[index] = offset
    return at == len(lengths) and offset == stop


@kernel
def decode_fixed(data: np.ndarray, starts: np.ndarray, stops: np.ndarray, width: int, out: np.ndarray) -> int:
    for index in range(len(starts)):
        at = starts[index]
        if stops[index] - at != width:
            return index
        if width == 8:
            store64(out, 8 * index, byte_swap(load64(data, at)))
        elif width == 4:
            store32(out, 4 * index, byte_swap(load32(data, at)))
        else:
            for byte in range(width):
                out[width * index + byte] = data[at + width - 1 - byte]
    return len(starts)


@kernel
def decode_vints(data: np.ndarray, starts: np.ndarray, stops: np.ndarray, width: int, out: np.ndarray) -> int:
    for index in range(len(starts)):
        value, end = _vint_at(data, starts[index], stops[index])
        if end != stops[index] or (width == 4 and value != np.int32(value)):
            return index
        if width == 8:
            store64(out, 8 * index, value)
        else:
            store32(out, 4 * index, value)
    return len(starts)


@kernel
def decode_bytes(
    data: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    prefix: int,
    as_lines: bool,
    offsets: np.ndarray,
    out: np.ndarray,
) -> int:
    """`out` is as large as the fields. That is enough `as_lines` too, because each newline replaces a vint."""
    filled = offsets[0] = 0
    for index in range(len(starts)):
        at, stop = _wide(starts[index]), _wide(stops[index])
        size = stop - at
        if prefix == VINT:
            size, at = _vint_at(data, at, stop)
        elif prefix:
            size, at = (_int_at(data, at) if size >= 4 else 0), at + 4
        if at > stop or size != stop - at:
            return index
        copy(out, filled, data, at, size)
        filled += size
        if as_lines:
            out[filled] = 10
            filled += 1
        offsets[index + 1] = filled
    return len(starts)
