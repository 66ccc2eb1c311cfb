"""Sorting rows on their way to a writer, in bounded memory: ascending, nulls last, ties in their first order.

Rows that outgrow memory go to disk in sorted runs. DuckDB then sorts the keys alone and says which run each
row comes from, so no written value passes through its types.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.errors import FileError
from formatlab.formats import Writer
from formatlab.formats.chunks import Chunker
from formatlab.schema import arrays
from formatlab.schema.filters import comparable
from formatlab.schema.types import unwrapped

RUN_BYTES = 128 << 20
"""How much is sorted in memory at a time."""

_SPILL_BYTES = 256 << 10
"""The merge holds one batch of this size for each run."""

_OUTPUT_BYTES = 16 << 20
_DUCKDB_MEMORY = "512MB"


def is_sortable(type_: pa.DataType) -> bool:
    type_ = unwrapped(type_)
    return not (is_.is_nested(type_) or is_.is_null(type_) or is_.is_decimal256(type_))


def sort_key(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A stand-in that Arrow and DuckDB both sort, and sort alike."""
    type_ = comparable(column.type)
    if is_.is_temporal(type_):
        type_ = pa.int32() if type_.bit_width == 32 else pa.int64()
    return pa.chunked_array([arrays.unwrap(chunk).cast(type_) for chunk in column.chunks], type_)


def _keys(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """Under names of ours, so that the user's never reach SQL or Arrow's path syntax."""
    return pa.table({f"key{number}": sort_key(table.column(name)) for number, name in enumerate(names)})


def sort_table(table: pa.Table, names: Sequence[str]) -> pa.Table:
    if not names:
        return table
    keys = _keys(table, names).combine_chunks()
    return table.take(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]))


class SortingWriter:
    """A `Writer` that gives all rows to another one, sorted, when it is closed."""

    def __init__(self, writer: Writer, names: Sequence[str]) -> None:
        self._writer = writer
        self._names = names
        self._chunker = Chunker(RUN_BYTES)
        self._runs: _Runs | None = None
        self._cleanup = ExitStack()

    def write(self, table: pa.Table) -> None:
        for run in self._chunker.add(table):
            self._runs = self._runs or _Runs(self._names, self._cleanup)
            self._runs.add(sort_table(run, self._names))

    def close(self) -> None:
        with self._cleanup:
            for run in self._chunker.flush():
                (self._runs.add if self._runs else self._writer.write)(sort_table(run, self._names))
            for table in self._runs.merged() if self._runs else ():
                self._writer.write(table)
        self._writer.close()

    def abort(self) -> None:
        with self._cleanup:
            self._writer.abort()


class _Runs:
    """Sorted runs as Arrow streams, end to end in one file of a folder that only this user can open."""

    def __init__(self, names: Sequence[str], cleanup: ExitStack) -> None:
        import duckdb

        self._names = names
        self._cleanup = cleanup
        folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="formatlab-sort-"))
        self._path = str(Path(folder, "runs"))
        self._file = cleanup.enter_context(pa.OSFile(self._path, "wb"))
        self._spans: list[tuple[int, int]] = []
        self._row_bytes = 1.0
        settings = {"memory_limit": _DUCKDB_MEMORY, "temp_directory": folder, "threads": min(pa.cpu_count(), 4)}
        cleanup.push(_explain_duckdb)
        self._database = cleanup.enter_context(duckdb.connect(config=settings))
        self._database.execute("SET enable_progress_bar = false")

    def add(self, run: pa.Table) -> None:
        start, row_bytes = self._file.tell(), max(run.nbytes / run.num_rows, 1)
        with pa.ipc.new_stream(self._file, run.schema) as stream:
            stream.write_table(run, int(_SPILL_BYTES / row_bytes) + 1)
        self._database.register("added", _keys(run, self._names))
        action = "INSERT INTO keys" if self._spans else "CREATE TABLE keys AS"
        self._database.execute(f"{action} SELECT *, {len(self._spans)}::INTEGER AS run FROM added")
        self._database.unregister("added")
        self._spans.append((start, self._file.tell() - start))
        self._row_bytes = max(self._row_bytes, row_bytes)

    def merged(self) -> Iterator[pa.Table]:
        self._file.close()
        file = self._cleanup.enter_context(pa.OSFile(self._path))
        cursors = [_Cursor(pa.ipc.open_stream(file.get_stream(*span))) for span in self._spans]
        order = self._database.sql("FROM keys SELECT run ORDER BY COLUMNS('^key') NULLS LAST, run")
        for batch in order.to_arrow_reader(int(_OUTPUT_BYTES / self._row_bytes) + 1):
            runs = arrays.to_numpy(batch.column(0), np.int32)
            parts = [part for run, count in enumerate(np.bincount(runs)) for part in cursors[run].take(count)]
            places = np.empty(len(runs), np.int64)
            places[np.argsort(runs, kind="stable")] = np.arange(len(runs))
            yield pa.Table.from_batches(parts).take(arrays.from_numpy(places))


def _explain_duckdb(kind: type[BaseException] | None, error: BaseException | None, traceback: object) -> None:
    import duckdb

    if isinstance(error, duckdb.IOException | duckdb.OutOfMemoryException):
        reason = str(error).splitlines()[0]
        raise FileError(f"sorting ran out of room ({reason}); set TMPDIR to a folder with more space") from None


class _Cursor:
    """The rows of a stream, so many at a time."""

    def __init__(self, stream: pa.RecordBatchReader) -> None:
        self._stream = stream
        self._rest: pa.RecordBatch | None = None

    def take(self, rows: int) -> Iterator[pa.RecordBatch]:
        while rows:
            batch = self._rest or self._stream.read_next_batch()
            part, self._rest = batch[:rows], batch[rows:]
            rows -= part.num_rows
            yield part
