"""Whole compressed files: read in bounded memory, and written from all cores."""

import io
from collections.abc import Iterator
from functools import partial
from typing import Any

from formatlab.codecs.base import Bytes, Codec, Compression, Encoder, Read
from formatlab.codecs.decoding import PIECE, too_large, view
from formatlab.codecs.framing import decode_framed, pack, unpack
from formatlab.limits import MAX_BLOCK_BYTES


def open_reader(codec: Codec, file: Any) -> Any:
    """The data in `file` as a readable binary stream. Closing it leaves `file` open; `none` gives `file` itself."""
    if codec.name == "none":
        return file
    decode = codec.decode or partial(decode_framed if codec.blocks else _decode_at_once, codec)
    return io.BufferedReader(_Pieces(decode(partial(_read_fully, file))))


def _read_fully(file: Any, count: int) -> bytes:
    """In steps, because a pipe gives less than is asked, and a damaged file can ask for far more than it holds."""
    parts = []
    while count and (part := file.read(min(count, PIECE))):
        parts.append(part)
        count -= len(part)
    return b"".join(parts)


def _decode_at_once(codec: Codec, read: Read) -> Iterator[Bytes]:
    data = read(MAX_BLOCK_BYTES)
    if read(1):
        raise too_large(codec.name, MAX_BLOCK_BYTES)
    yield unpack(codec, data, MAX_BLOCK_BYTES)


class _Pieces(io.RawIOBase):
    def __init__(self, pieces: Iterator[Bytes]) -> None:
        self._pieces = pieces
        self._piece = memoryview(b"")
        self._failure: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, room: Bytes) -> int:
        if self._failure:  # a generator that has raised would look like the end of the file
            raise self._failure
        try:
            while not self._piece:
                self._piece = view(next(self._pieces))
        except StopIteration:
            return 0
        except Exception as failure:
            self._failure = failure
            raise
        part, self._piece = self._piece[: len(room)], self._piece[len(room) :]
        room[: len(part)] = part
        return len(part)


class _Joined:
    """A file of units laid end to end."""

    def __init__(self, compression: Compression) -> None:
        self._compression = compression
        self._empty = True

    def pack(self, data: Bytes) -> Bytes:
        return pack(self._compression, data) if len(data) else b""  # Hadoop stops at an empty block

    def join(self, packed: Bytes) -> Bytes:
        self._empty = self._empty and not len(packed)
        return packed

    def finish(self) -> Bytes:
        return pack(self._compression, b"") if self._empty else b""


class Compressor:
    """Writes one compressed file to `sink`, from chunks of a few megabytes."""

    def __init__(self, compression: Compression, sink: Any) -> None:
        start = compression.codec.encoder
        self._encoder: Encoder = start(compression.level) if start else _Joined(compression)
        self._sink = sink

    def pack(self, data: Bytes) -> Bytes:
        """The thread-safe part of the work. The result is only for `write`."""
        return self._encoder.pack(data)

    def write(self, packed: Bytes) -> None:
        """Add what `pack` gave, in the order of the chunks."""
        self._sink.write(self._encoder.join(packed))

    def close(self) -> None:
        """Finish the file, and leave the sink open."""
        self._sink.write(self._encoder.finish())
