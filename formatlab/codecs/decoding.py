"""What the decompressors share: their errors, and decoding piece by piece so that output stays bounded."""

import io
from collections.abc import Callable, Iterator
from typing import Protocol

import pyarrow as pa

from formatlab.codecs.base import Bytes, Read
from formatlab.errors import DataError, LimitError

PIECE = 1 << 20
"""The most that one step of decoding gives."""

_INPUT = 128 << 10
_REMEDY = "check that the file is complete and that this is its codec"


def damaged(codec: str, cause: object) -> DataError:
    return DataError(f"the {codec} data is damaged ({cause}); {_REMEDY}")


def cut_off(codec: str) -> DataError:
    return DataError(f"the {codec} data is cut off; {_REMEDY}")


def too_large(codec: str, limit: int) -> LimitError:
    return LimitError(f"the {codec} data expands past the limit of {limit:,} bytes; write it with smaller blocks")


def view(data: Bytes) -> memoryview:
    """Any buffer as unsigned bytes."""
    return memoryview(data).cast("B")


def allocate(size: int) -> memoryview:
    """Uninitialised room. Arrow's pool reuses its pages, which spares a large buffer the page faults."""
    return memoryview(pa.allocate_buffer(size)).cast("B") if size > 4096 else memoryview(bytearray(size))


def likely_room(size: int, limit: int) -> int:
    """The most to set aside for `size` compressed bytes before they have shown what they give."""
    return min(limit, 32 * size + 2 * PIECE)


def gather(codec: str, decode: Callable[[Read], Iterator[Bytes]], data: Bytes, limit: int) -> Bytes:
    """All that `decode` makes of `data`, refused as soon as it passes `limit`."""
    if not len(data):
        raise cut_off(codec)
    pieces, size = [], 0
    for piece in decode(io.BytesIO(data).read):
        size += len(piece)
        if size > limit:
            raise too_large(codec, limit)
        pieces.append(piece)
    return pieces[0] if len(pieces) == 1 else b"".join(pieces)


def unread(head: bytes, read: Read) -> Read:
    """`read`, with `head` put back in front."""
    held = io.BytesIO(head)

    def read_again(count: int) -> bytes:
        data = held.read(count)
        return data if len(data) == count else data + read(count - len(data))

    return read_again


class Decompressor(Protocol):
    """Decodes one stream, in the manner of the standard library's `bz2` and `lzma`."""

    @property
    def eof(self) -> bool: ...

    @property
    def unused_data(self) -> bytes: ...

    def decompress(self, data: bytes, max_length: int, /) -> bytes: ...


def decode_joined(codec: str, start: Callable[[], Decompressor], error: type[Exception], read: Read) -> Iterator[bytes]:
    """The data of every stream in a file. Zeros may pad a stream, as gzip and xz allow."""
    data = read(_INPUT)
    while data:
        stream = start()
        while not stream.eof:
            try:
                piece = stream.decompress(data, PIECE)
            except error as cause:
                raise damaged(codec, cause) from None
            data = b""
            if piece:
                yield piece
            elif not stream.eof and not (data := read(_INPUT)):
                raise cut_off(codec)
        data = stream.unused_data.lstrip(b"\0")
        while not data and (more := read(_INPUT)):
            data = more.lstrip(b"\0")


class _Source:
    """A file for Arrow that keeps the file system's errors apart from the codec's: both are `OSError`."""

    closed = False
    failure: OSError | None = None

    def __init__(self, read: Read) -> None:
        self._read = read

    def read(self, count: int) -> bytes:
        try:
            return self._read(count)
        except OSError as failure:
            self.failure = failure
            raise

    def close(self) -> None:
        pass


def decode_with_arrow(codec: str, read: Read) -> Iterator[pa.Buffer]:
    """The data of every stream in a file, for codecs whose own library cannot bound its output."""
    source = _Source(read)
    with pa.CompressedInputStream(pa.PythonFile(source, mode="r"), codec) as stream:
        try:
            while piece := stream.read_buffer(PIECE):
                yield piece
        except OSError as cause:
            if source.failure:
                raise
            raise cut_off(codec) if "Truncated" in str(cause) else damaged(codec, cause) from None
