"""Numbers. One pass finds each cell's digits and power of ten; they then tell which types fit, and give the values."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formatlab.formats.jit import allocate, helper, kernel, load64, prefetch, trailing_zeros
from formatlab.formats.text.cells import BARE, Cells, bitmap, cached, extent, pack
from formatlab.formats.text.machine import MINUS, PLUS, POINT, TENS, ZERO, ZEROS, byte, int64
from formatlab.formats.text.parsing.words import folded, folded_word, is_missing, trimmed
from formatlab.formats.text.shortest import nearest, shortest, without_zeros

NULL, PRESENT, NEGATIVE, FRACTION, NAN, INFINITE, LONG, SIGNED, PADDED, UNSIGNED, HUGE, UNGROUPED = (
    1 << i for i in range(12)
)
"""What a cell can be; a column has the traits of all its cells.

`FRACTION`: spelt as no integer is. `LONG`: its digits pass 64 bits. `SIGNED`: has a plus. `PADDED`: has a leading zero.
`UNSIGNED`: its digits are past int64. `HUGE`: an integer past uint64.
`UNGROUPED`: has a point that cannot be a mark of thousands.
"""

WHOLE, ROUND = 1 << 12, 1 << 13
"""Traits of columns only: some value has no point, and some fraction ends in a zero."""

_E = ord("e")
_NAN, _INF, _INFINITY = map(folded_word, ("nan", "inf", "infinity"))
_NEARLY_FULL = np.uint64((2**64 - 1) // 10)
_EXACT_TENS = np.array([float(10**power) for power in range(23)])


@dataclass
class Numbers:
    cells: Cells
    digits: np.ndarray
    """With the number's sign, modulo 2**64."""
    powers: np.ndarray
    marks: np.ndarray
    """Each cell's traits."""
    traits: int
    whole: int
    """The most digits before the point."""
    scale: int
    """The most digits after it."""

    @classmethod
    def of(cls, cells: Cells) -> "Numbers | int":
        """The column as numbers, or else the first row that is none."""
        count = len(cells)
        arrays = allocate(count, np.int64), np.empty(count, np.int16), np.empty(count, np.int16)
        row, *summary = _scan(cells.data, cells.spans, cells.json, *arrays)
        return row if row >= 0 else cls(cells, *arrays, *summary)

    def first(self, traits: int) -> int:
        return int(np.argmax(self.marks & traits))

    def signs_of_grouping(self) -> int:
        """No program prints both 12 and 2.500 for fractions, so a column with both traits may mark thousands."""
        if not self.traits & FRACTION:
            return WHOLE
        fractions = (self.marks & FRACTION != 0) & (self.digits != 0)
        whole = (self.marks & (PRESENT | FRACTION) == PRESENT).any()
        return WHOLE * bool(whole) | ROUND * bool((self.digits[fractions] % 10 == 0).any())

    @cached
    def inexact(self) -> int:
        """The first row that a double would change, or -1."""
        if self.whole + self.scale <= 15:
            return -1
        return self.first(LONG) if self.traits & LONG else self._first_changed(self._doubles, 0, 0)

    def array(self, kind: pa.DataType, forced: bool) -> pa.Array | int:
        """The column as `kind`, or else a row that does not fit. If `forced`, zeros may drop and fractions round."""
        if self.traits & PADDED and not forced:
            return self.first(PADDED)
        if pa.types.is_floating(kind):
            return self._floats(kind, forced)
        missing = NULL if self.cells.json else NULL | NAN
        if wrong := self.traits & (NAN | INFINITE) & ~missing:
            return self.first(wrong)
        if pa.types.is_decimal(kind):
            return self._decimals(kind, missing)
        return self._integers(kind, missing)

    def _wrap(self, kind: pa.DataType, values: np.ndarray, missing: int) -> pa.Array:
        validity = bitmap(self.marks & missing == 0) if self.traits & missing else None
        return pa.Array.from_buffers(kind, len(self.marks), [validity, pa.py_buffer(values)])

    def _integers(self, kind: pa.DataType, missing: int) -> pa.Array | int:
        if self.traits & (FRACTION | HUGE):  # 1.0 and 1e3 are whole
            exact = self._decimals(pa.decimal128(38, 0), missing)
            return exact if isinstance(exact, int) else _cast(exact, kind)
        signed = pa.types.is_signed_integer(kind)
        if wrong := self.traits & (UNSIGNED if signed else NEGATIVE):
            return self.first(wrong)
        if kind.byte_width == 8:
            return self._wrap(kind, self.digits, missing)
        narrow = self.digits.astype(f"{'i' if signed else 'u'}{kind.byte_width}")
        changed = narrow != self.digits
        return int(changed.argmax()) if changed.any() else self._wrap(kind, narrow, missing)

    def _decimals(self, kind: pa.DataType, missing: int) -> pa.Array | int:
        if self.whole > kind.precision - kind.scale or self.scale > 76 - self.whole:
            sizes = np.abs(self._doubles)
            return int(np.nanargmax(sizes) if self.whole > kind.precision - kind.scale else self.powers.argmin())
        if self.scale > kind.scale or self.whole + kind.scale > 18:
            wide = _cast(self._texts(missing), pa.decimal256(76, min(max(self.scale, kind.scale), 76 - self.whole)))
            return wide if isinstance(wide, int) else _cast(wide, kind)
        words = allocate(2 * len(self.marks), np.int64)
        words[::2] = self.digits * np.take(10 ** np.arange(19), self.powers + kind.scale, mode="clip")
        words[1::2] = words[::2] >> 63
        return self._wrap(kind, words, missing)

    def _floats(self, kind: pa.DataType, forced: bool) -> pa.Array | int:
        """A fraction of 17 digits is how many programs print a double, so it is taken for the nearest one."""
        single = kind.byte_width == 4
        values = self._by_arrow(kind) if single else self._doubles
        if self.whole + self.scale > (6 if single else 15):
            changed = self._first_changed(values, 0 if single else 10**17, FRACTION if forced else 0)
            if changed >= 0:
                return changed
        if forced and (overflown := np.isinf(values) & (self.marks & (INFINITE | NULL) == 0)).any():
            return int(overflown.argmax())
        return self._wrap(kind, values, NULL)

    @cached
    def _doubles(self) -> np.ndarray:
        values = allocate(len(self.marks), np.float64)
        done = _to_doubles(self.digits, self.powers, self.marks, values, values.view(np.int64))
        return values if done else self._by_arrow(pa.float64())

    def _by_arrow(self, kind: pa.DataType) -> np.ndarray:
        floats = pc.cast(self._texts(NULL), kind)
        return np.frombuffer(floats.buffers()[1], f"f{kind.byte_width}", len(floats))

    def _texts(self, missing: int) -> pa.Array:
        spans = allocate(len(self.marks), np.int64)
        _bare(self.cells.data, self.cells.spans, self.marks, missing, spans)
        return Cells(self.cells.data, spans, False).strings()

    def _first_changed(self, values: np.ndarray, trusted: int, exempt: int) -> int:
        """Fractions whose digits are below `trusted` pass, as do cells with an `exempt` trait."""
        bits = values.view(f"i{values.itemsize}").astype(np.int64, copy=False)
        exempt |= NULL | NAN | INFINITE
        return _first_changed(self.digits, self.powers, self.marks, bits, values.itemsize == 4, trusted, exempt)


def _cast(array: pa.Array, kind: pa.DataType) -> pa.Array | int:
    """Arrow's checked cast, or else the first row that fails it, found by halving."""
    try:
        return pc.cast(array, kind)
    except pa.ArrowInvalid:
        if (half := len(array) // 2) == 0:
            return 0
    front = _cast(array[:half], kind)
    return front if isinstance(front, int) else half + _cast(array[half:], kind)


@helper
def _non_digits(lanes: int) -> int:
    """Not 0 in the first byte that is past 9, and 0 in those before it."""
    return (lanes | lanes + 0x0606060606060606) & ~0x0F0F0F0F0F0F0F0F


@helper
def _eight_digits(lanes: int) -> int:
    """The number that has a digit in each byte, by joining neighbours three times."""
    lanes = (lanes * 2561 >> 8) & 0x00FF00FF00FF00FF
    lanes = (lanes * 6553601 >> 16) & 0x0000FFFF0000FFFF
    return lanes * 42949672960001 >> 32


@helper
def _with_digits(value: int, data: np.ndarray, at: int, count: int) -> int:
    """`value` followed by the `count` digits from `at`, which are 18 at most with its own. -1 if one is no digit."""
    wrong = 0
    for word in range(3 if count > 8 else 1):
        run = max(min(count - 8 * word, 8), 0)
        lanes = (int64(load64(data, at + 8 * word)) ^ ZEROS) << 32 - 4 * run << 32 - 4 * run
        value, wrong = value * int64(TENS[np.uint64(run)]) + _eight_digits(lanes), wrong | _non_digits(lanes)
    return -1 if wrong else value


@helper
def _number(data: np.ndarray, cell: int, json: bool) -> tuple[int, int, int, int]:
    """Any cell's traits, digits, power of ten, and digits before the point. The traits are 0 if it is no number."""
    at, stop = trimmed(data, cell)
    if folded(data, at, stop) == _NAN:
        return NAN, 0, 0, 0
    start, sign = at, byte(data, at)
    traits = PRESENT | NEGATIVE * (sign == MINUS) | SIGNED * (sign == PLUS)
    first = at = at + (traits != PRESENT)
    digits, power, seen, significant, dropped, point = np.uint64(0), 0, 0, 0, 0, -1
    while at < stop:
        lanes = int64(load64(data, at)) ^ ZEROS
        run = min(trailing_zeros(_non_digits(lanes)) >> 3, stop - at, 19 - significant)
        if run > 0:  # digits that cannot overflow, all at once
            digits = digits * TENS[run] + np.uint64(_eight_digits(lanes << 64 - 8 * run))
            significant += run - (min(trailing_zeros(lanes) >> 3, run) if significant == 0 else 0)
            at, seen, power = at + run, seen + run, power - run * (point >= 0)
            continue
        digit = byte(data, at) - ZERO
        if digit == POINT - ZERO and point < 0:
            point = at
        elif not 0 <= digit <= 9:
            break
        else:
            seen += 1
            power -= point >= 0
            significant += significant > 0 or digit > 0
            if digits < _NEARLY_FULL or (digits == _NEARLY_FULL and digit <= 5):
                digits = digits * np.uint64(10) + np.uint64(digit)
            else:
                dropped += 1
                traits |= LONG if digit else 0
        at += 1
    if seen == 0:
        if folded(data, first, stop) in (_INF, _INFINITY):
            return traits | INFINITE | FRACTION, 0, 0, 0
        return NULL if (cell == 0 if json else is_missing(data, start, stop)) else 0, 0, 0, 0
    leading = seen if point < 0 else point - first
    if leading > 1 and byte(data, first) == ZERO:
        traits |= PADDED
    whole = significant - (seen - leading)
    if point >= 0:
        grouped = stop - point == 4 and at == stop and 1 <= leading == whole <= 3
        traits |= FRACTION if grouped else FRACTION | UNGROUPED
    elif dropped:
        traits |= UNSIGNED | HUGE
    power += 0 if traits & LONG else dropped
    if at < stop:
        sign = byte(data, at + 1)
        first = at + 1 + (sign in (MINUS, PLUS))
        if byte(data, at) | 0x20 != _E or not 0 < stop - first <= 4:
            return 0, 0, 0, 0
        exponent = 0
        for at in range(first, stop):
            if not 0 <= byte(data, at) - ZERO <= 9:
                return 0, 0, 0, 0
            exponent = 10 * exponent + byte(data, at) - ZERO
        exponent = -exponent if sign == MINUS else exponent
        traits, power, whole = traits | FRACTION | UNGROUPED, power + exponent, whole + exponent
    if seen > 10000:
        return 0, 0, 0, 0
    negative = traits & NEGATIVE != 0
    traits |= UNSIGNED * (digits > np.uint64(0x7FFFFFFFFFFFFFFF) + np.uint64(negative))
    traits |= FRACTION * (negative and digits == 0)  # no integer holds -0
    return traits, -int64(digits) if negative else int64(digits), power, whole if digits else 0


@kernel
def _scan(
    data: np.ndarray, spans: np.ndarray, json: bool, digits: np.ndarray, powers: np.ndarray, marks: np.ndarray
) -> tuple[int, int, int, int]:
    """Returns the first row that is no number or -1, and the column's traits and most digits around the point."""
    traits = whole = scale = 0
    for i in range(len(spans)):
        prefetch(data, extent(spans[min(i + 16, len(spans) - 1)])[0])  # long rows put the cells pages apart
        start, stop = extent(spans[i])
        negative = (byte(data, start) == MINUS) & (stop > start)
        count = stop - start - negative
        # The usual numbers have up to 8 digits, and maybe a point and more. Those are converted a word at a time.
        text = int64(load64(data, start + negative)) ^ ZEROS
        lanes = text << (64 - 8 * count & 63)
        padded = (text & 0xFF == 0) & (stop - start > 1)
        mark, value, power = 0, 0, 0
        if (_non_digits(lanes) == 0) & (count > 0) & (count <= 8) & (not padded):
            value = _eight_digits(lanes)
            mark, count = PRESENT, count - (value == 0)
        elif spans[i] == 0:
            mark = NULL
        else:
            leading = trailing_zeros(_non_digits(text)) >> 3
            point, places, count = start + negative + leading, count - leading - 1, leading - padded
            fits = (leading > 0) & (places > 0) & (count + places <= 18) & (not padded or count == 0)
            if fits and byte(data, point) == POINT:
                value = _with_digits(_eight_digits(text << 64 - 8 * leading), data, point + 1, places)
                grouped = (places == 3) & (count > 0) & (count <= 3)
                mark, power = (value >= 0) * (PRESENT | FRACTION | UNGROUPED * (not grouped)), -places
        if mark:
            mark, value = mark | NEGATIVE * negative, -value if negative else value
        else:
            mark, value, power, count = _number(data, spans[i], json)
            if mark == 0:
                return i, 0, 0, 0
        digits[i], powers[i], marks[i] = value, power, mark
        traits |= mark
        whole, scale = max(whole, count), max(scale, -power)
    return -1, traits, whole, scale


@kernel
def _to_doubles(digits: np.ndarray, powers: np.ndarray, marks: np.ndarray, out: np.ndarray, bits: np.ndarray) -> bool:
    """`out` and `bits` are views of one array. False if some value needs more than 128 bits to round rightly."""
    for i in range(len(marks)):
        size, power = np.uint64(-digits[i] if marks[i] & NEGATIVE else digits[i]), int64(powers[i])
        if marks[i] & (NAN | INFINITE):
            out[i] = np.nan if marks[i] & NAN else np.inf
        elif power == 0:
            out[i] = np.float64(size)
        elif -22 <= power < 0 and size < np.uint64(10**12):  # both are exact doubles, so one division rounds rightly
            out[i] = np.float64(size) / _EXACT_TENS[-power]
        else:
            bits[i] = nearest(size, power)
        if bits[i] < 0 or marks[i] & LONG:
            return False
        bits[i] |= int64(marks[i] & NEGATIVE != 0) << 63
    return True


@kernel
def _bare(data: np.ndarray, spans: np.ndarray, marks: np.ndarray, missing: int, out: np.ndarray) -> None:
    """The cells as Arrow's casts want them: without spaces, a plus or a word for null."""
    for i in range(len(spans)):
        start, stop = trimmed(data, spans[i])
        out[i] = 0 if marks[i] & missing else pack(int64(BARE), start + (marks[i] & SIGNED != 0), stop)


@kernel
def _first_changed(
    digits: np.ndarray, powers: np.ndarray, marks: np.ndarray, bits: np.ndarray, single: bool, trusted: int, exempt: int
) -> int:
    """The first row whose text differs from the shortest spelling of its float, or -1."""
    for i in range(len(marks)):
        size, power = np.uint64(-digits[i] if marks[i] & NEGATIVE else digits[i]), int64(powers[i])
        safe = max(0 if single else 10**15, trusted if marks[i] & FRACTION else 0)
        if marks[i] & exempt or size == 0 or (size < np.uint64(safe) and abs(power) < 290):
            continue
        magnitude = bits[i] & (0x7FFFFFFF if single else 0x7FFFFFFFFFFFFFFF)
        if marks[i] & LONG or not 0 < magnitude < (0x7F800000 if single else 0x7FF0000000000000):
            return i
        if shortest(magnitude, single) != without_zeros(size, power):
            return i
    return -1
