"""The kernel that runs a program over blocks, and fills Arrow buffers.

Nothing from a file is trusted. `peek` cannot leave the data, every length and count is checked against what is left
of its block, and every string, array and branch against the room that `arrange` gave it.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from formatlab.formats.avro import program as p
from formatlab.formats.avro.arena import blank, enter_branch, fill, find_non_ascii, mark_null, prepare
from formatlab.formats.avro.wire import MALFORMED, peek, read_decimal, read_long, read_size, read_uuid
from formatlab.formats.jit import (
    byte_swap,
    copy,
    helper,
    kernel,
    likely,
    load8,
    load32,
    load64,
    prefetch,
    store8,
    store32,
    store64,
    unlikely,
)

DONE, FULL, OVERRUN, LEFT_OVER, BAD_NUMBER, BAD_INDEX, BAD_VALUE, TOO_MANY = range(8)
_AHEAD = 192
"""How far ahead a column is fetched. There are too many of them for the processor to foresee."""


@helper
def _read_rare(op: Any, data: np.ndarray, at: int, size: int, arena: np.ndarray, row: int) -> Any:
    """A value of `size` bytes that is not a plain number or string. Returns whether it is valid."""
    to = op.values + op.width * row
    prefetch(arena, to + _AHEAD)
    if op.code == p.DECIMAL:
        if likely(0 < size <= 8):
            value = byte_swap(peek(data, at)) >> 64 - 8 * size
            store64(arena, to, value)
            store64(arena, to + 8, value >> 63)
            if unlikely(op.width > 16):
                fill(arena, to + 16, 16, value >> 63)
            op.left |= (value > op.high) | (value < -op.high)
            return True
        op.left = 1
        return read_decimal(data, at, size, arena, to, op.width)
    if op.code == p.UUID_TEXT:
        return read_uuid(data, at, size, arena, to)
    if op.code == p.FIXED:
        copy(arena, to, data, at, size)
        return True
    months_and_days = int64(load64(data, at))  # unsigned in Avro, signed in Arrow; then milliseconds
    store64(arena, to, months_and_days)
    store64(arena, to + 8, int64(load32(data, at + 8)) * 1_000_000)
    return (months_and_days | months_and_days << 32) >= 0


@helper
def _read_row(ops: np.ndarray, data: np.ndarray, at: int, end: int, arena: np.ndarray, row: int) -> tuple[int, ...]:
    """Returns a status, the position and the instruction. END's `left` is how many empty items are still allowed."""
    pc = 0
    while True:
        op, word = ops[uint64(pc)], peek(data, at)
        # Runs of longs and of unwanted values are commonest. Loops of their own keep their state in registers.
        while op.code == p.LONG and likely(word & op.tag_mask == op.tag):
            value, at = read_long(data, at + op.tag_size, word >> 8 * op.tag_size)
            store64(arena, op.values + 8 * row, value)
            prefetch(arena, op.values + 8 * row + _AHEAD)
            pc += 1
            op, word = ops[uint64(pc)], peek(data, at)
        while p.SKIP_NUMBER <= op.code <= p.SKIP_FIXED and likely(word & op.tag_mask == op.tag):
            at += op.tag_size
            word >>= 8 * op.tag_size
            if likely(op.code == p.SKIP_NUMBER):
                at = read_long(data, at, word)[1]
            elif likely(op.code == p.SKIP_BYTES):
                size, at = read_size(data, at, word)
                if unlikely((size < 0) | (size > end - at)):
                    return OVERRUN, at, pc
                op.used += size
                at += size
            else:
                at += op.size
            pc += 1
            op, word = ops[uint64(pc)], peek(data, at)
        code = op.code
        if unlikely(word & op.tag_mask != op.tag):
            at += 1
            if unlikely(word & 0xFF != op.null_tag):
                return BAD_INDEX, at, pc
            if likely(code <= p.BYTES):
                mark_null(op, arena, row)
                store64(arena, op.values + op.width * row + 4 * (code == p.BYTES), op.used)
                pc += 1
            elif p.SKIP_NUMBER <= code <= p.SKIP_FIXED:
                pc += 1
            elif op.kept and not blank(ops, pc, arena, row):
                return FULL, at, pc
            else:
                pc = op.after
            continue
        if code == p.LONG:  # after a run of unwanted values
            continue
        at += op.tag_size
        word >>= 8 * op.tag_size
        if likely(code == p.BYTES):
            size, at = read_size(data, at, word)
            if unlikely((size < 0) | (size > end - at)):
                return OVERRUN, at, pc
            used = op.used
            if unlikely(used + size > op.room):
                return FULL, at, pc
            if unlikely(size > 64) or unlikely(at + 64 > data.size):
                copy(arena, op.data + used, data, at, size)
            elif size <= op.low:
                copy(arena, op.data + used, data, at, 16)
            else:
                copy(arena, op.data + used, data, at, 64)
            op.used = used + size
            prefetch(arena, op.data + used + 2 * _AHEAD)
            store32(arena, op.values + 4 * row + 4, used + size)
            at += size
        elif code == p.DOUBLE:
            store64(arena, op.values + 8 * row, peek(data, at))
            prefetch(arena, op.values + 8 * row + _AHEAD)
            at += 8
        elif code == p.INT:
            value, at = read_long(data, at, word)
            if unlikely((value < op.low) | (value > op.high)):
                return BAD_VALUE, at, pc
            store32(arena, op.values + 4 * row, value)
        elif code == p.END:
            return DONE, at, pc
        elif code == p.FLOAT:
            store32(arena, op.values + 4 * row, word)
            at += 4
        elif code == p.BOOLEAN:
            if word & 0xFE:
                return BAD_VALUE, at, pc
            to = op.values + (row >> 3)
            store8(arena, to, load8(arena, to) | (word & 1) << (row & 7))
            at += 1
        elif code == p.ARRAY or code == p.NEXT:
            # Items come in runs: a count, or minus a count and then a size in bytes. A count of 0 ends the array.
            if code == p.ARRAY:
                op.outer, op.left, row = row, 0, op.used
            else:
                pc = op.link
                op = ops[uint64(pc)]
                op.left -= 1
                row += 1
            while op.left == 0:
                count, at = read_long(data, at, peek(data, at))
                if count == 0:
                    break
                if count < 0:
                    count = -count
                    size, at = read_long(data, at, peek(data, at))
                    if count < 0 or size < 0 or size > end - at:
                        return OVERRUN, at, pc
                if op.after == pc + 2:  # the items take no bytes
                    if count > ops[ops.size - 1].left:
                        return TOO_MANY, at, pc
                    ops[ops.size - 1].left -= count
                    row += count
                elif count > end - at:
                    return OVERRUN, at, pc
                else:
                    op.left = count
                if op.kept and row + op.left > op.room:
                    return FULL, at, pc
            if at > end:
                return OVERRUN, at, pc
            if op.left == 0:
                op.used = row
                if op.kept:
                    store32(arena, op.values + 4 * op.outer + 4, row)
                pc, row = op.after - 1, op.outer
        elif code == p.UNION:
            index, at = read_long(data, at, word)
            if index < 0 or index >= op.size:
                return BAD_INDEX, at, pc
            start, row = enter_branch(ops, pc, index, arena, row)
            if row < 0:
                return FULL, at, pc
            pc = start - 1
        elif code == p.MERGE:
            op = ops[uint64(op.link)]
            pc, row = op.after - 1, op.outer
        elif code != p.RECORD:
            size = op.size
            if size == 0:
                size, at = read_size(data, at, word)
            if size < 0 or size > end - at:
                return OVERRUN, at, pc
            if not _read_rare(op, data, at, size, arena, row):
                return BAD_VALUE, at, pc
            at += size
        pc += 1


@kernel
def decode(
    ops: np.ndarray, data: np.ndarray, blocks: np.ndarray, place: tuple[int, int, int], rows: int, arena: np.ndarray
) -> tuple[int, int, tuple[int, int, int]]:
    """Decode `rows` rows from `place`: a block, the position in `data`, and the rows that the block has left.

    Returns a status, the instruction that it concerns and the new place.
    """
    block, at, left = place
    prepare(ops, arena)
    for row in range(rows):
        while left == 0:
            block += 1
            at, left = blocks[block].start, blocks[block].rows
        end = blocks[block].stop
        status, at, pc = _read_row(ops, data, at, end, arena, row)
        left -= 1
        if at > end:
            status = BAD_NUMBER if at >= MALFORMED else OVERRUN
        elif status == DONE and left == 0 and at < end:
            status = LEFT_OVER
        if status != DONE:
            return status, pc, (block, at, left)
    find_non_ascii(ops, arena)
    return DONE, 0, (block, at, left)
