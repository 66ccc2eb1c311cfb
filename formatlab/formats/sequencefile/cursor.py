"""Reading a range of a file from front to back, and Hadoop's variable-length integers."""

from formatlab.codecs import Bytes
from formatlab.codecs.decoding import view
from formatlab.errors import DataError, LimitError
from formatlab.formats.base import Input
from formatlab.limits import MAX_BLOCK_BYTES

MAX_STORED_BYTES = MAX_BLOCK_BYTES + MAX_BLOCK_BYTES // 4
"""A block of the largest size, after a codec has failed to shrink it."""

_REMEDY = "copy or write the file again"


def damaged(offset: int, cause: str) -> DataError:
    return DataError(f"damaged at byte {offset}: {cause}; {_REMEDY}")


def cut_off(offset: int) -> DataError:
    return DataError(f"cut off or damaged at byte {offset}: what starts there runs past the end; {_REMEDY}")


def too_large(offset: int, size: int) -> LimitError:
    return LimitError(
        f"at byte {offset}: {size:,} bytes in one piece are past the limit of {MAX_BLOCK_BYTES:,};"
        " write the file with smaller blocks or records"
    )


def vint(size: int) -> bytes:
    """A size as a vint: one byte below 128, or else -112 minus a count of bytes, and those bytes, big-endian."""
    if size < 128:
        return bytes([size])
    count = (size.bit_length() + 7) // 8
    return bytes([144 - count]) + size.to_bytes(count, "big")


class Cursor:
    """Reads each byte once, in windows that grow, so that a look at the start stays cheap."""

    def __init__(self, source: Input, start: int, stop: int, *, max_window: int = 4 << 20) -> None:
        self.at = start
        self._source = source
        self._stop = stop
        self._ahead = memoryview(b"")
        self._window = 1024
        self._max_window = max_window

    @property
    def done(self) -> bool:
        return self.at >= self._stop

    def take(self, count: int) -> Bytes:
        start, held = self.at, self._ahead
        self.skip(count)
        if count <= len(held):
            return held[:count]
        if count > MAX_STORED_BYTES:
            raise too_large(start, count)
        missing, offset = count - len(held), start + len(held)
        fresh = view(self._source.read(offset, min(missing + self._window, self._stop - offset)))
        if len(fresh) < missing:
            raise cut_off(start)
        self._window = min(8 * self._window, self._max_window)
        self._ahead = fresh[missing:]
        return b"".join((held, fresh[:missing])) if held else fresh[:missing]

    def skip(self, count: int) -> None:
        if count > self._stop - self.at:
            raise cut_off(self.at)
        self.at += count
        self._ahead = self._ahead[count:]

    def size(self) -> int:
        """A vint that may not be negative."""
        lead: int = self.take(1)[0]
        if lead < 128:
            return lead
        if not 136 <= lead < 144:
            raise damaged(self.at - 1, "a size is negative")
        return int.from_bytes(self.take(144 - lead), "big")

    def text(self) -> str:
        return str(self.take(self.size()), "utf-8", "replace")
