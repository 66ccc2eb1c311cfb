"""Where a write goes, all or nothing."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from formatlab.codecs import Bytes
from formatlab.errors import UsageError
from formatlab.io.sources import Location, is_url, url_to_filesystem


def name_of(dest: Location) -> str:
    return os.fspath(dest) if isinstance(dest, str | os.PathLike) else str(getattr(dest, "name", "the open file"))


class Outlet:
    """An open file as a writer sees it: it counts from 0, stays open, and takes nothing more once it is shut."""

    closed = False

    def __init__(self, file: Any) -> None:
        self._file = file
        self._position = 0
        self._shut = False

    def write(self, data: Bytes) -> int:
        view = memoryview(data).cast("B")
        self._position += (count := len(view))
        while view and not self._shut:  # an unbuffered file may take only a part
            written = self._file.write(view)
            view = view[len(view) if written is None else written :]
        return count

    def tell(self) -> int:
        return self._position

    def shut(self) -> None:
        """After a failure, so that no footer makes half a table look whole."""
        self._shut = True

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


def open_destination(dest: Location, storage_options: Mapping[str, Any] | None) -> AbstractContextManager[Any]:
    """A file to write. A path or URL gets its new content only if the block ends without an error."""
    if is_url(dest):
        filesystem, dest = url_to_filesystem(str(dest), storage_options or {})
        if filesystem.protocol != ("file", "local"):
            return _remote(filesystem, dest)
    if dest == "-":
        return _borrowed(sys.stdout.buffer)
    if isinstance(dest, str | os.PathLike):
        path = Path(dest).expanduser()
        return path.open("wb", buffering=0) if path.exists() and not path.is_file() else replacing(path)
    if not hasattr(dest, "write") or hasattr(dest, "encoding"):
        raise UsageError(f"cannot write to a {type(dest).__name__}; give a path, a URL or a file opened with 'wb'")
    return _borrowed(dest)


def _temporary_name() -> str:
    """Hidden, so that what a killed process leaves is never read as part of the folder's table."""
    return f".formatlab-{secrets.token_hex(8)}.tmp"


@contextmanager
def replacing(path: Path) -> Iterator[pa.NativeFile]:
    """A temporary file that is synced and then takes the place of `path`."""
    path = path.resolve()  # through a symbolic link
    temporary = path.with_name(_temporary_name())
    try:
        with pa.OSFile(str(temporary), "wb") as file, temporary.open("r+b") as handle:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            yield file
            os.fsync(handle.fileno())
        temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise
    with suppress(OSError):  # not every system can sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


@contextmanager
def _remote(filesystem: Any, path: str) -> Iterator[Any]:
    if filesystem.isdir(path):  # the move would put the file inside it, under its hidden name
        raise IsADirectoryError(errno.EISDIR, path)
    temporary = f"{path[: path.rfind('/') + 1]}{_temporary_name()}"
    try:
        with filesystem.open(temporary, "wb") as file:
            yield file
        filesystem.mv(temporary, path)
    except BaseException:
        with suppress(OSError):
            filesystem.rm_file(temporary)
        raise


@contextmanager
def _borrowed(file: Any) -> Iterator[Any]:
    yield file
    if hasattr(file, "flush"):
        file.flush()
