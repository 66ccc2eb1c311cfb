"""Dates, times of day and timestamps, year first: ISO 8601, with short fields, a space for the T, and AM or PM."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from formatlab.formats.jit import allocate, helper, kernel
from formatlab.formats.text.cells import Cells, bitmap
from formatlab.formats.text.machine import COLON, COMMA, MINUS, PLUS, POINT, SPACE, ZERO, byte
from formatlab.formats.text.parsing.words import folded, folded_word, is_missing, trimmed
from formatlab.formats.text.spelling import PLACES

NULL, DATE, TIME, STAMP, ZONED, SHIFTED, DISTANT = (1 << i for i in range(7))
"""What a cell can be. A `STAMP` has no zone; `SHIFTED` is off UTC; `DISTANT` is past the range of nanoseconds."""

_T = ord("t")
_AM, _PM, _Z, _UTC, _GMT = map(folded_word, ("am", "pm", "z", "utc", "gmt"))
_MONTH_DAYS = np.array([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
_TENS = 10 ** np.arange(10)
_EARLIEST, _LATEST = divmod(-(2**63), 10**9), divmod(2**63 - 1, 10**9)


@dataclass
class Times:
    seconds: np.ndarray
    nanoseconds: np.ndarray
    marks: np.ndarray
    traits: int
    places: int
    """The most digits of a fraction of a second."""

    @classmethod
    def of(cls, cells: Cells) -> "Times | int":
        """The column as times, or else the first row that is none."""
        arrays = allocate(len(cells), np.int64), allocate(len(cells), np.int64), allocate(len(cells))
        row, *summary = _scan(cells.data, cells.spans, cells.json, *arrays)
        return row if row >= 0 else cls(*arrays, *summary)

    def first(self, traits: int) -> int:
        return int(np.argmax(self.marks & traits))

    def array(self, kind: pa.DataType) -> pa.Array | int:
        """The column as `kind`, or else a row that does not fit."""
        if pa.types.is_date32(kind):
            allowed = DATE | STAMP
            ticks, lost = self.seconds // 86400, self.traits & STAMP and self.seconds % 86400 | self.nanoseconds
        else:
            allowed = TIME if pa.types.is_time(kind) else (ZONED | SHIFTED if kind.tz else DATE | STAMP)
            places = PLACES[kind.unit]
            ticks = self.seconds * 10**places if places else self.seconds
            if self.places:
                ticks = ticks + self.nanoseconds // 10 ** (9 - places)
            lost = self.places > places and self.nanoseconds % 10 ** (9 - places)
        if wrong := self.traits & ~(allowed | NULL | DISTANT * (getattr(kind, "unit", "") != "ns")):
            return self.first(wrong)
        if isinstance(lost, np.ndarray) and lost.any():
            return int(np.argmax(lost != 0))
        validity = bitmap(self.marks != NULL) if self.traits & NULL else None
        values = ticks.astype(f"i{kind.byte_width}", copy=False)
        return pa.Array.from_buffers(kind, len(values), [validity, pa.py_buffer(values)])


@helper
def _field(data: np.ndarray, at: int) -> tuple[int, int]:
    """A number of one or two digits and where it ends. Without a digit it is 99, which no field allows."""
    first, second = byte(data, at) - ZERO, byte(data, at + 1) - ZERO
    if not 0 <= first <= 9:
        return 99, at
    return (10 * first + second, at + 2) if 0 <= second <= 9 else (first, at + 1)


@helper
def _date(data: np.ndarray, at: int) -> tuple[int, int]:
    """Days since 1970, and where the date ends, or -1."""
    year = 0
    for place in range(at, at + 4):
        if not 0 <= byte(data, place) - ZERO <= 9:
            return 0, -1
        year = 10 * year + byte(data, place) - ZERO
    month, at = _field(data, at + 5)
    if byte(data, at) != MINUS or not 1 <= month <= 12:
        return 0, -1
    day, at = _field(data, at + 1)
    leap = month == 2 and year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= _MONTH_DAYS[month] + leap:
        return 0, -1
    year -= month <= 2  # counting from March puts the leap day last
    days = (153 * (month + 9 if month <= 2 else month - 3) + 2) // 5 + day
    return 365 * year + year // 4 - year // 100 + year // 400 + days - 719469, at


@helper
def _moment(data: np.ndarray, at: int, stop: int) -> tuple[int, int, int, int]:
    """A cell's traits, seconds, nanoseconds and digits of fraction. The traits are 0 if it is no time."""
    start, seconds, traits = at, 0, TIME
    if stop - at >= 8 and byte(data, at + 4) == MINUS:
        days, at = _date(data, at)
        seconds, traits = 86400 * days, STAMP
        if at == stop:
            return DATE, seconds, 0, 0
        if at < 0 or at > stop or byte(data, at) | 0x20 not in (_T, SPACE):
            return 0, 0, 0, 0
        at += 1
    hour, colon = _field(data, at)
    minute, at = _field(data, colon + 1)
    if byte(data, colon) != COLON or at != colon + 3 or (at == stop and stop - start == 4):  # 3:45 may be a score
        return 0, 0, 0, 0
    second = fraction = places = 0
    if at < stop and byte(data, at) == COLON:
        second, end = _field(data, at + 1)
        second, at = second if end == at + 3 else 99, end
        if at + 1 < stop and byte(data, at) in (POINT, COMMA):
            at += 1
            while at < stop and places < 9 and 0 <= byte(data, at) - ZERO <= 9:
                fraction, places, at = 10 * fraction + byte(data, at) - ZERO, places + 1, at + 1
    at += at < stop and byte(data, at) == SPACE
    half = folded(data, at, min(at + 2, stop))
    if half in (_AM, _PM):
        hour = hour % 12 + 12 * (half == _PM) if 1 <= hour <= 12 else 99
        at += 2 + (at + 2 < stop and byte(data, at + 2) == SPACE)
    if at < stop and traits == STAMP:
        traits, sign = ZONED, byte(data, at)
        if folded(data, at, stop) in (_Z, _UTC, _GMT):
            at = stop
        elif sign in (PLUS, MINUS):
            hours, at = _field(data, at + 1)
            minutes, at = _field(data, at + (byte(data, at) == COLON)) if at < stop else (0, at)
            traits = 0 if hours > 23 or minutes > 59 else ZONED | SHIFTED * (hours + minutes > 0)
            seconds += (3600 * hours + 60 * minutes) * (1 if sign == MINUS else -1)
    if at != stop or hour > 23 or minute > 59 or second > 59:
        return 0, 0, 0, 0
    return traits, seconds + 3600 * hour + 60 * minute + second, fraction * _TENS[9 - places], places


@kernel
def _scan(
    data: np.ndarray, spans: np.ndarray, json: bool, seconds: np.ndarray, nanoseconds: np.ndarray, marks: np.ndarray
) -> tuple[int, int, int]:
    """Returns the first row that is no time or -1, and the column's traits and most digits of fraction."""
    traits = most = 0
    for i in range(len(spans)):
        start, stop = trimmed(data, spans[i])
        mark, second, fraction, places = _moment(data, start, stop) if stop - start >= 4 else (0, 0, 0, 0)
        if mark == 0:
            if spans[i] != 0 if json else not is_missing(data, start, stop):
                return i, 0, 0
            mark, second, fraction, places = NULL, 0, 0, 0
        early = second < _EARLIEST[0] + (fraction < _EARLIEST[1])
        mark |= DISTANT * (early | (second > _LATEST[0] - (fraction > _LATEST[1])))
        seconds[i], nanoseconds[i], marks[i] = second, fraction, mark
        traits |= mark
        most = max(most, places)
    return -1, traits, most
