"""Turns what libraries and the system raise into errors that name the file."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from formatlab.errors import DataError, FileError, FormatlabError

_REMEDIES = {
    errno.ENOENT: "no such file or folder; check the path",
    errno.EACCES: "permission denied; choose another place or change its permissions",
    errno.EROFS: "the file system is read-only; choose another place",
    errno.ENOSPC: "the disk is full; free some space or choose another place",
    errno.EDQUOT: "the disk quota is used up; free some space or choose another place",
    errno.EISDIR: "this is a folder; name a file",
}


@contextmanager
def naming(name: str, trouble: str = "the file is damaged or of another format") -> Iterator[None]:
    """Put `name` in front of any error that the block raises, once. `trouble` introduces a library's own words."""
    try:
        yield
    except (BrokenPipeError, MemoryError):
        raise
    except (FormatlabError, OSError, pa.ArrowException, UnicodeError) as error:
        if getattr(error, "named", False):
            raise
        named = _translated(error, name, trouble)
        named.named = True  # type: ignore[attr-defined]
        raise named from error


def _translated(error: Exception, name: str, trouble: str) -> FormatlabError:
    if isinstance(error, FormatlabError):
        return type(error)(f"{name}: {error}")
    words = str(error).strip().split("\n")[0]
    if isinstance(error, FileNotFoundError):
        return FileError(f"{name}: {_REMEDIES[errno.ENOENT]}")
    if isinstance(error, OSError) and (error.errno or type(error) is not OSError):  # pyarrow's bare ones are damage
        return FileError(f"{name}: {_REMEDIES.get(error.errno or 0, error.strerror or words)}")
    return DataError(f"{name}: {trouble}: {words}")
