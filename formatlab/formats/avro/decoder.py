"""The kernels that run a program over blocks, and fill Arrow buffers that all lie in one arena.

Nothing from a file is trusted. `peek` cannot leave the data, every length and count is checked against what is left
of its block, and every string, array and branch against the room that `arrange` gave it.
"""

from typing import Any

import numpy as np
from numba import int64, uint64

from formatlab.formats.avro import program as p
from formatlab.formats.avro.wire import HIGH_BITS, MALFORMED, peek, read_decimal, read_long, read_uuid
from formatlab.formats.jit import copy, helper, kernel, load8, load32, load64, store8, store32, store64

DONE, FULL, OVERRUN, LEFT_OVER, BAD_NUMBER, BAD_INDEX, BAD_VALUE, TOO_MANY = range(8)
TOO_LARGE = 1 << 61
"""What `arrange` gives for buffers that no arena could hold."""


@helper
def _padded(size: int) -> int:
    """With room for a copy that overshoots. An odd number of cache lines keeps the columns in different cache sets."""
    return (size + 16 + 63) & -64 | 64


@kernel
def arrange(ops: np.ndarray) -> int:
    """Give each buffer its place, from the `room` of the strings, arrays, branches and END. Returns the size."""
    size = 64
    for pc in range(ops.size):
        op = ops[pc]
        if not op.kept:
            continue
        count = ops[op.scope].room
        if op.room >> 31 or count >> 31 or size >= TOO_LARGE:
            return TOO_LARGE
        if op.null_tag >= 0:
            op.validity = size
            size += _padded(count >> 3)
        op.values = size
        size += _padded(count >> 3 if op.code == p.BOOLEAN else count * op.width)
        if op.code == p.BYTES or op.code == p.UNION:
            op.data = size
            size += _padded(op.room if op.code == p.BYTES else count)
    return size


@helper
def _fill(arena: np.ndarray, at: int, size: int, word: int) -> None:
    for i in range((size + 7) >> 3):
        store64(arena, at + 8 * i, word)


@helper
def _prepare(ops: np.ndarray, arena: np.ndarray) -> None:
    """Every value starts as valid and every boolean as false, and offsets start at 0."""
    for pc in range(ops.size):
        op = ops[pc]
        if op.kept:
            bitmap = (ops[op.scope].room + 7) >> 3
            _fill(arena, op.values, bitmap if op.code == p.BOOLEAN else 4, 0)
            _fill(arena, op.validity, bitmap if op.validity else 0, -1)


@helper
def _find_non_ascii(ops: np.ndarray, arena: np.ndarray) -> None:
    """Text that is all ASCII needs no further check."""
    for pc in range(ops.size):
        op = ops[pc]
        if op.code == p.BYTES:
            start, seen = op.data, 0
            store64(arena, start + op.used, 0)
            for i in range((op.used + 7) >> 3):
                seen |= int64(load64(arena, start + 8 * i))
            op.left = seen & HIGH_BITS


@helper
def _enter_branch(ops: np.ndarray, pc: int, index: int, arena: np.ndarray, row: int) -> tuple[int, int]:
    """The branch's first instruction and its row, which is -1 if it has no room."""
    op, branch = ops[uint64(pc)], ops[uint64(pc + 1 + index)]
    op.outer = row
    slot = branch.used
    branch.used = slot + 1
    if op.kept:
        store8(arena, op.data + row, index)
        store32(arena, op.values + 4 * row, slot)
        if slot >= branch.room:
            slot = -1
    return branch.link, slot


@helper
def _blank(ops: np.ndarray, pc: int, arena: np.ndarray, row: int) -> bool:
    """Store a null. The fields of a null record need a slot too. Returns whether there was room."""
    stop = ops[uint64(pc)].after
    while pc < stop:
        op = ops[uint64(pc)]
        if op.validity:
            at = op.validity + (row >> 3)
            store8(arena, at, load8(arena, at) & ~(1 << (row & 7)))
            op.nulls += 1
        if op.code == p.UNION:
            pc, row = _enter_branch(ops, pc, 0, arena, row)
            if row < 0:
                return False
        elif op.code == p.MERGE:
            pc, row = ops[uint64(op.link)].after, ops[uint64(op.link)].outer
        elif op.code == p.RECORD:
            pc += 1
        else:
            if op.code == p.BYTES or op.code == p.ARRAY:
                store32(arena, op.values + 4 * row + 4, op.used)
            elif op.width > 8:
                _fill(arena, op.values + op.width * row, op.width, 0)
            elif op.width:
                store64(arena, op.values + op.width * row, 0)
            pc = op.after
    return True


@helper
def _read_rare(op: Any, data: np.ndarray, at: int, size: int, arena: np.ndarray, row: int) -> Any:
    """A value of `size` bytes that is not a plain number or string. Returns whether it is valid."""
    to = op.values + op.width * row
    if op.code == p.DECIMAL:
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
        op = ops[uint64(pc)]
        word = peek(data, at)
        if op.tag >= 0:
            at += 1
            if word & 0xFF != op.tag:
                if word & 0xFF != op.null_tag:
                    return BAD_INDEX, at, pc
                if op.kept and not _blank(ops, pc, arena, row):
                    return FULL, at, pc
                pc = op.after
                continue
            word = peek(data, at)
        code = op.code
        if code == p.LONG:
            value, at = read_long(data, at, word)
            store64(arena, op.values + 8 * row, value)
        elif code == p.BYTES:
            size, at = read_long(data, at, word)
            if size < 0 or size > end - at:
                return OVERRUN, at, pc
            used = op.used
            if used + size > op.room:
                return FULL, at, pc
            if size <= 16 and at + 16 <= data.size:
                copy(arena, op.data + used, data, at, 16)
            else:
                copy(arena, op.data + used, data, at, size)
            op.used = used + size
            store32(arena, op.values + 4 * row + 4, used + size)
            at += size
        elif code == p.DOUBLE:
            store64(arena, op.values + 8 * row, word)
            at += 8
        elif code == p.INT:
            value, at = read_long(data, at, word)
            if value < op.low or value > op.high:
                return BAD_VALUE, at, pc
            store32(arena, op.values + 4 * row, value)
        elif code == p.SKIP_NUMBER:
            at = read_long(data, at, word)[1]
        elif code == p.SKIP_BYTES:
            size, at = read_long(data, at, word)
            if size < 0 or size > end - at:
                return OVERRUN, at, pc
            op.used += size
            at += size
        elif code == p.SKIP_FIXED:
            at += op.size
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
                if op.size == 0:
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
            start, row = _enter_branch(ops, pc, index, arena, row)
            if row < 0:
                return FULL, at, pc
            pc = start - 1
        elif code == p.MERGE:
            op = ops[uint64(op.link)]
            pc, row = op.after - 1, op.outer
        elif code != p.RECORD:
            size = op.size
            if size == 0:
                size, at = read_long(data, at, word)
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
    _prepare(ops, arena)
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
    _find_non_ascii(ops, arena)
    return DONE, 0, (block, at, left)
