"""Serialised keys or values as an Arrow array."""

import numpy as np
import pyarrow as pa

from formatlab.errors import DataError
from formatlab.formats.jit import allocate
from formatlab.formats.sequencefile import decoder
from formatlab.formats.sequencefile.cursor import damaged
from formatlab.formats.sequencefile.runs import Fields, Records
from formatlab.formats.sequencefile.writables import VINT, Writable


def to_array(records: Records, fields: Fields, writable: Writable) -> pa.Array:
    if writable.prefix is not None:
        offsets, data = _bytes(records, fields, writable.prefix, as_lines=False)
        array = pa.Array.from_buffers(writable.type, records.size, [None, pa.py_buffer(offsets), data])
        if writable.type == pa.string() and np.frombuffer(data, np.uint8).max(initial=0) > 127:
            _validate(records, array, "Text is not valid UTF-8; if the file is intact, read it with binary_text=True")
        return array
    width = writable.type.byte_width if writable.width is None else writable.width
    decode = decoder.decode_vints if writable.width is None else decoder.decode_fixed
    out = allocate(records.size * width)
    _check_count(records, decode(*fields, width, out))
    if writable.type == pa.null():
        return pa.nulls(records.size)
    if writable.type == pa.bool_():
        out = np.packbits(out, bitorder="little")
    array = pa.Array.from_buffers(writable.type, records.size, [None, pa.py_buffer(out)])
    _validate(records, array, f"a value is no valid {writable.type}; copy or write the file again")
    return array


def to_lines(records: Records, fields: Fields) -> pa.Buffer:
    """Text values, each followed by a newline."""
    return _bytes(records, fields, VINT, as_lines=True)[1]


def _bytes(records: Records, fields: Fields, prefix: int, *, as_lines: bool) -> tuple[np.ndarray, pa.Buffer]:
    # Not the size of `fields.data`: short keys would keep room for the values that lie between them.
    offsets, out = allocate(records.size + 1, np.int32), allocate(int(fields.stops.sum() - fields.starts.sum()))
    _check_count(records, decoder.decode_bytes(*fields, prefix, as_lines, offsets, out))
    return offsets, pa.py_buffer(out[: offsets[-1]])


def _check_count(records: Records, valid: int) -> None:
    if valid < records.size:
        raise damaged(records.offset_of(valid), "a key or value does not fit the class that the header names")


def _validate(records: Records, array: pa.Array, complaint: str) -> None:
    if _is_valid(array):
        return
    first, stop = 0, len(array)
    while stop - first > 1:
        middle = (first + stop) // 2
        first, stop = (middle, stop) if _is_valid(array[first:middle]) else (first, middle)
    raise DataError(f"at byte {records.offset_of(first)}: {complaint}")


def _is_valid(array: pa.Array) -> bool:
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
