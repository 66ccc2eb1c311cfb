"""The kernel that runs a program over Arrow buffers and writes records."""

from typing import Any

import numpy as np
from numba import int32, int64, uint64

from formatlab.formats.avro import program as p
from formatlab.formats.avro.wire import write_decimal, write_long
from formatlab.formats.jit import MEMORY, copy, helper, kernel, load8, load32, load64, store8, store32, store64

DONE, FULL, NULL = range(3)

_MARGIN = 64
"""The most that one instruction writes, apart from a string's or a fixed's own bytes."""


@helper
def _bit(address: int, index: int) -> Any:
    return int64(load8(MEMORY, address + (index >> 3))) >> (index & 7) & 1


@helper
def _offset(op: Any, index: int) -> Any:
    return int64(int32(load32(MEMORY, op.values + 4 * index)))


@kernel
def encode(ops: np.ndarray, out: np.ndarray, ends: np.ndarray) -> tuple[int, int, int]:
    """Write one record for each entry of `ends`, which gets the position after it.

    Returns a status, the instruction that it concerns and the row. END's `used` counts items that take no bytes.
    """
    limit = out.size - _MARGIN
    at = pc = row = 0
    while True:
        op = ops[uint64(pc)]
        if at > limit:
            return FULL, pc, row
        index = op.first + row
        if op.validity and not _bit(op.validity, index):
            if op.null_tag < 0:
                return NULL, pc, ops[ops.size - 1].outer
            store8(out, at, op.null_tag)
            at += 1
            pc = op.after
            continue
        store8(out, at, op.tag)
        at += op.tag >= 0
        code = op.code
        if code == p.LONG:
            at = write_long(out, at, int64(load64(MEMORY, op.values + 8 * index)))
        elif code == p.BYTES:
            start = _offset(op, index)
            size = _offset(op, index + 1) - start
            at = write_long(out, at, size)
            if size <= 32 and start + 32 <= op.room:
                copy(out, at, MEMORY, op.data + start, 32)
            elif size <= limit - at:
                copy(out, at, MEMORY, op.data + start, size)
            elif size:
                return FULL, pc, row
            at += size
        elif code == p.DOUBLE:
            store64(out, at, load64(MEMORY, op.values + 8 * index))
            at += 8
        elif code == p.INT:
            at = write_long(out, at, _offset(op, index))
        elif code == p.END:
            ends[uint64(row)] = at
            row += 1
            op.outer = row
            if row == ends.size:
                return DONE, pc, row
            pc = -1
        elif code == p.FLOAT:
            store32(out, at, load32(MEMORY, op.values + 4 * index))
            at += 4
        elif code == p.BOOLEAN:
            store8(out, at, _bit(op.values, index))
            at += 1
        elif code == p.DECIMAL:
            at = write_decimal(out, at, op.values + op.width * index, op.width)
        elif code == p.FIXED:
            if op.size > limit - at:
                return FULL, pc, row
            copy(out, at, MEMORY, op.values + op.size * index, op.size)
            at += op.size
        elif code == p.ARRAY:
            start = _offset(op, index)
            count = _offset(op, index + 1) - start
            at = write_long(out, at, count)
            if count == 0:
                pc = op.after - 1
            else:
                ops[ops.size - 1].used += 0 if op.size else count
                op.outer, op.left, row = row, count, start
        elif code == p.NEXT:
            array = ops[uint64(op.link)]
            array.left -= 1
            if array.left:
                pc, row = op.link, row + 1
            else:
                store8(out, at, 0)
                at += 1
                row = array.outer
        elif code == p.UNION:
            branch = int64(load8(MEMORY, op.data + index))
            at = write_long(out, at, branch)
            op.outer = row
            pc, row = ops[uint64(pc + 1 + branch)].link - 1, _offset(op, index)
        elif code == p.MERGE:
            union = ops[uint64(op.link)]
            pc, row = union.after - 1, union.outer
        pc += 1
