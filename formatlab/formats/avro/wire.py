"""How single values look in Avro's bytes. Only kernels call these.

Words are signed, because Numba makes a float of a variable that is sometimes signed and sometimes not.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from formatlab.formats.jit import (
    MEMORY,
    byte_swap,
    helper,
    leading_zeros,
    likely,
    load8,
    load64,
    store8,
    store64,
    trailing_zeros,
)

MALFORMED = 1 << 62
"""The position after a number of more than 64 bits: past the end of any block."""
HIGH_BITS = 0x8080808080808080 - (1 << 64)


@helper
def peek(data: np.ndarray, at: int) -> Any:
    """The 8 bytes from `at`, with zeros past the end of `data`, which has at least 8."""
    last = data.size - 8
    if likely(at <= last):
        return int64(load64(data, at))
    return int64(load64(data, last) >> 8 * (at - last)) if at < data.size else 0


@helper
def read_long(data: np.ndarray, at: int, word: int) -> tuple[Any, int]:
    """The zigzag number at `at`, whose first two bytes are in `word`, and the position after it."""
    if likely(word & 0x80 == 0):  # with a branch, the next value need not wait for this one's length
        return (word & 0x7F) >> 1 ^ -(word & 1), at + 1
    if likely(word & 0x8000 == 0):
        return ((word & 0x7F) >> 1 | word >> 2 & 0x1FC0) ^ -(word & 1), at + 2
    word = peek(data, at)
    ends = ~word & HIGH_BITS
    bits = word & (ends ^ int64(uint64(ends) - uint64(1)))
    bits = bits & 0x007F007F007F007F | (bits & 0x7F007F007F007F00) >> 1
    bits = bits & 0x00003FFF00003FFF | (bits & 0x3FFF00003FFF0000) >> 2
    bits = bits & 0x000000000FFFFFFF | (bits & 0x0FFFFFFF00000000) >> 4
    if ends:
        at += (trailing_zeros(ends) >> 3) + 1
    else:
        rest = peek(data, at + 8)
        more = rest >> 7 & 1
        tenth = rest >> 8 & 0xFF & -more
        bits |= (rest & 0x7F) << 56 | tenth << 63
        at = at + 9 + more if tenth < 2 else MALFORMED
    return int64(uint64(bits) >> 1) ^ -(bits & 1), at


@helper
def read_size(data: np.ndarray, at: int, word: int) -> tuple[Any, int]:
    """`read_long`, in fewer steps for a short length, on which the next value's position waits."""
    if likely(word & 0x81 == 0):
        return (word & 0xFF) >> 1, at + 1
    return read_long(data, at, word)


@helper
def write_long(out: np.ndarray, at: int, value: int) -> Any:
    """Returns the position after the number. It may write on any of the 16 bytes from `at`."""
    bits = value << 1 ^ value >> 63
    if likely(bits >> 14 == 0):
        more = int64(bits > 0x7F)
        store64(out, at, bits + (bits & 0x3F80) + (more << 7))
        return at + 1 + more
    word = bits & 0x000000000FFFFFFF | bits << 4 & 0x0FFFFFFF00000000
    word = word & 0x00003FFF00003FFF | word << 2 & 0x3FFF00003FFF0000
    word = word & 0x007F007F007F007F | word << 1 & 0x7F007F007F007F00
    if bits >> 56 == 0:
        spare = leading_zeros(word) >> 3
        store64(out, at, word | 0x0080808080808080 >> 8 * spare)
        return at + 8 - spare
    store64(out, at, word | HIGH_BITS)
    store64(out, at + 8, bits >> 56 & 0xFF | 0x100)  # the top bit is also the sign that a tenth byte follows
    return at + 9 + (bits < 0)


@helper
def read_decimal(data: np.ndarray, at: int, size: int, out: np.ndarray, to: int, width: int) -> Any:
    """From `size` big-endian bytes to `width` little-endian ones. Returns whether the number fits."""
    sign = byte_swap(peek(data, at)) >> 63 if size else 0
    for i in range(width >> 3):
        store64(out, to + 8 * i, sign)
    for i in range(size):
        byte = load8(data, at + size - 1 - i)
        if i < width:
            store8(out, to + i, byte)
        elif byte != sign & 0xFF:
            return False
    return int64(load64(out, to + width - 8)) >> 63 == sign


@helper
def write_decimal(out: np.ndarray, at: int, address: int, width: int) -> Any:
    """The fewest big-endian bytes that keep the sign, after their count. It may write on 48 bytes."""
    top = width - 8
    word = int64(load64(MEMORY, address + top))
    while top and word == int64(load64(MEMORY, address + top - 8)) >> 63:
        top -= 8
        word = int64(load64(MEMORY, address + top))
    spare = leading_zeros((word ^ word >> 63) << 1 | 1) >> 3
    store8(out, at, 2 * (top + 8 - spare))
    store64(out, at + 1, byte_swap(word << 8 * spare))
    at += 9 - spare
    while top:
        top -= 8
        store64(out, at, byte_swap(load64(MEMORY, address + top)))
        at += 8
    return at


@helper
def read_uuid(data: np.ndarray, at: int, size: int, out: np.ndarray, to: int) -> Any:
    """32 hexadecimal digits, with any hyphens, to 16 bytes. Returns whether the text is that."""
    digits = byte = 0
    for i in range(size):
        char = int64(load8(data, at + i))
        if char == 0x2D:
            continue
        if digits == 32 or not (0x30 <= char <= 0x39 or 0x61 <= char | 0x20 <= 0x66):
            return False
        byte = byte << 4 | (char & 0xF) + 9 * (char >> 6)
        store8(out, to + (digits >> 1), byte)
        digits += 1
    return digits == 32
