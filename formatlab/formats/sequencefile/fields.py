"""Columns on their way to becoming keys or values. Each knows its fields' sizes, and writes them where it is told."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from formatlab.codecs import Bytes
from formatlab.formats.jit import allocate, readable
from formatlab.formats.sequencefile import encoder
from formatlab.formats.sequencefile.writables import VINT, class_of, writable_of


@dataclass(frozen=True)
class Column:
    data: np.ndarray
    places: np.ndarray
    """Where each field would start if they were laid end to end, and where the last would stop."""
    width: int = 0
    offsets: np.ndarray | None = None
    """For runs of bytes, where each lies in `data`."""
    prefix: int = 0
    trim: int = 0
    """Bytes to leave off the end of each run."""

    def __len__(self) -> int:
        return len(self.places) - 1

    @property
    def size(self) -> int:
        return int(self.places[-1])

    def part(self, start: int, stop: int) -> "Column":
        places = self.places[start : stop + 1] - self.places[start] if start else self.places[: stop + 1]
        if self.offsets is None:
            return Column(self.data[start * self.width :], places, self.width)
        return Column(self.data, places, 0, self.offsets[start : stop + 1], self.prefix, self.trim)

    def put(self, places: np.ndarray, out: np.ndarray) -> None:
        if self.offsets is None:
            encoder.put_fixed(self.data, self.width, places, out)
        else:
            encoder.put_bytes(self.data, self.offsets, self.trim, self.prefix, places, out)

    def serialized(self) -> np.ndarray:
        out = allocate(self.size)
        self.put(self.places[:-1], out)
        return out

    def lengths(self) -> np.ndarray:
        out = allocate(5 * len(self))
        return out[: encoder.put_lengths(self.places, out)]


def of_fixed(data: Bytes, width: int, count: int) -> Column:
    return Column(readable(data), np.arange(count + 1, dtype=np.int64) * width, width)


def of_bytes(data: Bytes, offsets: np.ndarray, prefix: int, trim: int = 0) -> Column:
    places = allocate(len(offsets), np.int64)
    encoder.measure_bytes(offsets, trim, prefix, places)
    return Column(readable(data), places, 0, offsets, prefix, trim)


def of_array(array: pa.Array) -> Column:
    """An array without nulls, of a type that has a class."""
    writable, start, count = writable_of(class_of(array.type)), array.offset, len(array)
    data = array.buffers()[-1] or b""
    if writable.prefix is not None:
        offsets = np.frombuffer(array.buffers()[1], np.int32, count + 1, 4 * start)
        return of_bytes(data, offsets.astype(np.int64), writable.prefix)
    assert writable.width is not None
    if array.type == pa.bool_():
        data, start = np.unpackbits(readable(data)[start // 8 :], count=start % 8 + count, bitorder="little"), start % 8
    return of_fixed(readable(data)[start * writable.width :], writable.width, count)


def of_lines(data: Bytes, count: int) -> Column:
    """`count` rows of text, each ended by a newline."""
    data, offsets = readable(data), allocate(count + 1, np.int64)
    # Only CSV has newlines within rows, and few tables do: quotes are followed once the count shows that they matter.
    if not any(encoder.find_lines(data, quoted, offsets) == count for quoted in (False, True)):
        raise AssertionError(f"the text of {count} rows has another number of lines")
    return of_bytes(data, offsets, VINT, trim=1)
