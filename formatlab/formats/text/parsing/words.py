"""The words for a missing value, and for true and false."""

from typing import Any

import numpy as np
import pyarrow as pa

from formatlab.formats.jit import allocate, helper, kernel
from formatlab.formats.text.cells import Cells, bitmap, extent
from formatlab.formats.text.machine import SPACE, TAB, byte, prefix, word

MISSING: tuple[str, ...] = ("na", "n/a", "n.a.", "nan", "nat", "null", "(null)", "none", "nil", "#n/a", "<na>", "\\n")
MISSING += ("-", "--", "–", "—", ".", "?")
"""In any case, these are nulls among numbers, times and booleans. Among text they are text."""
BOOLEANS = {"true": True, "false": False, "yes": True, "no": False}

_FOLD = 0x2020202020202020


def folded_word(text: str) -> int:
    """What `folded` gives for `text`."""
    return word(text) | _FOLD >> 8 * (8 - len(text.encode()))


_MISSING = np.array([folded_word(text) for text in MISSING])
_TRUE, _FALSE, _YES, _NO = map(folded_word, BOOLEANS)


@helper
def trimmed(data: np.ndarray, cell: int) -> tuple[int, int]:
    start, stop = extent(cell)
    while start < stop and byte(data, start) in (SPACE, TAB):
        start += 1
    while start < stop and byte(data, stop - 1) in (SPACE, TAB):
        stop -= 1
    return start, stop


@helper
def folded(data: np.ndarray, start: int, stop: int) -> Any:
    """A text of 1 to 8 bytes as a number that ignores case. Any other text gives 0."""
    count = stop - start
    return prefix(data, start, count) | _FOLD >> 8 * (8 - count) if 0 < count <= 8 else 0


@helper
def is_missing(data: np.ndarray, start: int, stop: int) -> bool:
    text = folded(data, start, stop)
    found = start == stop
    for i in range(len(_MISSING)):
        found |= text == _MISSING[i]
    return found


@kernel
def _booleans(data: np.ndarray, spans: np.ndarray, json: bool, values: np.ndarray, valid: np.ndarray) -> int:
    for i in range(len(spans)):
        start, stop = trimmed(data, spans[i])
        text = folded(data, start, stop)
        values[i] = (text == _TRUE) | (text == _YES)
        valid[i] = values[i] | (text == _FALSE) | (text == _NO)
        if not valid[i] and (spans[i] != 0 if json else not is_missing(data, start, stop)):
            return i
    return -1


def booleans(cells: Cells) -> pa.Array | int:
    """The column as booleans, or else the first row that is none."""
    values, valid = allocate(len(cells)), allocate(len(cells))
    if (row := _booleans(cells.data, cells.spans, cells.json, values, valid)) >= 0:
        return row
    return pa.Array.from_buffers(pa.bool_(), len(cells), [bitmap(valid), bitmap(values)])
