"""A file that counts what is read from it."""

import threading
from typing import Any


class CountingFile:
    """Wraps an unbuffered binary file, so that each call here is one call to the system."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._lock = threading.Lock()
        self.bytes = 0
        self.calls = 0

    def read(self, count: int = -1) -> Any:
        data = self._file.read(count)
        if count:
            with self._lock:
                self.bytes += len(data)
                self.calls += 1
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._file.seek(offset, whence))

    def tell(self) -> int:
        return int(self._file.tell())

    def seekable(self) -> bool:
        return True

    @property
    def closed(self) -> bool:
        return bool(self._file.closed)

    def close(self) -> None:
        """The file stays its owner's to close."""
