"""JSON's grammar, a level at a time: objects are split into a column for each key, and arrays into their items."""

import numpy as np

from formatlab.errors import LimitError
from formatlab.formats.jit import allocate, helper, kernel, load64, trailing_zeros
from formatlab.formats.text.cells import ARRAY, BARE, ESCAPED, OBJECT, QUOTED, Cells, Flaw, cached, extent, pack
from formatlab.formats.text.machine import (
    BACKSLASH,
    CLOSE_ARRAY,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    LF,
    OPEN_ARRAY,
    OPEN_OBJECT,
    QUOTE,
    SPACE,
    byte,
    int64,
    matches,
    prefix,
    word,
)
from formatlab.formats.text.syntax.csv import MAX_CELLS
from formatlab.limits import MAX_COLUMNS

_NULL = word("null")
_MIX = 0x1E3779B97F4A7C15
_IN_WORD = np.array([(chr(code).isalnum() and code < 128) or chr(code) in "+-." for code in range(256)])


class Members:
    """What the objects or the arrays of one column hold, one after another."""

    def __init__(self, data: np.ndarray, size: int, parents: np.ndarray | None) -> None:
        """Of the cells `parents`, which take `size` bytes, or else of the records in the first `size` bytes."""
        room = size // 2 + 1  # a member takes a sign and a character at least
        self._data = data
        self._all_columns: dict[str, Cells] | None = None
        self._keys, self._values = allocate(room, np.int64), allocate(room, np.int64)
        spans = allocate(room, np.int64) if parents is None else parents
        offsets = allocate(len(spans) + 1, np.int32)
        limit = size if parents is None else -1
        self.rows, flaw = _members(data, limit, spans, offsets, self._keys, self._values)
        if flaw >= 0:
            raise Flaw(flaw, _reason(data, flaw, size if parents is None else len(data)))
        self.offsets = offsets[: self.rows + 1]

    @classmethod
    def of(cls, cells: Cells) -> "Members":
        if "members" not in cells.memo:
            cells.memo["members"] = cls(cells.data, cells.tally[1], cells.spans)
        members: Members = cells.memo["members"]
        return members

    @cached
    def items(self) -> Cells:
        return Cells(self._data, self._values[: self.offsets[-1]], True)

    @cached
    def _numbered(self) -> tuple[list[str], np.ndarray]:
        """The distinct keys in the order of their first use, and each member's index among them."""
        keys = self._keys[: self.offsets[-1]]
        distinct, numbers = allocate(min(len(keys), MAX_COLUMNS) + 1, np.int64), allocate(len(keys), np.int32)
        table = np.zeros(1 << (2 * len(distinct)).bit_length(), np.int32)
        if (count := _number_keys(self._data, keys, table, distinct, numbers)) > MAX_COLUMNS:
            raise LimitError(f"the objects have more than {MAX_COLUMNS:,} distinct keys; read the file as lines")
        return Cells(self._data, distinct[:count], True).strings().to_pylist(), numbers

    @property
    def names(self) -> list[str]:
        """The keys. One that is spelt with different escapes occurs several times."""
        return self._numbered[0]

    def columns(self, wanted: frozenset[str] | None = None) -> dict[str, Cells]:
        """A column for each key that occurs, or at least for the `wanted` ones."""
        if self._all_columns is not None:
            return self._all_columns
        names = dict.fromkeys(name for name in self.names if wanted is None or name in wanted)
        if len(names) * self.rows > MAX_CELLS:
            raise LimitError(
                f"{self.rows:,} objects share few of their {len(names):,} keys; choose some with --columns"
            )
        stride = self.rows | 8
        starts = {name: i * stride for i, name in enumerate(names)}
        slots = np.array([starts.get(name, -1) for name in self.names], np.int64)
        spans = allocate(len(names) * stride, np.int64)
        spans.fill(0)
        if (repeated := _scatter(self.offsets, self._numbered[1], self._values, slots, spans)) >= 0:
            key = Cells(self._data, self._keys, True)
            raise Flaw(key.start(repeated), f"an object has the key {key.text(repeated)!r} twice; remove or rename one")
        columns = {name: Cells(self._data, spans[at : at + self.rows], True) for name, at in starts.items()}
        if wanted is None:
            self._all_columns = columns
        return columns


def _reason(data: np.ndarray, at: int, size: int) -> str:
    found = data[at : min(at + 20, size)].tobytes().decode(errors="ignore").splitlines()
    if not found or not found[0]:
        return "a JSON value ends too early; the file may be cut short, so complete the record or remove it"
    return f"{found[0]!r} is not valid here; each record must be a whole JSON object, so correct it or remove it"


@helper
def _skip_space(data: np.ndarray, at: int, size: int) -> int:
    while byte(data, at) <= SPACE and at < size:
        at += 1
    return at


@helper
def _string_end(data: np.ndarray, at: int) -> tuple[int, int]:
    """From inside a string: its closing quote, or the line end that cuts it, and its kind."""
    kind = QUOTED
    while True:
        step = trailing_zeros(matches(data, at, QUOTE) | matches(data, at, BACKSLASH) | matches(data, at, LF))
        at += step
        if step < 64:
            if byte(data, at) != BACKSLASH:
                return at, kind
            at, kind = at + 1 + (byte(data, at + 1) != LF), ESCAPED


@helper
def _nested_end(data: np.ndarray, at: int, size: int) -> int:
    """The byte after the bracket that closes the one at `at`, or -1. What lies between is checked when it is split."""
    depth, inside, escaped = 0, False, -1
    for base in range(at, size, 64):
        mask = matches(data, base, QUOTE) | matches(data, base, BACKSLASH)
        mask |= matches(data, base, OPEN_ARRAY) | matches(data, base, CLOSE_ARRAY)
        mask |= matches(data, base, OPEN_OBJECT) | matches(data, base, CLOSE_OBJECT)
        while mask:
            at = base + trailing_zeros(mask)
            mask &= mask - 1
            code = byte(data, at)
            if at == escaped:
                continue
            if code == QUOTE:
                inside = not inside
            elif code == BACKSLASH:
                escaped = at + 1
            elif not inside:
                depth += 1 if code | 0x20 == OPEN_OBJECT else -1
                if depth == 0:
                    return at + 1 if at < size else -1
    return -1


@kernel
def seek_object(data: np.ndarray, size: int, target: int) -> tuple[int, int]:
    """As `seek_record`, for objects that lie anywhere on their lines. It counts none."""
    at = int64(0)
    while 0 <= at < size:
        if byte(data, at) != OPEN_OBJECT:
            at += 1
        elif at >= target and at > 0:
            return at, 0
        else:
            at = _nested_end(data, at, size)
    return -1, 0


@kernel
def _members(
    data: np.ndarray, limit: int, parents: np.ndarray, offsets: np.ndarray, keys: np.ndarray, values: np.ndarray
) -> tuple[int, int]:
    """Split `parents` or, given a `limit`, the records before it. Returns their number, and a flaw's place or -1."""
    at, size = int64(0), limit
    row = count = offsets[0] = 0
    while row < len(parents):
        if limit >= 0:
            while at < size and (byte(data, at) <= SPACE or byte(data, at) == COMMA):
                at += 1
            if at >= size:
                break
            if byte(data, at) != OPEN_OBJECT:
                return row, at
        else:
            at, size = extent(parents[row])
        if at < size:
            keyed = byte(data, at) == OPEN_OBJECT
            closer = CLOSE_OBJECT if keyed else CLOSE_ARRAY
            at = _skip_space(data, at + 1, size)
            while byte(data, at) != closer:  # this lets a comma trail, which changes no value
                if at >= size or count == len(values):
                    return row, min(at, size)
                if keyed:
                    if byte(data, at) != QUOTE:
                        return row, at
                    end, kind = _string_end(data, at + 1)
                    keys[np.uint64(count)] = pack(kind, at + 1, end)
                    at = _skip_space(data, end + 1, size)
                    if byte(data, end) != QUOTE or byte(data, at) != COLON:
                        return row, end
                    at = _skip_space(data, at + 1, size)
                first = byte(data, at)
                if first == QUOTE:
                    end, kind = _string_end(data, at + 1)
                    if byte(data, end) != QUOTE:
                        return row, end
                    cell = pack(kind, at + 1, end)
                    end += 1
                elif first | 0x20 == OPEN_OBJECT:
                    end = _nested_end(data, at, size)
                    cell = pack(int64(OBJECT if first == OPEN_OBJECT else ARRAY), at, end)
                else:
                    end = at
                    while _IN_WORD[data[np.uint64(end)]]:
                        end += 1
                    null = end - at == 4 and prefix(data, at, int64(4)) == _NULL
                    cell = 0 if null else pack(int64(BARE), at, end)
                if end <= at:
                    return row, at
                values[np.uint64(count)] = cell
                count += 1
                at = _skip_space(data, end, size)
                if byte(data, at) == COMMA:
                    at = _skip_space(data, at + 1, size)
                elif byte(data, at) != closer:
                    return row, end
            at += 1
            if at > size or (limit < 0 and at < size):
                return row, min(at, size)
        row += 1
        offsets[row] = count
    return row, -1


@helper
def _same(data: np.ndarray, one: int, other: int) -> bool:
    if one >> 30 != other >> 30:
        return False
    (start, stop), (second, _) = extent(one), extent(other)
    while stop - start > 8:
        if load64(data, start) != load64(data, second):
            return False
        start, second = start + 8, second + 8
    return start == stop or prefix(data, start, stop - start) == prefix(data, second, stop - start)


@kernel
def _number_keys(data: np.ndarray, keys: np.ndarray, table: np.ndarray, distinct: np.ndarray, out: np.ndarray) -> int:
    """Number the keys by first use, through a hash `table`, and return how many differ, or fill `distinct`."""
    count = number = 0
    for i in range(len(keys)):
        number = number + 1 if number + 1 < count else 0  # most objects have the same keys in the same order
        if count == 0 or not _same(data, keys[i], distinct[np.uint64(number)]):
            start, stop = extent(keys[i])
            slot = 0
            for at in range(start, stop, 8):
                slot = (slot ^ prefix(data, at, min(stop - at, 8))) * _MIX
                slot ^= slot >> 32
            slot = (slot * _MIX >> 40) & (len(table) - 1)
            while table[slot] and not _same(data, keys[i], distinct[table[slot] - 1]):
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] == 0:
                distinct[count] = keys[i]
                table[slot] = count = count + 1
                if count == len(distinct):
                    break
            number = table[slot] - 1
        out[i] = number
    return count


@kernel
def _scatter(offsets: np.ndarray, numbers: np.ndarray, values: np.ndarray, slots: np.ndarray, spans: np.ndarray) -> int:
    """Put each value in its key's column. Returns the first member that would replace a value, or -1."""
    for row in range(len(offsets) - 1):
        for member in range(offsets[row], offsets[row + 1]):
            slot = slots[np.uint64(numbers[np.uint64(member)])]
            if slot >= 0:
                if spans[np.uint64(slot + row)]:
                    return member
                spans[np.uint64(slot + row)] = values[np.uint64(member)]
    return -1
