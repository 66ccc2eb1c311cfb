"""A file's text, cut into blocks of whole records."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from formatlab.codecs.streams import open_reader
from formatlab.errors import DataError, LimitError, SchemaError
from formatlab.formats.base import Input
from formatlab.formats.jit import allocate
from formatlab.formats.text.cells import Flaw, Unfit
from formatlab.formats.text.machine import CR, LF, PADDING, seal
from formatlab.formats.text.options import TextOptions
from formatlab.limits import MAX_BLOCK_BYTES

Seek: TypeAlias = Callable[[np.ndarray, int, int], tuple[int, int]]
"""Data, size and target to the first record at or after the target, or -1, and the number of records before it."""

TAIL = 16 << 10
"""The last block holds at least half of this many bytes, so it holds the file's footer."""

_SMALL_BYTES = 1 << 20
"""Up to this size a file is fetched once, for the looks at its top and for its rows."""
_NOT_UTF8 = "the text is not UTF-8; name its encoding with --encoding, such as cp1252 or utf-16"


@dataclass(frozen=True)
class Block:
    data: np.ndarray
    """Sealed after `size` bytes."""
    size: int
    offset: int = 0
    """Where it starts in the text."""
    records: int = 0
    last: bool = False
    """Whether the whole text ends with it."""

    def check_text(self) -> None:
        offsets = pa.py_buffer(np.array([0, self.size], np.int32))
        try:
            pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(self.data)]).validate(full=True)
        except pa.ArrowInvalid:
            valid = self.data[: self.size].tobytes().decode(errors="surrogateescape").encode(errors="replace")
            raise Flaw(int(np.argmax(np.frombuffer(valid, np.uint8) != self.data[: self.size])), _NOT_UTF8) from None

    def cut(self, size: int) -> "Block":
        """The first `size` bytes. This block must not be used afterwards."""
        writable: Any = self.data.base
        return Block(seal(np.frombuffer(writable, np.uint8), size), size, self.offset, self.records, self.last)


def batch_of(arrays: list[pa.Array], schema: pa.Schema, rows: int) -> pa.RecordBatch:
    """A batch that has its length even without columns."""
    if arrays:
        return pa.RecordBatch.from_arrays(arrays, schema=schema)
    return pa.RecordBatch.from_struct_array(pa.Array.from_buffers(pa.struct([]), rows, [None], children=[]))


def _in_memory(source: Input) -> Input:
    return replace(source, file=pa.BufferReader(source.read(0, source.size)))


class Text:
    """A file as UTF-8 that can be read any number of times. Offsets count the bytes of that text."""

    def __init__(self, source: Input, options: TextOptions) -> None:
        self.source = _in_memory(source) if source.size <= _SMALL_BYTES else source
        self.stored = source
        """The file on disk, which for a workbook is not the text."""
        self._options = options
        self.seekable = source.codec.name == "none" and not options.transcoded

    def top(self, count: int) -> bytes:
        """The first `count` bytes."""
        buffer = allocate(count)
        top = buffer[: self._fill(self._open(0, self.source.size), buffer)].tobytes()
        if top.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or (b"\0" in top[:2] and b"\0" in top[2:4]):
            raise DataError(f"line 1: {_NOT_UTF8}")
        return top

    def blocks(self, start: int, stop: int | None, size: int, seek: Seek) -> Iterator[Block]:
        """Blocks of about `size` bytes, from the record at `start` up to the one at `stop`, or to the end."""
        whole = stop is None or stop >= self.source.size
        stream = self._open(start, self.source.size if stop is None else stop)
        held, room = allocate(0), size + TAIL
        while True:
            buffer = allocate(room + PADDING)
            buffer[: len(held)] = held
            filled = len(held) + self._fill(stream, buffer[len(held) : room])
            cut, records = seek(seal(buffer, filled), filled, size if filled == room else filled)
            if filled < room:
                yield Block(seal(buffer, filled), filled, start, records, whole)
                return
            if cut < 0 or filled - cut < TAIL // 2:
                if room >= MAX_BLOCK_BYTES:
                    raise LimitError(
                        f"line {self.lines([start])[start]}: a record passes {MAX_BLOCK_BYTES >> 20} MiB; "
                        "look for a quote or a bracket that never closes"
                    )
                held, room = buffer[:filled], min(2 * room, MAX_BLOCK_BYTES)
                continue
            held = buffer[cut:filled].copy()
            yield Block(seal(buffer, cut), cut, start, records)
            start, room = start + cut, max(size, len(held)) + TAIL

    def lines(self, offsets: Iterable[int]) -> dict[int, int]:
        """The line that each offset lies on. Only messages need it, so no reading keeps count."""
        stream, buffer = self._open(0, self.source.size), allocate(1 << 20)
        lines, at, line, after_return = {}, 0, 1, False
        for offset in sorted(offsets):
            while count := self._fill(stream, buffer[: min(offset - at, len(buffer))]):
                feeds, returns = buffer[:count] == LF, buffer[:count] == CR
                pairs = np.count_nonzero(returns[:-1] & feeds[1:]) + (after_return and feeds[0])
                line += int(np.count_nonzero(feeds | returns) - pairs)
                at, after_return = at + count, returns[-1]
            lines[offset] = line
        return lines

    @contextmanager
    def naming_lines(self, offset: int) -> Iterator[None]:
        """Turns a flaw in the block at `offset` into an error that names its line."""
        try:
            yield
        except Flaw as flaw:
            message = f"line {self.lines([offset + flaw.at])[offset + flaw.at]}: {flaw.reason}"
            if isinstance(flaw, Unfit):
                remedy = "choose another type with --types, or name a local spelling with --decimal or --date-order"
                raise SchemaError(f"{message}; {remedy}") from None
            raise DataError(message) from None

    def _open(self, start: int, stop: int) -> Any:
        if self.seekable:
            return self.source.file.get_stream(min(start, stop), max(stop - start, 0))
        stream = open_reader(self.source.codec, self.source.file.get_stream(0, self.source.size))
        if self._options.transcoded:
            stream = pa.transcoding_input_stream(
                pa.input_stream(stream, compression=None), self._options.encoding, "utf-8"
            )
        self._fill(stream, allocate(start))
        return stream

    def _fill(self, stream: Any, room: np.ndarray) -> int:
        filled = 0
        try:
            while filled < len(room) and (count := stream.readinto(room[filled:])):
                filled += count
        except UnicodeError as error:
            raise DataError(f"the text is not {self._options.encoding}; name another one with --encoding") from error
        return filled
