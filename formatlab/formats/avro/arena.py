"""The Arrow buffers of one batch, which all lie in one allocation: where each is, and what a null leaves in them."""

from typing import Any

import numpy as np
from numba import int64, uint64

from formatlab.formats.avro import program as p
from formatlab.formats.avro.wire import HIGH_BITS
from formatlab.formats.jit import helper, kernel, load8, load64, store8, store32, store64

_TOO_LARGE = 1 << 61
"""What `arrange` gives for buffers that no arena could hold."""


@helper
def _padded(size: int) -> int:
    """With room for a copy that overshoots. An odd number of cache lines keeps the columns in different cache sets."""
    return (size + 64 + 63) & -64 | 64


@kernel
def arrange(ops: np.ndarray) -> int:
    """Give each buffer its place, from the `room` of the strings, arrays, branches and END. Returns the size."""
    size = 64
    for pc in range(ops.size):
        op = ops[pc]
        if not op.kept:
            continue
        count = ops[op.scope].room
        if op.room >> 31 or count >> 31 or size >= _TOO_LARGE:
            return _TOO_LARGE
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
def fill(arena: np.ndarray, at: int, size: int, word: int) -> None:
    for i in range((size + 7) >> 3):
        store64(arena, at + 8 * i, word)


@helper
def prepare(ops: np.ndarray, arena: np.ndarray) -> None:
    """Every value starts as valid and every boolean as false, and offsets start at 0."""
    for pc in range(ops.size):
        op = ops[pc]
        if op.kept:
            bitmap = (ops[op.scope].room + 7) >> 3
            fill(arena, op.values, bitmap if op.code == p.BOOLEAN else 4, 0)
            fill(arena, op.validity, bitmap if op.validity else 0, -1)
            if op.code == p.BYTES:  # decided by the column, because a choice by the value would be mispredicted
                op.low = 16 if op.room <= 8 * ops[op.scope].room else -1


@helper
def find_non_ascii(ops: np.ndarray, arena: np.ndarray) -> None:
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
def enter_branch(ops: np.ndarray, pc: int, index: int, arena: np.ndarray, row: int) -> tuple[int, int]:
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
def mark_null(op: Any, arena: np.ndarray, row: int) -> None:
    at = op.validity + (row >> 3)
    store8(arena, at, load8(arena, at) & ~(1 << (row & 7)))
    op.nulls += 1


@helper
def blank(ops: np.ndarray, pc: int, arena: np.ndarray, row: int) -> bool:
    """Store a null. The fields of a null record need a slot too. Returns whether there was room."""
    stop = ops[uint64(pc)].after
    while pc < stop:
        op = ops[uint64(pc)]
        if op.validity:
            mark_null(op, arena, row)
        if op.code == p.UNION:
            pc, row = enter_branch(ops, pc, 0, arena, row)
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
                fill(arena, op.values + op.width * row, op.width, 0)
            elif op.width:
                store64(arena, op.values + op.width * row, 0)
            pc = op.after
    return True
