"""Decompressed blocks to record batches: sizing the buffers, running the decoder and wrapping what it filled."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from formatlab.errors import DataError, LimitError
from formatlab.formats.avro import decoder
from formatlab.formats.avro.arena import arrange
from formatlab.formats.avro.blocks import Run
from formatlab.formats.avro.container import REMEDY, damaged
from formatlab.formats.avro.program import ARRAY, BRANCH, BYTES, UNION, Program, Step
from formatlab.limits import MAX_BLOCK_BYTES, MAX_EMPTY_VALUES

_BATCH_BYTES = 32 << 20
"""The most for a batch of several rows. One byte in a file can stand for a null of any width."""
_SAMPLE_ROWS = 2048
_BULKY = 64
"""With so many bytes to an instruction, counting first costs next to nothing."""
_NO_ARENA = np.empty(0, np.uint8)

_Place = tuple[int, int, int]

_CAUSES = {
    decoder.OVERRUN: "a value runs past its end, or has a negative length",
    decoder.LEFT_OVER: "bytes are left after its last record",
    decoder.BAD_NUMBER: "a number is longer than 64 bits",
    decoder.BAD_INDEX: "a union has no such branch",
    decoder.BAD_VALUE: "a value is outside the range of its type",
}


class BatchMaker:
    """Serves one scan, from all threads.

    A file does not say how many bytes of strings or items of arrays a block holds. Earlier batches give an estimate;
    where that falls short, a pass that stores nothing counts them.
    """

    def __init__(self, program: Program, max_rows: int) -> None:
        self._program = program
        self._max_rows = max_rows
        ops = program.instructions
        self._growing = (ops["kept"] != 0) & ((ops["code"] == BYTES) | (ops["code"] == ARRAY) | (ops["code"] == BRANCH))
        self._unions = np.flatnonzero((ops["kept"] != 0) & (ops["code"] == UNION)).tolist()
        self._rates = None if self._growing.any() else np.zeros(len(ops))
        """What each instruction's `used` may be expected to grow by in a row."""

    def batches(self, run: Run) -> Iterator[tuple[pa.RecordBatch, int]]:
        """The batches, each with the size of its arena."""
        left = self._check_counts(run)
        place, most = (-1, 0, 0), self._max_rows
        bulky = len(run.data) > _BULKY * left * len(self._program.instructions)
        while left:
            rows, done = min(left, most), None
            if self._rates is None and rows > _SAMPLE_ROWS and not bulky:
                self._rates = self._count(run, place, _SAMPLE_ROWS) / _SAMPLE_ROWS
            if self._rates is not None and not bulky:
                done = self._fill(run, place, *self._estimate(self._rates, rows))
            done = done or self._fill(run, place, *self._measure(run, place, rows))
            assert done is not None  # the room was counted
            batch, size, place = done
            left -= batch.num_rows
            most = min(self._max_rows, 2 * batch.num_rows)  # or each batch would count all that is left
            yield batch, size

    def _check_counts(self, run: Run) -> int:
        """The rows of `run`, which the decoder can then take on trust."""
        rows, sizes = run.blocks["rows"], run.blocks["stop"] - run.blocks["start"]
        empty = len(self._program.instructions) == 1
        if empty and rows.max() > MAX_EMPTY_VALUES * (run.count // len(rows)):
            raise _too_many(run.blocks["offset"][rows.argmax()])
        wrong = sizes > 0 if empty else (rows > sizes) | ((rows == 0) & (sizes > 0))
        if wrong.any():
            raise damaged(run.blocks["offset"][wrong.argmax()], "its size does not suit its number of records")
        return int(rows.sum())

    def _arranged(self, room: np.ndarray, rows: int) -> tuple[np.ndarray, int]:
        ops = self._program.instructions.copy()
        ops["room"] = room * self._growing
        ops["room"][-1] = rows
        return ops, arrange(ops)

    def _estimate(self, rates: np.ndarray, rows: int) -> tuple[np.ndarray, int]:
        while True:
            ops, size = self._arranged(rates * (rows * 1.125) + min(rows, 256), rows)
            if size <= _BATCH_BYTES + 1024 * len(ops) or rows == 1:
                return ops, size
            rows = _fewer(rows, size)

    def _measure(self, run: Run, place: _Place, rows: int) -> tuple[np.ndarray, int]:
        while True:
            ops, size = self._arranged(self._count(run, place, rows), rows)
            if size <= (_BATCH_BYTES if rows > 1 else MAX_BLOCK_BYTES) + 1024 * len(ops):
                return ops, size
            if rows == 1:
                offset = run.blocks["offset"][place[0] + (place[2] == 0)]
                raise LimitError(
                    f"a record in the block at offset {offset} expands past the limit of {MAX_BLOCK_BYTES:,} bytes; "
                    "read fewer columns, or write smaller records"
                )
            rows = _fewer(rows, size)

    def _count(self, run: Run, place: _Place, rows: int) -> np.ndarray:
        """What each instruction's `used` will be after `rows` rows."""
        ops = self._program.instructions.copy()
        ops["code"], ops["kept"] = ops["skip"], 0
        self._decode(ops, run, place, rows, _NO_ARENA)
        used = ops["used"]
        used[-1] = rows
        for at in self._unions:  # the slots under a null record go to the first branch
            used[at + 1] = used[ops["scope"][at]] - used[at + 2 : at + 1 + ops["size"][at]].sum()
        return used

    def _decode(self, ops: np.ndarray, run: Run, place: _Place, rows: int, arena: np.ndarray) -> _Place | None:
        """The place after the rows, or None if they lack room."""
        if len(ops) == 1:
            return place
        ops["left"][-1] = MAX_EMPTY_VALUES * run.count
        status, at, place = decoder.decode(ops, run.data, run.blocks, place, rows, arena)
        if status in (decoder.DONE, decoder.FULL):
            return place if status == decoder.DONE else None
        offset, path = run.blocks["offset"][place[0]], self._program.path(at)
        if status == decoder.TOO_MANY:
            raise _too_many(offset)
        raise damaged(offset, f"in {path!r}, {_CAUSES[status]}" if path else _CAUSES[status])

    def _fill(self, run: Run, place: _Place, ops: np.ndarray, size: int) -> tuple[pa.RecordBatch, int, _Place] | None:
        """The batch, its arena's size and the place after it; or None if the rows lack room."""
        if size > MAX_BLOCK_BYTES + 1024 * len(ops):
            return None
        rows, arena = int(ops["room"][-1]), pa.allocate_buffer(size)
        after = self._decode(ops, run, place, rows, np.frombuffer(arena, np.uint8))
        if after is None:
            return None
        self._learn(ops["used"] / rows)
        filled = ops[["validity", "nulls", "values", "width", "data", "used", "left"]].tolist()
        try:
            columns = [_array(step, rows, filled, arena) for step in self._program.kept]
        except _InvalidError as error:
            raise damaged(run.blocks["offset"][place[0] + (place[2] == 0)], str(error)) from None
        if not columns:
            return pa.RecordBatch.from_struct_array(pa.Array.from_buffers(pa.struct([]), rows, [None])), size, after
        return pa.RecordBatch.from_arrays(columns, schema=self._program.schema), size, after

    def _learn(self, seen: np.ndarray) -> None:
        """Remember recent peaks, unless they would leave most of an arena unused."""
        peaks = seen if self._rates is None else np.maximum(seen, 0.95 * self._rates)
        self._rates = peaks if peaks.sum() <= 1.5 * seen.sum() else seen


def _fewer(rows: int, size: int) -> int:
    return max(1, rows >> 10, min(rows * 3 // 4, rows * _BATCH_BYTES // size * 7 // 8))


def _too_many(offset: int) -> LimitError:
    return LimitError(
        f"the block at offset {offset} is past the limit of {MAX_EMPTY_VALUES:,} values that take no bytes; {REMEDY}"
    )


class _InvalidError(DataError):
    """Arrow refuses a value."""


def _array(step: Step, count: int, filled: list[tuple[int, ...]], arena: pa.Buffer) -> pa.Array:
    """The `count` values of `step`, without a copy."""
    node = step.node
    kind, arrow = node.kind, node.type
    if kind == "null":
        return pa.Array.from_buffers(arrow, count, [None])
    validity, nulls, values, width, data, used, doubtful = (0,) * 7 if step.at is None else filled[step.at]
    bitmap = arena.slice(validity, (count + 7) >> 3) if nulls else None
    if kind == "record":
        children = [_array(child, count, filled, arena) for child in step.children]
        return pa.Array.from_buffers(arrow, count, [bitmap], nulls, children=children)
    if kind in ("array", "map"):
        buffers = [bitmap, arena.slice(values, 4 * count + 4)]
        return pa.Array.from_buffers(arrow, count, buffers, nulls, 0, [_array(step.children[0], used, filled, arena)])
    if kind == "union":
        first = (step.at or 0) + 1
        counts = (branch[5] for branch in filled[first : first + len(step.children)])
        children = [_array(child, n, filled, arena) for child, n in zip(step.children, counts, strict=True)]
        buffers = [None, arena.slice(data, count), arena.slice(values, 4 * count)]
        return pa.Array.from_buffers(arrow, count, buffers, 0, 0, children)
    if data:
        buffers = [bitmap, arena.slice(values, 4 * count + 4), arena.slice(data, used)]
    else:
        buffers = [bitmap, arena.slice(values, (count + 7) >> 3 if kind == "boolean" else count * width)]
    if kind == "enum":
        return pa.DictionaryArray.from_buffers(arrow, count, buffers, node.dictionary, nulls)
    array = pa.Array.from_buffers(arrow, count, buffers, nulls)
    if (doubtful and arrow != pa.binary()) or isinstance(arrow, pa.Time32Type | pa.Time64Type):
        try:
            array.validate(full=True)
        except pa.ArrowInvalid:
            cause = "text is not valid UTF-8" if data else f"a value is outside the range of {arrow}"
            raise _InvalidError(f"in {'.'.join(step.path)!r}, {cause}") from None
    return array
