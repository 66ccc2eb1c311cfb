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
_BYTE_ORDER_MARK, _SEMICOLON, _BAR = b"\xef;|"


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
    if count <= 16 and start + 16 <= len(source):
        copy(out, at, source, start, 16)
    else:
        copy(out, at, source, start, count)
    return at + count


@helper
def _needs_escapes(data: np.ndarray, start: int, stop: int) -> bool:
    found = False
    for at in range(start, stop):
        code = data[np.uint64(at)]
        found |= (code < SPACE) | (code == QUOTE) | (code == BACKSLASH)
    return found


@helper
def _needs_quotes(data: np.ndarray, start: int, stop: int, delimiter: int) -> bool:
    found = False
    for at in range(start, stop):
        code = data[np.uint64(at)]
        found |= (code < SPACE) | (code == QUOTE) | (code == np.uint8(delimiter))
        found |= (code == COMMA) | (code == _SEMICOLON) | (code == _BAR)
    return found


@kernel
def json_strings(data: np.ndarray, offsets: np.ndarray, valid: np.ndarray, out: np.ndarray, ends: np.ndarray) -> None:
    at, some = ends[0], _needs_escapes(data, offsets[0], offsets[-1])  # one long search beats many short ones
    for i in range(len(valid)):
        if valid[i]:
            start, stop = offsets[i], offsets[i + 1]
            out[at] = QUOTE
            at += 1
            if some and _needs_escapes(data, start, stop):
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
    at, some = ends[0], _needs_quotes(data, offsets[0], offsets[-1], delimiter)
    for i in range(len(valid)):
        if valid[i]:
            start, stop = offsets[i], offsets[i + 1]
            first = byte(data, start) if start < stop else SPACE
            inner = some and _needs_quotes(data, start, stop, delimiter)
            special = inner | (first == SPACE) | (first == HASH) | (first == _BYTE_ORDER_MARK)
            out[at] = QUOTE
            at += special
            if inner:
                for j in range(start, stop):
                    out[np.uint64(at)], out[np.uint64(at + 1)] = data[np.uint64(j)], QUOTE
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
    width, delimiter = len(bounds), glue[0]  # CSV's glue is the same byte between all columns
    for i in range(len(valid)):
        if valid[i]:
            for column in range(width):
                if json:
                    at = _move(out, at, glue, joints[column], joints[column + 1] - joints[column])
                else:
                    out[np.uint64(at)] = delimiter
                    at += column > 0
                start = bounds[column, i]
                count = bounds[column, i + 1] - start
                at = _move(out, at, fields, start, count)
                if json and count == 0:
                    store64(out, at, _NULL)
                    at += 4
            at = _move(out, at, glue, joints[width], joints[width + 1] - joints[width])
        ends[i + 1] = at
