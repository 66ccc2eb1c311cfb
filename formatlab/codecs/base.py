"""What a codec is, and a codec with its level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from formatlab.errors import UnsupportedError

Bytes: TypeAlias = Any
"""Anything with the buffer protocol: bytes, a memoryview, a NumPy array, an Arrow buffer."""

Read: TypeAlias = Callable[[int], bytes]
"""Gives the next so many bytes of a file, and fewer only at its end."""


@dataclass(frozen=True)
class Blocks:
    """What Hadoop's framing must know of a codec whose unit is a raw block."""

    chunk: int
    """The most input for one block that Hadoop's default buffer is sure to hold."""
    decompress_into: Callable[[Bytes, Bytes], int]
    """A block and room for its data, to the data's size. Raises `DataError` if it is damaged or does not fit."""


class Encoder(Protocol):
    """Makes one file out of chunks."""

    def pack(self, data: Bytes) -> Bytes:
        """The work on a chunk that any thread can do."""

    def join(self, packed: Bytes) -> Bytes:
        """The file's next bytes. Called in order."""

    def finish(self) -> Bytes:
        """The file's last bytes."""


@dataclass(frozen=True)
class Codec:
    """One algorithm. Its unit is a complete stream or, for snappy, lz4 and lzo, a raw block.

    Both functions are thread-safe and release the GIL.
    """

    name: str
    library: str
    """The distribution that does the work, as results name it."""
    suffix: str
    """What a row file's name ends in, such as `.gz`."""
    compress: Callable[[Bytes, int | None], Bytes]
    """Data and level to one unit."""
    decompress: Callable[[Bytes, int], Bytes]
    """One unit and the most bytes it may give, to the data. Raises `DataError` or `LimitError`."""
    levels: range | None = None
    default_level: int | None = None
    magic: bytes = b""
    """What a compressed file starts with, where that is fixed."""
    splittable: bool = False
    """Whether Hadoop can split a row file under this codec."""
    blocks: Blocks | None = None
    """Set where the unit is a raw block, which files hold in Hadoop's framing."""
    decode: Callable[[Read], Iterator[Bytes]] | None = None
    """A whole file to its data, piece by piece. Without it, a file is read as one unit."""
    encoder: Callable[[int | None], Encoder] | None = None
    """Set where a file must be one stream. Without it, a file is units laid end to end."""

    def at(self, level: int | None = None) -> "Compression":
        """This codec at `level`, or at its default one."""
        if level is None:
            return Compression(self, self.default_level)
        if self.levels is None:
            raise UnsupportedError(f"{self.name} has no levels; leave the level out")
        if level not in self.levels:
            raise UnsupportedError(f"{self.name} has no level {level}; choose {self.levels[0]} to {self.levels[-1]}")
        return Compression(self, level)


@dataclass(frozen=True)
class Compression:
    codec: Codec
    level: int | None

    def compress(self, data: Bytes) -> Bytes:
        return self.codec.compress(data, self.level)
