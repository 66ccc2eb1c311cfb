"""Kernels from Arrow's buffers to a file's bytes. Sizes are worked out first, so each value is copied once."""

import numpy as np

from formatlab.formats.jit import byte_swap, copy, helper, kernel, load32, load64, store32, store64
from formatlab.formats.sequencefile.writables import VINT

_ONES = np.uint64(0x0101010101010101)
_HIGHS = np.uint64(0x8080808080808080)


@helper
def _vint_size(size: int) -> int:
    return 1 if size < 128 else 2 + (size >= 1 << 8) + (size >= 1 << 16) + (size >= 1 << 24)


@helper
def _put_vint(out: np.ndarray, at: int, size: int) -> int:
    count = _vint_size(size) - 1
    out[at] = 144 - count if count else size
    for byte in range(count):
        out[at + count - byte] = size >> 8 * byte
    return at + 1 + count


@helper
def _has_byte(word: np.uint64, byte: int) -> bool:
    zeroed = word ^ _ONES * np.uint64(byte)
    return bool((zeroed - _ONES) & ~zeroed & _HIGHS)


@kernel
def find_lines(data: np.ndarray, quoted: bool, offsets: np.ndarray) -> int:
    """Fill `offsets` with where lines start, as far as it has room, and count the lines."""
    count = at = offsets[0] = 0
    inside = False
    while at < len(data):
        if at + 8 <= len(data):
            word = load64(data, at)
            if not (_has_byte(word, 10) or (quoted and _has_byte(word, 34))):
                at += 8
                continue
        stop = min(at + 8, len(data))
        while at < stop:
            byte = data[at]
            at += 1
            if byte == 10 and not inside:
                count += 1
                if count < len(offsets):
                    offsets[count] = at
            elif byte == 34 and quoted:
                inside = not inside
    return count


@kernel
def measure_bytes(offsets: np.ndarray, trim: int, prefix: int, places: np.ndarray) -> None:
    """Fill `places` with where each field would start if they were laid end to end, and where the last stops."""
    total = places[0] = 0
    for index in range(len(offsets) - 1):
        size = offsets[index + 1] - offsets[index] - trim
        total += size + (_vint_size(size) if prefix == VINT else prefix)
        places[index + 1] = total


@kernel
def put_bytes(
    data: np.ndarray, offsets: np.ndarray, trim: int, prefix: int, places: np.ndarray, out: np.ndarray
) -> None:
    for index in range(len(offsets) - 1):
        at, size = places[index], offsets[index + 1] - offsets[index] - trim
        if prefix == VINT:
            at = _put_vint(out, at, size)
        elif prefix:
            store32(out, at, byte_swap(np.uint32(size)))
            at += 4
        copy(out, at, data, offsets[index], size)


@kernel
def put_fixed(data: np.ndarray, width: int, places: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(places)):
        if width == 8:
            store64(out, places[index], byte_swap(load64(data, 8 * index)))
        elif width == 4:
            store32(out, places[index], byte_swap(load32(data, 4 * index)))
        else:
            for byte in range(width):
                out[places[index] + byte] = data[width * (index + 1) - 1 - byte]


@kernel
def put_lengths(places: np.ndarray, out: np.ndarray) -> int:
    """The fields' sizes as vints, of at most 5 bytes each. Returns the bytes written."""
    at = 0
    for index in range(len(places) - 1):
        at = _put_vint(out, at, places[index + 1] - places[index])
    return at


@kernel
def frame_records(keys: np.ndarray, values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """Write each record's two sizes, and fill the rows of `places` with where its key and its value belong."""
    at = 0
    for index in range(len(keys) - 1):
        key_size = keys[index + 1] - keys[index]
        size = key_size + values[index + 1] - values[index]
        store32(out, at, byte_swap(np.uint32(size)))
        store32(out, at + 4, byte_swap(np.uint32(key_size)))
        places[0, index] = at + 8
        places[1, index] = at + 8 + key_size
        at += 8 + size
