"""Kernels that spell one column of plain values.

Each writes value `i` to `out[ends[i]:ends[i + 1]]`, starting at `ends[0]`. A null takes no bytes, and no other value
is empty. `valid` has a byte for each value.
"""

from typing import Any

import numpy as np

from formatlab.formats.jit import helper, kernel, leading_zeros, store64, trailing_zeros
from formatlab.formats.text.machine import (
    COLON,
    MINUS,
    POINT,
    QUOTE,
    TENS,
    ZERO,
    ZEROS,
    int64,
    word,
)
from formatlab.formats.text.shortest import shortest

DATE, CLOCK, ZONE, QUOTES = 1, 2, 4, 8
"""The parts of a spelt time."""

_TRUE, _FALSE, _NAN, _INFINITY, _NO_FRACTION = map(word, ("true", "false", "NaN", "Infinity", ".0"))
_T, _Z, _E = b"TZe"
_FIRST_DAY, _LAST_DAY = -719528, 2932896  # 0000-01-01 and 9999-12-31


@helper
def _eight_digits(value: Any) -> Any:
    """A number below 10**8 as a digit in each byte, by halving it three times in all lanes at once."""
    high = int64(np.uint64(value) // np.uint64(10000))
    lanes = high | (int64(value) - 10000 * high) << 32
    high = (lanes * 10486 >> 20) & 0x7F0000007F
    lanes = high | (lanes - 100 * high) << 16
    high = (lanes * 103 >> 10) & 0x000F000F000F000F
    return high | (lanes - 10 * high) << 8


@helper
def _put(out: np.ndarray, at: int, value: Any, least: int) -> int:
    """Write an unsigned number in at least `least` digits (1 to 24), and return where it ends."""
    group = 0
    if value >= TENS[8] or least > 8:
        group = 2 if value >= TENS[16] or least > 16 else 1
    while True:
        part = value
        if group:
            part = value // TENS[16] if group == 2 else value // TENS[8]
            value -= part * TENS[8 * group]
        digits = _eight_digits(part)
        count = max(8 - (trailing_zeros(digits) >> 3), least - 8 * group)
        store64(out, at, np.uint64(digits | ZEROS) >> np.uint64(64 - 8 * count))
        at += count
        if group == 0:
            return at
        least = 8 * group
        group -= 1


@kernel
def integers(values: np.ndarray, signed: bool, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            negative = signed & (values[i] < 0)
            out[np.uint64(at)] = MINUS
            at = _put(out, at + negative, np.uint64(-values[i] if negative else values[i]), int64(1))
        ends[i + 1] = at


@kernel
def booleans(values: np.ndarray, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            store64(out, at, _TRUE if values[i] else _FALSE)
            at += 4 if values[i] else 5
        ends[i + 1] = at


@kernel
def floats(bits: np.ndarray, single: bool, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    """As Python's `repr` does, with JavaScript's words for what is not finite."""
    at = ends[0]
    magnitude, infinite = (0x7FFFFFFF, 0x7F800000) if single else (0x7FFFFFFFFFFFFFFF, 0x7FF0000000000000)
    for i in range(len(valid)):
        value = bits[i] & magnitude
        if valid[i] and value > infinite:
            store64(out, at, _NAN)
            at += 3
        elif valid[i]:
            out[at] = MINUS
            at += bits[i] < 0
            if value == infinite:
                store64(out, at, _INFINITY)
                at += 8
            else:
                digits, power = shortest(value, single) if value else (np.uint64(0), 0)
                count = (64 - leading_zeros(digits)) * 1233 >> 12  # the factor is log10(2)
                count = max(count + (digits >= TENS[count]), 1)
                scientific = not -4 < count + power <= 16
                places = count - 1 if scientific else max(-power, 0)
                if power > 0 and not scientific:
                    digits *= TENS[power]
                unit = TENS[min(places, 19)]
                whole = digits // unit if digits >= unit else np.uint64(0)
                at = _put(out, at, whole, int64(1))
                store64(out, at, _NO_FRACTION)
                at = _put(out, at + 1, digits - whole * unit, max(places, 1))
                if scientific:
                    power += count - 1
                    store64(out, at, _E | MINUS << 8)
                    at = _put(out, at + 1 + (power < 0), np.uint64(abs(power)), int64(1))
        ends[i + 1] = at


@kernel
def decimals(words: np.ndarray, scale: int, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    """`words` has the low and the high half of each value."""
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            low, high = words[2 * i], words[2 * i + 1]
            if high < 0:
                out[at] = MINUS
                at += 1
                low, high = -low, ~high + (low == 0)
            head, tail = np.uint64(low), np.uint64(0)
            long = high != 0 or scale > 18
            if long:  # long division by 10**19, a bit at a time
                tail = np.uint64(high)
                for _ in range(64):
                    carry = tail >> np.uint64(63)
                    tail = tail << np.uint64(1) | head >> np.uint64(63)
                    head <<= np.uint64(1)
                    if carry or tail >= TENS[19]:
                        tail -= TENS[19]
                        head |= np.uint64(1)
            at = _put(out, at, head, max(scale + 1 - 19 * long, 1))
            if long:
                at = _put(out, at, tail, int64(19))
            if scale:
                for back in range(scale):
                    out[np.uint64(at - back)] = out[np.uint64(at - back - 1)]
                out[at - scale] = POINT
                at += 1
        ends[i + 1] = at


@helper
def _calendar(days: int) -> int:
    """Days since 1970 as the number YYYYMMDD. Years are counted from March, which puts the leap day last."""
    era, day = divmod(days + 719468 + 146097 & 0xFFFFFF, 146097)  # known to be positive, so it divides faster
    year = (day - day // 1460 + day // 36524 - day // 146096 & 0xFFFFFF) // 365
    day = day - (365 * year + year // 4 - year // 100) & 0x1FF
    month = (5 * day + 2) // 153
    day -= (153 * month + 2) // 5 - 1
    return (400 * (era - 1) + year) * 10000 + (month + 3 if month < 10 else month + 91) * 100 + day


@kernel
def times(ticks: np.ndarray, places: int, parts: int, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> bool:
    """ISO 8601, from ticks of 10**-places seconds. False if a value is outside the years 0 to 9999, or its day."""
    at = ends[0]
    first, last = (_FIRST_DAY, _LAST_DAY) if parts & DATE else (0, 0)
    for i in range(len(valid)):
        if valid[i]:
            seconds, fraction = divmod(ticks[i], int64(TENS[places])) if places else (ticks[i], 0)
            days = seconds // 86400
            seconds = seconds - 86400 * days & 0x1FFFF
            if not first <= days <= last:
                return False
            out[at] = QUOTE
            at += parts & QUOTES != 0
            if parts & DATE:
                text = _eight_digits(_calendar(days)) | ZEROS
                store64(out, at, text & 0xFFFFFFFF | MINUS << 32 | (text >> 32 & 0xFFFF) << 40 | MINUS << 56)
                store64(out, at + 8, text >> 48 | _T << 16)
                at += 11 if parts & CLOCK else 10
            if parts & CLOCK:
                text = _eight_digits(seconds // 3600 * 1000000 + seconds // 60 % 60 * 1000 + seconds % 60)
                store64(out, at, (text | ZEROS) + (COLON - ZERO) * (1 << 16 | 1 << 40))
                at += 8
                if places:
                    out[at] = POINT
                    at = _put(out, at + 1, np.uint64(fraction), places)
            out[at] = _Z
            at += parts & ZONE != 0
            out[at] = QUOTE
            at += parts & QUOTES != 0
        ends[i + 1] = at
    return True
