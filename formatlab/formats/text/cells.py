"""One column of one block: where each value's text lies. Tokenisers make cells, and parsers read them.

A cell is an int64: `kind << 60 | length << 30 | start`. A null or absent value is 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
import pyarrow as pa

from formatlab.formats.jit import allocate, copy, helper, kernel, store64
from formatlab.formats.text.machine import BACKSLASH, PADDING, QUOTE, byte, int64, padded

BARE, QUOTED, DOUBLED, ESCAPED, OBJECT, ARRAY = range(1, 7)
"""The kinds. A quoted cell lies between its quotes; it may hold CSV's `DOUBLED` quotes or JSON's `ESCAPED` signs."""
STRINGS = 1 << QUOTED | 1 << DOUBLED | 1 << ESCAPED

_FIELD = (1 << 30) - 1
_U = ord("u")
_UNESCAPED = np.zeros(256, np.uint8)
_UNESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.array([int(chr(code), 16) if chr(code) in "0123456789abcdefABCDEF" else -1 for code in range(256)])


T = TypeVar("T")


class cached(Generic[T]):
    """`functools.cached_property` without Python 3.11's lock, which all instances share and threads would queue at."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class Flaw(Exception):
    """Something wrong at byte `at` of a block. The reader turns it into an error that names the line."""

    def __init__(self, at: int, reason: str) -> None:
        self.at = at
        self.reason = reason


class Unfit(Flaw):
    """A value that its column's type cannot hold."""


@helper
def pack(kind: int, start: int, stop: int) -> int:
    return kind << 60 | (stop - start) << 30 | start


@helper
def extent(cell: int) -> tuple[int, int]:
    """Where a cell starts and stops."""
    return cell & _FIELD, (cell & _FIELD) + (cell >> 30 & _FIELD)


@dataclass(eq=False)
class Cells:
    data: np.ndarray
    """The block, sealed."""
    spans: np.ndarray
    json: bool
    """Whether JSON's rules hold: only `null` is missing, and a string is not a number."""
    memo: dict[object, Any] = field(default_factory=dict)
    """What inference has parsed already, so that it is not parsed again."""

    @classmethod
    def of(cls, strings: pa.Array, *, json: bool = False) -> "Cells":
        """The strings of a fresh array as bare cells."""
        _, offsets, data = strings.buffers()
        ends = np.frombuffer(offsets, np.int32, len(strings) + 1).astype(np.int64)
        lengths = np.diff(ends)
        return cls(padded(data or b""), (BARE << 60 | lengths << 30 | ends[:-1]) * (lengths > 0), json)

    def __len__(self) -> int:
        return len(self.spans)

    def start(self, row: int) -> int:
        return int(self.spans[row]) & _FIELD

    def text(self, row: int) -> str:
        """One value as the file spells it, cut short for a message."""
        start, length = self.start(row), int(self.spans[row]) >> 30 & _FIELD
        return self.data[start : start + min(length, 60)].tobytes().decode(errors="ignore") + "..." * (length > 60)

    def unfit(self, row: int, reason: str) -> Unfit:
        return Unfit(self.start(row), f"{self.text(row)!r} {reason}")

    @cached
    def tally(self) -> tuple[int, int]:
        """A bit for each kind that occurs, with bit 0 for nulls, and the bytes of all cells."""
        return _tally(self.spans)

    @property
    def kinds(self) -> int:
        """A bit for each kind of value that occurs."""
        return self.tally[0] & ~1

    def first(self, kinds: int) -> int:
        """The first row that is of one of `kinds`."""
        return int(np.argmax(kinds >> (self.spans >> 60) & 1))

    def validity(self) -> pa.Buffer | None:
        return bitmap(self.spans != 0) if self.tally[0] & 1 else None

    def strings(self) -> pa.Array:
        """Every value as text, with its quoting undone."""
        offsets, out = allocate(len(self) + 1, np.int32), allocate(self.tally[1] + PADDING)
        if (row := _gather(self.data, self.spans, offsets, out)) >= 0:
            raise Flaw(self.start(row), f"the string {self.text(row)!r} has an escape that JSON lacks; correct it")
        buffers = [self.validity(), pa.py_buffer(offsets), pa.py_buffer(out[: offsets[-1]])]
        return pa.Array.from_buffers(pa.string(), len(self), buffers)


def bitmap(flags: np.ndarray) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


@kernel
def _tally(spans: np.ndarray) -> tuple[int, int]:
    kinds = size = 0
    for i in range(len(spans)):
        kinds |= 1 << (spans[i] >> 60)
        size += spans[i] >> 30 & _FIELD
    return kinds, size


@helper
def _code_unit(data: np.ndarray, at: int) -> Any:
    """The value of the escape \\uXXXX at `at`, or a negative number. A string's closing quote ends a short one."""
    value = 0 if data[at] == BACKSLASH and data[at + 1] == _U else -1
    for digit in range(at + 2, at + 6):
        value = value << 4 | _HEX[data[digit]]
    return value


@helper
def _unescape(data: np.ndarray, at: int) -> tuple[int, int, int]:
    """The escape at `at`: its UTF-8 as a word, the length of that, and its own length, which is 0 if it is wrong."""
    if data[at + 1] != _U:
        code = int64(_UNESCAPED[data[at + 1]])
        return code, 1, 2 if code else 0
    code, used = _code_unit(data, at), 6
    if code >> 10 == 0x36 and _code_unit(data, at + 6) >> 10 == 0x37:  # a surrogate pair
        code, used = 0x10000 + ((code & 0x3FF) << 10 | _code_unit(data, at + 6) & 0x3FF), 12
    if code < 0 or code >> 11 == 0x1B:
        return 0, 0, 0
    count = 1 + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
    text = 0
    for _ in range(count - 1):
        text = (text | 0x80 | code & 0x3F) << 8
        code >>= 6
    return text | code | (0xF00 >> count & 0xF0 if count > 1 else 0), count, used


@kernel
def _gather(data: np.ndarray, spans: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> int:
    """Fill a string array's buffers. Returns the first row with a wrong escape, or -1."""
    at = offsets[0] = 0
    for i in range(len(spans)):
        start, stop = extent(spans[i])
        kind = spans[i] >> 60
        if kind in (DOUBLED, ESCAPED):
            while start < stop:
                text, count, used = byte(data, start), 1, 1
                if kind == DOUBLED:
                    used += text == QUOTE
                elif text == BACKSLASH:
                    text, count, used = _unescape(data, start)
                    if used == 0:
                        return i
                store64(out, at, text)
                at += count
                start += used
        else:
            if stop - start <= 32:
                copy(out, at, data, start, 32)
            else:
                copy(out, at, data, start, stop - start)
            at += stop - start
        offsets[i + 1] = at
    return -1
