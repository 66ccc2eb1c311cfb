"""What a codec is, and a codec with its level."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from formatlab.errors import UnsupportedError

Bytes: TypeAlias = Any
"""Anything with the buffer protocol: bytes, a memoryview, a NumPy array, an Arrow buffer."""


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
