"""The frame of a file, without its records.

header  'O' 'b' 'j' 01 | map of bytes, with avro.schema and avro.codec | 16-byte marker
block   long record count | long stored size | codec(records) | marker
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from formatlab.codecs import Bytes
from formatlab.errors import DataError, LimitError
from formatlab.formats.base import Input
from formatlab.limits import MAX_BLOCK_BYTES, MAX_COLUMNS

MAGIC = b"Obj\x01"
MARKER_SIZE = 16
MAX_LONG_SIZE = 10
MAX_STORED_BYTES = MAX_BLOCK_BYTES + MAX_BLOCK_BYTES // 4
"""A codec can make its data larger."""

CODEC_NAMES = {
    "none": "null",
    "snappy": "snappy",
    "gzip": "deflate",
    "deflate": "deflate",
    "bzip2": "bzip2",
    "zstd": "zstandard",
    "xz": "xz",
}
"""The codecs that can be written, and Avro's names for them."""
_READ_CODECS = {theirs: ours for ours, theirs in CODEC_NAMES.items()} | {"deflate": "gzip", "lz4": "lz4"}

REMEDY = "restore the file from a copy, or write it again"
_SEARCH_BYTES = 1 << 16


def damaged(offset: int, cause: str) -> DataError:
    return DataError(f"the block at offset {offset} is damaged: {cause}; {REMEDY}")


def encode_long(value: int) -> bytes:
    """Zigzag, then 7 bits a byte with the low group first. Only for counts and sizes, which are not negative."""
    rest, encoded = 2 * value, bytearray()
    while rest > 0x7F:
        encoded.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes((*encoded, rest))


class _Cursor:
    """Reads one part of a file from its start."""

    def __init__(self, source: Input, offset: int, part: str, ahead: bytes) -> None:
        """`ahead` is what has already been read from `offset` on."""
        self.offset = offset
        self._source = source
        self._place = f"the {part} at offset {offset}"
        self._ahead = memoryview(ahead)

    def fault(self, cause: str) -> DataError:
        return DataError(f"{self._place} {cause}; {REMEDY}")

    def check(self, count: int, limit: int) -> int:
        """`count`, if so many bytes can follow."""
        if count < 0:
            raise self.fault("is damaged: it states a negative size")
        if count > self._source.size - self.offset:
            raise self.fault(f"is cut off or damaged: it runs past the file's end at offset {self._source.size}")
        if count > limit:
            raise LimitError(f"{self._place} is past the limit of {MAX_BLOCK_BYTES:,} bytes; write smaller blocks")
        return count

    def take(self, count: int) -> bytes:
        if self.check(count, MAX_BLOCK_BYTES) > len(self._ahead):
            more = self._source.read(self.offset + len(self._ahead), count + 4096)
            self._ahead = memoryview(bytes(self._ahead) + more.to_pybytes())
        taken, self._ahead = bytes(self._ahead[:count]), self._ahead[count:]
        self.offset += count
        return taken

    def long(self) -> int:
        value = 0
        for group in range(MAX_LONG_SIZE):
            byte = ord(self.take(1))
            value |= (byte & 0x7F) << 7 * group
            if byte < 0x80 and value < 1 << 64:
                return value >> 1 ^ -(value & 1)
        raise self.fault("is damaged: a number is longer than 64 bits")


@dataclass(frozen=True)
class Header:
    schema: bytes
    codec: str
    """By our name for it."""
    marker: bytes
    size: int


def encode_header(schema: bytes, codec: str, marker: bytes) -> bytes:
    entries = (b"avro.schema", schema, b"avro.codec", CODEC_NAMES[codec].encode())
    return b"".join((MAGIC, encode_long(2), *(encode_long(len(part)) + part for part in entries), b"\0", marker))


def read_header(source: Input) -> Header:
    cursor = _Cursor(source, 0, "header", b"")
    if cursor.take(min(len(MAGIC), source.size)) != MAGIC:
        raise DataError("offset 0 does not hold 'Obj' 01, so this is not an Avro container file; check its format")
    entries, total = {}, 0
    while count := cursor.long():
        if count < 0:
            cursor.long()  # the entries' size in bytes
        if (total := total + abs(count)) > MAX_COLUMNS:
            raise LimitError(f"the header at offset 0 has more than {MAX_COLUMNS:,} entries; {REMEDY}")
        for _ in range(abs(count)):
            name = cursor.take(cursor.long())
            entries[name] = cursor.take(cursor.long())
    marker = cursor.take(MARKER_SIZE)
    if b"avro.schema" not in entries:
        raise cursor.fault("is damaged: it holds no schema")
    codec = entries.get(b"avro.codec", b"null")[:40].decode(errors="replace")
    if codec not in _READ_CODECS:
        known = ", ".join(_READ_CODECS)
        raise DataError(f"the header at offset 0 names the unknown codec {codec!r}; write the file with one of {known}")
    return Header(entries[b"avro.schema"], _READ_CODECS[codec], marker, cursor.offset)


class Frame(NamedTuple):
    """Where one block lies. It stops after its marker."""

    start: int
    stop: int
    rows: int


def read_frame(source: Input, offset: int, ahead: Bytes = b"") -> Frame:
    """The block at `offset`, judged by its first bytes, which `ahead` may already hold."""
    head = ahead[: 2 * MAX_LONG_SIZE] if len(ahead) >= 2 * MAX_LONG_SIZE else source.read(offset, 2 * MAX_LONG_SIZE)
    cursor = _Cursor(source, offset, "block", bytes(head))
    rows, size = cursor.long(), cursor.long()
    cursor.check(cursor.check(size, MAX_STORED_BYTES) + MARKER_SIZE, MAX_STORED_BYTES + MARKER_SIZE)
    if rows < 0:
        raise damaged(offset, "it states a negative number of records")
    if rows > MAX_BLOCK_BYTES:
        raise LimitError(f"the block at offset {offset} states {rows:,} records, which is past the limit; {REMEDY}")
    return Frame(offset, cursor.offset + size + MARKER_SIZE, rows)


def wrong_marker(frame: Frame) -> DataError:
    return damaged(frame.start, f"the file's marker is not at its end, offset {frame.stop - MARKER_SIZE}")


def frames(source: Input, header: Header, offset: int) -> Iterator[Frame]:
    """The blocks from `offset` on, without reading their records."""
    ahead = b""
    while offset < source.size:
        frame = read_frame(source, offset, ahead)
        end = source.read(frame.stop - MARKER_SIZE, MARKER_SIZE + 2 * MAX_LONG_SIZE).to_pybytes()
        if not end.startswith(header.marker):
            raise wrong_marker(frame)
        yield frame
        offset, ahead = frame.stop, end[MARKER_SIZE:]


def after_markers(source: Input, header: Header, offset: int) -> Iterator[int]:
    """The places from `offset` on that follow the marker's bytes. A value may hold those bytes too."""
    for start in range(offset - MARKER_SIZE, source.size, _SEARCH_BYTES):
        window = source.read(start, _SEARCH_BYTES + MARKER_SIZE - 1).to_pybytes()
        at = -1
        while (at := window.find(header.marker, at + 1)) >= 0:
            yield start + at + MARKER_SIZE
