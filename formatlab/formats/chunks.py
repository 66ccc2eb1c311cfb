"""Cutting and joining tables into chunks of an even size, and two ways to write them."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import pyarrow as pa

from formatlab.codecs import Bytes
from formatlab.formats.base import Sink
from formatlab.threads import Pipeline, thread_count


class Chunker:
    """Turns tables of any size into chunks of about `size` bytes in memory and at most `rows` rows. Copies nothing."""

    def __init__(self, size: int, rows: int = 1 << 30) -> None:
        self._size = size
        self._rows = rows
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0.0
        self._held_rows = 0

    def add(self, table: pa.Table) -> Iterator[pa.Table]:
        """The chunks that `table` completes."""
        for batch in table.to_batches():
            row_bytes = max(batch.nbytes, 1) / max(batch.num_rows, 1)
            start = 0
            while start < batch.num_rows:
                room = min(self._rows - self._held_rows, int((self._size - self._held_bytes) / row_bytes) + 1)
                part = batch.slice(start, room)
                start += part.num_rows
                self._held.append(part)
                self._held_rows += part.num_rows
                self._held_bytes += part.num_rows * row_bytes
                if part.num_rows == room:
                    yield from self.flush()

    def flush(self) -> Iterator[pa.Table]:
        """The last, short chunk, if there is one."""
        held, self._held, self._held_bytes, self._held_rows = self._held, [], 0.0, 0
        if held:
            yield pa.Table.from_batches(held)


class ChunkWriter:
    """A `Writer` for formats whose blocks stand alone: `encode` runs on all cores, and its bytes go out in order."""

    def __init__(self, sink: Sink, chunker: Chunker, encode: Callable[[pa.Table, int], Iterable[Bytes]]) -> None:
        """`encode` takes a chunk and the number of its first row. It does its work before it returns."""
        self._sink = sink
        self._chunker = chunker
        self._encode = encode
        self._pipeline: Pipeline[Iterable[Bytes]] = Pipeline()
        self._rows = 0

    def write(self, table: pa.Table) -> None:
        self._submit(self._chunker.add(table))

    def close(self) -> None:
        self._submit(self._chunker.flush())
        self._emit(self._pipeline.drain())

    def abort(self) -> None:
        self._pipeline.cancel()

    def _submit(self, chunks: Iterable[pa.Table]) -> None:
        for chunk in chunks:
            self._emit(self._pipeline.submit(partial(self._encode, chunk, self._rows)))
            self._rows += chunk.num_rows

    def _emit(self, encoded: Iterable[Iterable[Bytes]]) -> None:
        for parts in encoded:
            for part in parts:
                self._sink.write(part)


class BackgroundWriter:
    """A `Writer` around a library that writes on one thread: it writes a chunk while the caller makes the next.

    The library is only ever called on that thread, so Ctrl-C never strikes inside it.
    """

    def __init__(self, write: Callable[[pa.Table], object], finish: Callable[[], object], chunker: Chunker) -> None:
        self._finish = finish
        self._write = write
        self._chunker = chunker
        self._thread = ThreadPoolExecutor(1)
        self._writing: Future[object] | None = None

    def write(self, table: pa.Table) -> None:
        for chunk in self._chunker.add(table):
            self._start(partial(self._write, chunk))

    def close(self) -> None:
        for chunk in self._chunker.flush():
            self._start(partial(self._write, chunk))
        self._start(self._finish)
        self._wait()
        self._thread.shutdown()

    def abort(self) -> None:
        self._thread.submit(self._finish)  # left open, the library would write its footer when it is collected
        self._thread.shutdown()

    def _start(self, step: Callable[[], object]) -> None:
        self._wait()
        self._writing = self._thread.submit(step)
        if thread_count() == 1:
            self._wait()

    def _wait(self) -> None:
        if self._writing is not None:
            self._writing.result()
