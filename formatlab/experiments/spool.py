"""Rows in a scratch file, from which any worker can take any of them in bounded memory."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa
from pyarrow import types as is_

from formatlab.experiments.sampling.widths import Widths
from formatlab.formats.chunks import Chunker
from formatlab.io.failures import naming
from formatlab.schema.mapping import Recoding, Storage, stored_schema
from formatlab.schema.types import is_view

_BATCH_BYTES = 2 << 20


class _Slice(NamedTuple):
    """Rows of the batch at `offset`. Each batch is an Arrow stream of its own, and so has its own dictionaries."""

    offset: int
    first: int
    rows: int


@dataclass(frozen=True)
class Rows:
    """A small, picklable description of some rows of a spool."""

    path: Path
    schema: pa.Schema
    row_bytes: float
    slices: tuple[_Slice, ...]
    widths: Widths

    def __len__(self) -> int:
        return sum(each.rows for each in self.slices)

    def rows_in(self, size: float) -> int:
        """How many rows fill `size` bytes of memory: at least one, and at most all."""
        return max(min(int(size / self.row_bytes), len(self)), 1)

    def cut(self, start: int, count: int) -> Self:
        kept, widths = [], self.widths.cut(start, count)
        for offset, first, rows in self.slices:
            if (low := max(start, 0)) < (high := min(start + count, rows)):
                kept.append(_Slice(offset, first + low, high - low))
            start -= rows
        return replace(self, slices=tuple(kept), widths=widths)

    def tiles(self, count: int, length: int) -> list[Self]:
        """Up to `count` separate runs of at least `length` rows, spread through these and as wide as they."""
        starts, length = self.widths.runs(count, length)
        return [self.cut(start, length) for start in starts]

    def spread(self, rows: int, runs: int) -> Self:
        """About `rows` of these rows, in `runs` contiguous runs."""
        if rows >= len(self):
            return self
        runs = max(min(runs, rows), 1)
        tiles = self.tiles(runs, rows // runs)
        slices = tuple(each for tile in tiles for each in tile.slices)
        return replace(self, slices=slices, widths=Widths.joined([tile.widths for tile in tiles]))

    def tables(self, *, mapped: bool = False) -> Iterator[pa.Table]:
        """`mapped` copies nothing, but leaves the pages in the process."""
        with (pa.memory_map if mapped else pa.OSFile)(str(self.path)) as file:
            for offset, first, rows in self.slices:
                file.seek(offset)
                yield pa.ipc.open_stream(file).read_all().slice(first, rows)

    def load(self) -> pa.Table:
        return pa.concat_tables(self.tables(mapped=True))


def without_views(table: pa.Table) -> pa.Table:
    """The same values in layouts that Arrow can gather and cut."""
    plain = stored_schema(table.schema, Storage(lambda type_: not is_view(type_) and not is_.is_run_end_encoded(type_)))
    return Recoding(plain)(table)


def spool(path: Path, schema: pa.Schema, tables: Iterable[pa.Table], widths: Widths | None = None) -> Rows:
    """Without `widths`, all rows count as alike."""

    def chunks() -> Iterator[pa.Table]:
        chunker = Chunker(_BATCH_BYTES)
        for table in tables:
            yield from chunker.add(table)
        yield from chunker.flush()

    def compact(chunk: pa.Table) -> pa.Table:
        """A slice of string views would bring along all the text of its batch."""
        return restore(without_views(chunk)) if has_views else chunk

    has_views = without_views(pa.Table.from_batches([], schema)).schema.types != schema.types
    restore, slices, size = Recoding(schema), [], 0
    with naming(str(path.parent), "the scratch file cannot be written"), pa.OSFile(str(path), "wb") as file:
        for chunk in map(compact, chunks()):
            slices.append(_Slice(file.tell(), 0, chunk.num_rows))
            size += chunk.nbytes
            with pa.ipc.new_stream(file, schema) as writer:
                writer.write_table(chunk.combine_chunks())
    rows = sum(each.rows for each in slices)
    return Rows(path, schema, max(size, 1) / max(rows, 1), tuple(slices), widths or Widths.even(rows))
