"""Kernels that quote text, and join spelt values into lists, objects and rows. They write as those in `values` do."""

import numpy as np

from formatlab.formats.jit import copy, helper, kernel, store64
from formatlab.formats.text.machine import (
    BACKSLASH,
    CLOSE_ARRAY,
    COMMA,
    HASH,
    OPEN_ARRAY,
    QUOTE,
    SPACE,
    byte,
    word,
)

_NULL = word("null")
_BYTE_ORDER_MARK = 0xEF


def _escapes() -> np.ndarray:
    """For each byte, its spelling in a JSON string as a word, with the length in the top byte."""
    short = dict(zip(b'"\\\n\r\t', '"\\nrt', strict=True))
    table = np.arange(256) | 1 << 56
    for code in (*range(SPACE), QUOTE, BACKSLASH):
        text = "\\" + short.get(code, f"u{code:04x}")
        table[code] = word(text) | len(text) << 56
    return table


_ESCAPES = _escapes()


@helper
def _move(out: np.ndarray, at: int, source: np.ndarray, start: int, count: int) -> int:
    if count <= 32 and start + 32 <= len(source):
        copy(out, at, source, start, 32)
    else:
        copy(out, at, source, start, count)
    return at + count


@kernel
def json_strings(data: np.ndarray, offsets: np.ndarray, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            start, stop = offsets[i], offsets[i + 1]
            special = False
            for j in range(start, stop):
                code = data[np.uint64(j)]
                special |= (code < SPACE) | (code == QUOTE) | (code == BACKSLASH)
            out[at] = QUOTE
            at += 1
            if special:
                for j in range(start, stop):
                    escape = _ESCAPES[data[np.uint64(j)]]
                    store64(out, at, escape)
                    at += escape >> 56
            else:
                at = _move(out, at, data, start, stop - start)
            out[at] = QUOTE
            at += 1
        ends[i + 1] = at


@kernel
def csv_strings(
    data: np.ndarray, offsets: np.ndarray, delimiter: int, valid: np.ndarray, out: np.ndarray, ends: np.ndarray
) -> None:
    """Quotes what CSV requires, and what a reader could take for a null, padding, a comment or another delimiter."""
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            start, stop = offsets[i], offsets[i + 1]
            first = byte(data, start) if start < stop else SPACE
            special = (first == SPACE) | (first == HASH) | (first == _BYTE_ORDER_MARK)
            quotes = False
            for j in range(start, stop):
                code = data[np.uint64(j)]
                quotes |= code == QUOTE
                special |= (code < SPACE) | (code == np.uint8(delimiter)) | (code == COMMA)
                special |= (code == 0x3B) | (code == 0x7C)  # ; and |
            special |= quotes
            out[at] = QUOTE
            at += special
            if quotes:
                for j in range(start, stop):
                    store64(out, at, byte(data, j) | QUOTE << 8)
                    at += 1 + (byte(data, j) == QUOTE)
            else:
                at = _move(out, at, data, start, stop - start)
            out[at] = QUOTE
            at += special
        ends[i + 1] = at


@kernel
def lists(
    items: np.ndarray, bounds: np.ndarray, offsets: np.ndarray, valid: np.ndarray, out: np.ndarray, ends: np.ndarray
) -> None:
    """JSON arrays. List `i` holds the items `offsets[i]` to `offsets[i + 1]`, which `bounds` finds in `items`."""
    at = ends[0]
    for i in range(len(valid)):
        if valid[i]:
            out[at] = OPEN_ARRAY
            at += 1
            for j in range(offsets[i], offsets[i + 1]):
                count = bounds[j + 1] - bounds[j]
                at = _move(out, at, items, bounds[j], count)
                store64(out, at, COMMA if count else _NULL | COMMA << 32)
                at += 1 if count else 5
            at -= offsets[i] < offsets[i + 1]
            out[at] = CLOSE_ARRAY
            at += 1
        ends[i + 1] = at


@kernel
def records(
    fields: np.ndarray,
    bounds: np.ndarray,
    glue: np.ndarray,
    joints: np.ndarray,
    json: bool,
    valid: np.ndarray,
    out: np.ndarray,
    ends: np.ndarray,
) -> None:
    """A value of each column, with a piece of `glue` before each and after the last. `bounds` has a row a column."""
    at = ends[0]
    width = len(bounds)
    for i in range(len(valid)):
        if valid[i]:
            for column in range(width):
                at = _move(out, at, glue, joints[column], joints[column + 1] - joints[column])
                start = bounds[column, i]
                count = bounds[column, i + 1] - start
                at = _move(out, at, fields, start, count)
                if json and count == 0:
                    store64(out, at, _NULL)
                    at += 4
            at = _move(out, at, glue, joints[width], joints[width + 1] - joints[width])
        ends[i + 1] = at
