"""Reading a span of a file on all cores, in order and in bounded memory."""

import threading
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np
import pyarrow as pa

from formatlab.errors import DataError
from formatlab.formats.avro.batches import BatchMaker
from formatlab.formats.avro.blocks import Run, decompress, find_run
from formatlab.formats.avro.container import MAX_LONG_SIZE, Header, read_frame, wrong_marker
from formatlab.formats.avro.program import Program
from formatlab.formats.base import Input, Span
from formatlab.formats.jit import allocate, readable
from formatlab.threads import ordered_map

_TASK_BYTES = 6 << 20
"""What a task should decompress and decode together: enough to dwarf the Python around it."""
_COLUMN_BYTES = 32 << 10
"""The same for each column, which counts in a wide table."""
_MAX_TASK_BYTES = 24 << 20
_SHORT_READ = 1 << 16
"""So few rows or bytes are read by the caller's thread, with nothing read ahead."""


class Scan:
    """A task reads the next run of blocks, in its turn, and then decodes it while the others read theirs."""

    def __init__(self, source: Input, header: Header, program: Program, span: Span, head: int | None) -> None:
        self._source = source
        self._header = header
        self._span = span
        self._short = span.stop - span.start <= _SHORT_READ or (head is not None and head <= _SHORT_READ)
        self._maker = BatchMaker(program, max(head or 0, 1024) if self._short and head else 1 << 24)
        self._task_bytes = min(max(_TASK_BYTES, _COLUMN_BYTES * len(program.instructions)), _MAX_TASK_BYTES)
        self._window = _SHORT_READ if self._short else self._task_bytes >> (2 if header.codec == "none" else 4)
        """How much of the file a task takes. It follows how much the last one expanded."""
        self._runs = self._read_runs()
        self._turn = threading.Lock()
        self._turns = 0

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._short or self._span.stop - self._span.start <= self._window:
            for run in self._runs:
                yield from (batch for batch, _ in self._decode(run))
            return
        early: dict[int, Iterator[tuple[pa.RecordBatch, int]] | None] = {}
        due = 0
        for turn, result in ordered_map(self._task, repeat(None)):
            early[turn] = result
            while due in early:
                if (batches := early.pop(due)) is None:
                    return
                yield from (batch for batch, _ in batches)
                due += 1

    def _task(self, _: None) -> tuple[int, Iterator[tuple[pa.RecordBatch, int]] | None]:
        """Its turn and its batches. A run that expands beyond all expectation is left for the caller to finish."""
        with self._turn:
            turn, self._turns = self._turns, self._turns + 1
            run = next(self._runs, None)
        if run is None:
            return turn, None
        batches, ready, total = self._decode(run), [], 0
        for batch, size in batches:
            ready.append((batch, size))
            if (total := total + size) > 2 * _MAX_TASK_BYTES:
                break
        return turn, chain(ready, batches)

    def _decode(self, run: Run) -> Iterator[tuple[pa.RecordBatch, int]]:
        """The batches, each with the memory that it took."""
        total = 0
        for plain in decompress(run, self._header.codec, 2 * self._task_bytes):
            extra = len(plain.data)
            try:
                for batch, size in self._maker.batches(plain):
                    yield batch, size + extra
                    total, extra = total + size + extra, 0
            except DataError:
                self._blame(run, plain)
                raise
        stored = int(run.blocks["stop"][-1])
        self._window = max(4096, min(self._task_bytes * stored // max(total, 1), self._task_bytes))

    def _blame(self, run: Run, plain: Run) -> None:
        """Raise the error of the very block that is damaged. Some checks see only several blocks together."""
        first = int(np.searchsorted(run.blocks["offset"], plain.blocks["offset"][0]))
        for at in range(first, first + plain.count if plain.count > 1 else 0):
            for block in decompress(Run(run.data, run.blocks[at : at + 1], 1), self._header.codec, 0):
                for _ in self._maker.batches(block):
                    pass

    def _read_runs(self) -> Iterator[Run]:
        """Each byte is read once: the start of a block that a window cuts is carried into the next one."""
        offset, stop = self._span
        data = readable(b"")
        while offset < stop:
            if len(data) < 2 * MAX_LONG_SIZE:
                data = self._extend(data, offset, min(self._window, stop - offset))
            frame = read_frame(self._source, offset, data)
            if frame.stop > stop:
                raise DataError(f"the block at offset {offset} runs past the end of its split; split the file again")
            if len(data) < frame.stop - offset:
                data = self._extend(data, offset, min(self._reach(frame.stop - offset), stop - offset))
            run, size = find_run(data, offset, self._header.marker)
            if not size:
                raise wrong_marker(frame)
            yield run
            offset, data = offset + size, data[size:]

    def _reach(self, block: int) -> int:
        """About a window, ending just after a whole number of such blocks, so that little is carried over."""
        whole = block * max(1, round(self._window / block))
        return whole + whole // 32 + 2 * MAX_LONG_SIZE

    def _extend(self, held: np.ndarray, offset: int, size: int) -> np.ndarray:
        """The `size` bytes from `offset`, of which `held` are the first."""
        data = allocate(size)
        data[: len(held)] = held
        missing = size - len(held)
        if missing and self._source.file.get_stream(offset + len(held), missing).readinto(data[len(held) :]) < missing:
            raise DataError(f"the file was cut off after offset {offset} while it was being read; read it again")
        return readable(data)
