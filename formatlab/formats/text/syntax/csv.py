"""CSV's grammar. A quote opens a value only at the start of a field; lines end in LF, CRLF or CR."""

from dataclasses import dataclass

import numpy as np

from formatlab.errors import LimitError
from formatlab.formats.jit import allocate, helper, kernel, readable, trailing_zeros
from formatlab.formats.text.cells import BARE, DOUBLED, QUOTED, Cells, Flaw, pack
from formatlab.formats.text.machine import (
    BACKSLASH,
    CR,
    HASH,
    LF,
    QUOTE,
    SPACE,
    TAB,
    byte,
    int64,
    matches,
    prefix,
    word,
)
from formatlab.formats.text.spelling import NULL_ROW

MAX_CELLS = 1 << 27
"""Rows times columns in one block. Only rows that leave most of their fields out can come near it."""

BLANK, COMMENT, SHORT, LONG, REPEATED = range(5)
"""The rows that are counted: blank ones, comments, those with too few or too many fields, and headers again."""

_UNCLOSED, _STRAY = 5, 6
_BYTE_ORDER_MARK = word("\ufeff")
_NULL_ROW, _NULL_ROW_SIZE = int.from_bytes(NULL_ROW, "little"), len(NULL_ROW)


@dataclass(frozen=True)
class Grammar:
    delimiter: int
    width: int
    padded: bool = False
    """Spaces around a field are not part of it."""
    lenient: bool = False
    """Skip rows without values and comments, fill short rows with nulls, and ignore empty fields past the last."""
    skip_long: bool = False
    header: bytes = b""
    """A row that is spelt like this is skipped, as where files were joined."""

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        return seek_record(data, size, target, self.delimiter, self.padded, True)

    def split(
        self, data: np.ndarray, size: int, records: int, wanted: list[int]
    ) -> tuple[list[Cells], int, np.ndarray]:
        """The cells of the `wanted` columns, the number of rows, and for each counted kind, its count and a place."""
        if records * len(wanted) > MAX_CELLS:
            raise LimitError(f"{records:,} rows leave out most of their {self.width:,} fields; check --delimiter")
        stride = records | 8  # columns that lie a power of two apart would evict each other from the cache
        spans = allocate((len(wanted) + 1) * stride, np.int64)
        slots = np.full(self.width + 1, len(wanted) * stride)  # what is not wanted goes to a spare column
        slots[wanted] = np.arange(len(wanted)) * stride
        counts = np.zeros((REPEATED + 1, 2), np.int64)
        rules = self.delimiter, self.padded, self.lenient, self.skip_long, readable(self.header)
        rows, flaw, at, fields = _split(data, size, *rules, slots, spans, records, counts)
        if flaw >= 0:
            raise Flaw(at, self._reason(flaw, fields))
        return [Cells(data, spans[i * stride : i * stride + rows], False) for i in range(len(wanted))], rows, counts

    def _reason(self, flaw: int, fields: int) -> str:
        if flaw == _UNCLOSED:
            return "a quote opens a value that never closes; the file is cut short, or the quote should be doubled"
        if flaw == _STRAY:
            return (
                'text follows the quote that closes a value; write a quote inside a value as "", or check --delimiter'
            )
        found = f"the row has {fields} fields where the table has {self.width}"
        if flaw == SHORT:
            return f"{found}; the file may be cut short, and --clean would fill the row with nulls"
        return (
            f"{found}; quote the values that hold a {chr(self.delimiter)!r}, drop such rows with --skip-bad-rows, "
            "or describe the table with --delimiter and --skip"
        )


@helper
def _ends_line(code: int) -> bool:
    return (code == LF) | (code == CR)


@helper
def _is_blank(code: int, delimiter: int) -> bool:
    return ((code == SPACE) | (code == TAB)) & (code != delimiter)


@helper
def _marks(data: np.ndarray, at: int, sign: int) -> int:
    """The line ends and the `sign`s among 64 bytes."""
    mask: int = matches(data, at, sign) | matches(data, at, LF) | matches(data, at, CR)
    return mask


@helper
def _header_end(data: np.ndarray, at: int, size: int, header: np.ndarray) -> int:
    """Where the row at `at` ends if it is the header, or else 0."""
    at += 3 * (prefix(data, at, int64(3)) == _BYTE_ORDER_MARK)
    if len(header) == 0 or at + len(header) > size:
        return 0
    for i in range(len(header)):
        if byte(data, at + i) != byte(header, i):
            return 0
    return at + len(header) if _ends_line(byte(data, at + len(header))) else 0


@helper
def _is_comment(data: np.ndarray, at: int, fields: int) -> bool:
    """Of a row that does not fit the table. One that starts like #ff0000,red is a damaged row of data."""
    first: int = byte(data, at)
    second: int = byte(data, at + 1)
    return (first == HASH) & ((fields == 1) | (second == SPACE) | (second == HASH))


@kernel
def seek_record(
    data: np.ndarray, size: int, target: int, delimiter: int, padded: bool, quotes: bool
) -> tuple[int, int]:
    """The first record that starts at or after `target`, except the one at 0, and how many records precede it.

    Where none does, the place is -1 and all are counted. Without `quotes`, every line is a record.
    """
    records, inside, closed = 1, False, -2
    for base in range(0, size, 64):
        mask = _marks(data, base, QUOTE if quotes else LF)
        while mask:
            at = base + trailing_zeros(mask)
            mask &= mask - 1
            if at + 1 >= size:
                break
            if byte(data, at) != QUOTE:
                if not inside and not _ends_line(byte(data, at + 1)):
                    if at + 1 >= target:
                        return at + 1, records
                    records += 1
            elif inside:
                inside, closed = False, at
            else:
                before = at - 1
                while padded and before >= 0 and _is_blank(byte(data, before), delimiter):
                    before -= 1
                previous = byte(data, before) if before >= 0 else LF
                inside = (closed == at - 1) | (previous == delimiter) | _ends_line(previous)
    return -1, records


@kernel
def _split(
    data: np.ndarray,
    size: int,
    delimiter: int,
    padded: bool,
    lenient: bool,
    skip_long: bool,
    header: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    capacity: int,
    counts: np.ndarray,
) -> tuple[int, int, int, int]:
    """Put each field at `spans[slots[column] + row]`. Returns the rows, a flaw or -1, its place, and its fields."""
    width = len(slots) - 1
    at = row = int64(0)
    while at < size:
        line = at
        marked = prefix(data, at, int64(_NULL_ROW_SIZE)) == _NULL_ROW
        end = at + _NULL_ROW_SIZE * marked
        while (lenient or marked) and (byte(data, end) == delimiter or _is_blank(byte(data, end), delimiter)):
            end += 1
        odd = BLANK if _ends_line(byte(data, end)) and not marked else -1
        repeated = _header_end(data, at, size, header)
        if repeated > 0:
            odd, end = REPEATED, repeated
        if odd < 0:
            if row == capacity:
                return row, _STRAY, line, 0
            at += _NULL_ROW_SIZE * (marked and _ends_line(byte(data, end)))
            base, mask = at, _marks(data, at, delimiter)
            fields = extra = 0
            while True:
                while padded and _is_blank(byte(data, at), delimiter):
                    at += 1
                cell = 0
                if byte(data, at) == QUOTE:
                    end, kind = at + 1, QUOTED
                    while True:
                        step = trailing_zeros(matches(data, end, QUOTE))
                        end += step
                        if end >= size:
                            return row, _UNCLOSED, at, 0
                        if step < 64:
                            if byte(data, end + 1) != QUOTE:
                                break
                            end, kind = end + 2, DOUBLED
                    cell = pack(kind, at + 1, end)
                    base = end + 1
                    while _is_blank(byte(data, base), delimiter):
                        base += 1
                    mask = _marks(data, base, delimiter)
                    if not mask & 1:
                        if (
                            not lenient
                            or byte(data, end - 1) == BACKSLASH
                            or at + trailing_zeros(_marks(data, at, delimiter)) < end
                        ):
                            return row, _STRAY, at, 0
                        cell = 0  # as in "Heroes" (live): the quotes are part of the text
                while mask == 0:
                    base += 64
                    mask = _marks(data, base, delimiter)
                end = stop = base + trailing_zeros(mask)
                mask &= mask - 1
                if cell == 0:
                    while padded and stop > at and _is_blank(byte(data, stop - 1), delimiter):
                        stop -= 1
                    cell = pack(int64(BARE), at, stop) if stop > at else 0
                if fields < width:
                    spans[np.uint64(slots[np.uint64(fields)] + row)] = cell
                else:
                    extra |= stop - at > 2 or (stop > at and cell >> 60 == BARE) or not lenient
                fields += 1
                if byte(data, end) != delimiter:
                    break
                at = end + 1
            if lenient and not marked and _is_comment(data, line, fields) and (fields < width or extra):
                odd = COMMENT
            elif extra or fields < width:
                odd = LONG if extra else SHORT
                if not (skip_long if extra else lenient):
                    return row, odd, line, fields
                for column in range(fields, width):
                    spans[slots[column] + row] = 0
        if odd >= 0:
            if counts[odd, 0] == 0:
                counts[odd, 1] = line
            counts[odd, 0] += 1
        row += odd in (-1, SHORT)
        at = end + 1 + (byte(data, end) == CR and byte(data, end + 1) == LF)
    return row, -1, 0, 0
