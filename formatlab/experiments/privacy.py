"""Results get shared, so an error that goes into them must not quote the user's data."""

from formatlab.errors import FileError, LimitError, UsageError


class Fault(Exception):
    """A worker's own finding, worded without any cell value."""


def without_values(error: BaseException) -> str:
    """The message of an error whose kind never quotes a value, and only the kind of any other."""
    if isinstance(error, MemoryError):
        return "memory ran out"
    if isinstance(error, Fault | FileError | LimitError | UsageError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return f"it raised {type(error.__cause__ or error).__name__}; the message is left out, as it may quote the data"
