"""Between floats and decimals: the shortest decimal for a float, and the nearest double to a decimal.

The writer spells floats with the first, and the reader uses it to tell whether a float keeps every digit of a text.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from formatlab.formats.jit import helper, leading_zeros
from formatlab.formats.text.machine import int64

_LEAST_POWER = -292


def _leading_bits(power: int) -> tuple[int, int]:
    """The first 128 bits of 10**power, rounded up, as two words."""
    shift = 127 - ((power * 1741647) >> 19)  # the factor is log2(10)
    numerator = 10 ** max(power, 0) << max(shift, 0)
    denominator = 10 ** max(-power, 0) << max(-shift, 0)
    high, low = divmod(-(-numerator // denominator), 1 << 64)
    return high, low


_POWERS = np.array([_leading_bits(power) for power in range(_LEAST_POWER, 325)], np.uint64)


def _scale(typing: Any, high: Any, low: Any, factor: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        wide, narrow = ir.IntType(128), ir.IntType(64)
        high, low, factor = (builder.zext(argument, wide) for argument in arguments)
        product = builder.add(builder.mul(high, factor), builder.lshr(builder.mul(low, factor), wide(64)))
        inexact = builder.icmp_unsigned(">", builder.trunc(product, narrow), narrow(1))
        return builder.or_(builder.trunc(builder.lshr(product, wide(64)), narrow), builder.zext(inexact, narrow))

    return types.int64(types.uint64, types.uint64, types.int64), build


_scaled = intrinsic(_scale)
"""The top word of a 128-bit number times a word, made odd if anything was cut off."""


@helper
def without_zeros(digits: Any, power: int) -> tuple[Any, int]:
    """The same number `digits * 10**power`, which is not 0, with no zero at the end of its unsigned digits."""
    while digits % np.uint64(10000) == 0:
        digits //= np.uint64(10000)
        power += 4
    while digits % np.uint64(10) == 0:
        digits //= np.uint64(10)
        power += 1
    return digits, power


@helper
def shortest(bits: int, single: bool) -> tuple[Any, int]:
    """Digits and a power of ten, from the bits of a positive, finite double or `single` float (Schubfach)."""
    width, bias = (23, 150) if single else (52, 1075)
    fraction, exponent = bits & ((1 << width) - 1), bits >> width
    mantissa = fraction | (1 << width) if exponent else fraction
    binary = (exponent if exponent else 1) - bias
    lopsided = fraction == 0 and exponent > 1  # the float below a power of two is half as far away
    power = (binary * 1262611 - 524031 * lopsided) >> 22  # the factors are log10(2) and log10(4/3)
    shift = binary + ((-power * 1741647) >> 19) + 1
    high, low = _POWERS[-power - _LEAST_POWER, 0], _POWERS[-power - _LEAST_POWER, 1]

    # The value and the ends of the interval that rounds to it, in quarters of 10**power.
    value = _scaled(high, low, (4 * mantissa) << shift)
    lower = _scaled(high, low, (4 * mantissa - 2 + lopsided) << shift) + (mantissa & 1)
    upper = _scaled(high, low, (4 * mantissa + 2) << shift) - (mantissa & 1)
    digits = value >> 2
    tens = digits // 10 * 10
    if tens and (lower <= 4 * tens) != (4 * tens + 40 <= upper):
        digits = tens + 10 * (4 * tens + 40 <= upper)
    elif (lower <= 4 * digits) != (4 * digits + 4 <= upper):
        digits += 4 * digits + 4 <= upper
    else:
        digits += value + (digits & 1) > 4 * digits + 2
    return without_zeros(np.uint64(digits), power)


@helper
def nearest(digits: Any, power: int) -> Any:
    """The bits of the double nearest to `digits * 10**power` (Eisel and Lemire), or -1 for a tie or an extreme."""
    if digits == 0 or not _LEAST_POWER <= power <= 288:
        return -1 if digits else 0
    zeros = leading_zeros(digits)
    top = _scaled(_POWERS[power - _LEAST_POWER, 0], _POWERS[power - _LEAST_POWER, 1], digits << np.uint64(zeros))
    spare = 10 + (top < 0)  # the bits after the 53 that are kept
    if top & ((1 << spare) - 1) == 1 << (spare - 1):
        return -1
    mantissa = (int64(np.uint64(top) >> np.uint64(spare - 1)) + 1) >> 1
    return ((((power * 1741647) >> 19) - zeros + spare + 1075) << 52) + mantissa
