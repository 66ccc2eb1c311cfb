"""What pyarrow does not show of an ORC file's footers: where the stripes lie, their streams and statistics.

file: "ORC" | stripes | stripe statistics | footer | postscript | 1 byte: the postscript's length
All are protobuf messages, read here by the field numbers of the ORC specification.
"""

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from formatlab.codecs import CODECS, deflate
from formatlab.errors import DataError
from formatlab.formats.base import Input

Message: TypeAlias = defaultdict[int, list[Any]]
"""Field number to its values: integers, or bytes for everything else."""

_CODECS = ("none", "gzip", "snappy", "lzo", "lz4", "zstd", "brotli")


@dataclass(frozen=True)
class Stripe:
    offset: int
    rows: int
    footer_offset: int
    footer_length: int


class Footer:
    """Reads a file that pyarrow has already opened, and so checked."""

    def __init__(self, source: Input, tail: bytes) -> None:
        """`tail` is pyarrow's copy of the postscript and footer."""
        self._source = source
        parts = _parse(tail)
        self._postscript, self._footer = _parse(parts[1][0]), _parse(parts[2][0])
        self._statistics_end = source.size - 1 - _last(parts, 4) - _last(self._postscript, 1)
        self.codec = _CODECS[_last(self._postscript, 2)]
        self.stripes = [
            Stripe(_last(info, 1), _last(info, 5), sum(_last(info, n) for n in (1, 2, 3)), _last(info, 4))
            for info in map(_parse, self._footer[3])
        ]

    def text_bytes(self) -> int:
        """The length of all string and binary values together."""
        columns = [_parse(column) for column in self._footer[7]]
        sums = [_last(_parse(column[kind][0]), n) for column in columns for kind, n in ((4, 3), (8, 1)) if column[kind]]
        return sum(map(_signed, sums))

    def stream_bytes(self) -> Counter[int]:
        """Stored bytes by column number."""
        sizes: Counter[int] = Counter()
        for stripe in self.stripes:
            for stream in map(_parse, self._message(stripe.footer_offset, stripe.footer_length)[1]):
                sizes[_last(stream, 2)] += _last(stream, 3)
        return sizes

    @cached_property
    def _statistics(self) -> list[Message]:
        length = _last(self._postscript, 5)
        return [_parse(stripe) for stripe in self._message(self._statistics_end - length, length)[1]]

    def bounds(self, stripe: int, column: int) -> tuple[Any, Any]:
        """A column's least and greatest value in a stripe, where they can be trusted. Timestamps are in ns."""
        version, by_java = _last(self._postscript, 6), _last(self._footer, 9) == 0
        # The first writers compared strings wrongly, and Java's version 6 miscalculated decimals.
        if version == 0 or stripe >= len(self._statistics) or column >= len(self._statistics[stripe][1]):
            return None, None
        found = {
            kind: _parse(v[0]) for kind, v in _parse(self._statistics[stripe][1][column]).items() if 2 <= kind <= 9
        }
        match next(iter(found.items()), None):
            case (2 | 7, {1: [low], 2: [high]}):  # integers, dates
                return _signed(low), _signed(high)
            case (3, {1: [low], 2: [high]}):
                return struct.unpack("<2d", low + high)
            case (4, {1: [low], 2: [high]}):
                return low, high
            case (6, {1: [low], 2: [high]}) if version > 6 or not by_java:
                return low.decode(), high.decode()
            case (9, {3: [low], 4: [high]}):  # milliseconds, which writers round differently before 1970
                return (_signed(low) - 1001) * 10**6, (_signed(high) + 1001) * 10**6
        return None, None

    def _message(self, offset: int, length: int) -> Message:
        """A compressed message is a run of: 3 bytes little-endian (length * 2 + stored as it is) | chunk."""
        data = self._source.read(max(offset, 0), length).to_pybytes()
        if self.codec == "none":
            return _parse(data)
        codec = deflate.RAW if self.codec == "gzip" else CODECS[self.codec]
        chunks, at = [], 0
        while at < len(data):
            size, plain = divmod(int.from_bytes(data[at : at + 3], "little"), 2)
            chunk = data[at + 3 : at + 3 + size]
            chunks.append(chunk if plain else bytes(codec.decompress(chunk, 1 << 23)))
            at += 3 + size
        return _parse(b"".join(chunks))


def with_calendar(end: bytes, compressed: bool) -> bytes:
    """The `end` of a file, from somewhere before its postscript, with the Gregorian calendar added to the footer.

    pyarrow states no calendar, so Java would assume the Julian one and shift every date before 1582.
    """
    start = len(end) - 1 - end[-1]
    addition = b"\x05\x00\x00" * compressed + b"\x58\x02"  # a chunk stored as it is: field 11 is 2
    footer_length, rest = _varint(end, start + 1)  # the postscript's first field
    postscript = b"\x08" + _as_varint(footer_length + len(addition)) + end[rest:-1]
    return end[:start] + addition + postscript + bytes([len(postscript)])


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _as_varint(value >> 7)


def _parse(data: bytes) -> Message:
    message: Message = defaultdict(list)
    at = 0
    try:
        while at < len(data):
            key, at = _varint(data, at)
            value: Any
            value, at = _varint(data, at) if key & 7 in (0, 2) else ({1: 8, 5: 4}[key & 7], at)
            if key & 7:
                value, at = data[at : at + value], at + value
            message[key >> 3].append(value)
    except (LookupError, TypeError):
        raise DataError("a footer is damaged") from None
    return message


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        value |= (data[at] & 0x7F) << shift
        at += 1
        if data[at - 1] < 0x80:
            return value, at
    raise IndexError


def _last(message: Message, number: int) -> int:
    return int(message[number][-1]) if message[number] else 0


def _signed(zigzag: int) -> int:
    return (zigzag >> 1) ^ -(zigzag & 1)
