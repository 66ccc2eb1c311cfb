"""`convert`: from one file to another, streaming."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from formatlab.errors import FileError, UsageError
from formatlab.formats import FORMATS, Misfit
from formatlab.io.dataset import Dataset
from formatlab.io.destinations import name_of
from formatlab.io.plan import PlanMismatch
from formatlab.io.reading import make_request
from formatlab.io.sources import Location, Piece, Source, find_pieces, is_url, url_to_filesystem
from formatlab.io.writing import Written, write


def convert(
    source: Source,
    dest: Location,
    *,
    overwrite: bool = False,
    read_options: Mapping[str, Any] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: Callable[[int], None] | None = None,
    **options: Any,
) -> Written:
    """Copy a table into another format or codec, in bounded memory. The source is never replaced.

    Args:
        overwrite: Whether a file that exists at `dest` may be replaced.
        read_options: The arguments of `read`, such as `columns`, `filter` and `types`.
        progress: Called with the number of rows so far.
        options: The arguments of `write`, such as `format`, `compression` and `plan`.
    """
    if misplaced := options.keys() & _reading_only():
        raise UsageError(f"{min(misplaced)}= is for reading; give it as read_options={{{min(misplaced)!r}: ...}}")
    request = make_request(**read_options or {})
    pieces = find_pieces(source, storage_options)
    replaceable = _check_destination(dest, pieces, overwrite, storage_options)

    def attempt(guess: bool) -> Written:
        stream = Dataset(pieces, replace(request, guess=guess)).scan()
        if progress:
            stream = pa.RecordBatchReader.from_batches(stream.schema, _counted(stream, progress))
        return write(stream, dest, storage_options=storage_options, **options)

    try:
        # Types guessed from the start of a text file save a pass, where a wrong guess can be taken back.
        return attempt(guess=replaceable)
    except (Misfit, PlanMismatch):
        if not replaceable:
            raise
        return attempt(guess=False)


def _reading_only() -> set[str]:
    reading = {option.name for each in FORMATS for option in fields(each.read_options)}
    writing = {option.name for each in FORMATS for option in fields(each.write_options)}
    return {"columns", "filter", "schema", "types", "renames", "defaults", "head"} | reading - writing


def _counted(stream: pa.RecordBatchReader, progress: Callable[[int], None]) -> Iterator[pa.RecordBatch]:
    rows = 0
    for batch in stream:
        yield batch
        progress(rows := rows + batch.num_rows)


def _check_destination(
    dest: Location, sources: Sequence[Piece], overwrite: bool, storage_options: Mapping[str, Any] | None
) -> bool:
    """Refuse to destroy anything. Returns whether `dest` is written under a temporary name."""
    if not isinstance(dest, str | os.PathLike) or dest == "-":
        return False
    if is_url(dest):
        filesystem, path = url_to_filesystem(str(dest), storage_options or {})
        exists = filesystem.exists(path)
    else:
        path = str(Path(dest).expanduser())
        if (exists := Path(path).exists()) and not Path(path).is_file():
            return False
    if exists and any(_is_same(path, piece) for piece in sources):
        raise UsageError(f"{name_of(dest)} is the source; write to another name")
    if exists and not overwrite:
        raise FileError(f"{name_of(dest)} exists; choose another name, or replace it with --overwrite")
    return True


def _is_same(path: str, source: Piece) -> bool:
    """An open file, such as standard input, is known by its descriptor."""
    with suppress(OSError, AttributeError, ValueError):
        found = Path(source.path).stat() if source.file is None else os.fstat(source.file.fileno())
        return os.path.samestat(Path(path).stat(), found)
    return path == source.path
