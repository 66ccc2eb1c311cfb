"""Writing and reading a candidate in memory, and what its size and time are worth."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from formatlab.codecs import CODECS
from formatlab.errors import SchemaError
from formatlab.formats import Input, Query
from formatlab.formats.parquet import FORMAT
from formatlab.formats.parquet.reader import ParquetReader
from formatlab.formats.parquet.writer import WriteOptions, leaf_paths, pyarrow_settings
from formatlab.schema.filters import Condition
from formatlab.schema.mapping import Recoding, stored_schema
from formatlab.schema.types import check_schema
from formatlab.threads import ordered_map

T = TypeVar("T")
R = TypeVar("R")

PLAIN_ZSTD = CODECS["zstd"].at()

_BATCH_ROWS = 1 << 15

_WRITE_PRICE, _READ_PRICE = 0.02, 0.15
"""The share of the file that a step must save if it adds as much time as plain zstd takes."""

_UNFELT_WRITE, _UNFELT_READ = 0.25, 0.005
"""An input that plain zstd handles in fewer seconds is priced as if it took these."""

_NOISE, _NOISE_SECONDS = 1.25, 1e-4
"""Times count only beyond this factor and this margin, so that sizes, which repeat exactly, decide most choices."""


@dataclass(frozen=True)
class Cost:
    size: int
    write: float
    read: float
    """Both are the CPU seconds of one thread, which other work on the machine disturbs least."""
    filter_share: float | None = None

    @property
    def burden(self) -> float:
        return burden(self.size, self.filter_share)

    def quickest(self, other: "Cost") -> "Cost":
        """Of two measurements of one file. Noise only ever adds time."""
        return replace(self, write=min(self.write, other.write), read=min(self.read, other.read))


def burden(size: float, filter_share: float | None) -> float:
    """The bytes stored, and as much again for those that a filtered read has to fetch."""
    return size * (1 + (filter_share or 0))


@dataclass(frozen=True)
class Prices:
    """How many bytes a second must save."""

    write: float
    read: float

    @classmethod
    def of(cls, plain: Cost, share: float) -> "Prices":
        """From the cost of plain zstd on this `share` of the input."""
        return cls(
            _WRITE_PRICE * plain.size / max(plain.write, _UNFELT_WRITE * share),
            _READ_PRICE * plain.size / max(plain.read, _UNFELT_READ * share),
        )

    def score(self, cost: Cost, usual: Cost) -> float:
        """Bytes, and the price of being clearly slower than `usual`. Being faster buys no bytes."""
        write, read = (
            max(seconds - _NOISE * before - _NOISE_SECONDS, 0)
            for seconds, before in ((cost.write, usual.write), (cost.read, usual.read))
        )
        return cost.burden + self.write * write + self.read * read

    def settled(self, trial: Callable[[], Cost], usual: Cost, to_beat: float) -> Cost:
        """The trial's cost, measured again where it loses by so little time that noise may be the cause."""
        cost = trial()
        for _ in range(2):
            hopeful = replace(cost, write=cost.write / _NOISE, read=cost.read / 2)
            if not self.score(hopeful, usual) < to_beat <= self.score(cost, usual):
                break
            cost = cost.quickest(trial())
        return cost


def stored(table: pa.Table) -> pa.Table:
    """The table in the types that `write` gives to Parquet, as all trials take it."""
    check_schema(table.schema)
    if not table.num_columns:
        raise SchemaError("the table has no columns")
    return Recoding(stored_schema(table.schema, FORMAT.storage(None), table))(table)


def encode(table: pa.Table, options: WriteOptions, paths: Sequence[str] = ()) -> pa.Buffer:
    """The file that `write` would make, on this thread. Giving the table's leaf `paths` saves finding them."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **pyarrow_settings(PLAIN_ZSTD, options, lambda: paths or leaf_paths(table.schema)))
    return sink.getvalue()


def measure(
    table: pa.Table, options: WriteOptions, filter: Sequence[Condition] = (), paths: Sequence[str] = ()
) -> Cost:
    start = time.thread_time()
    file = encode(table, options, paths)
    written = time.thread_time()
    reader = pq.ParquetFile(pa.BufferReader(file), pre_buffer=False).reader
    # In batches, because the time to get a whole table's memory from the system varies more than decoding does.
    deque(reader.iter_batches(_BATCH_ROWS, range(reader.num_row_groups), use_threads=False), maxlen=0)
    return Cost(file.size, written - start, time.thread_time() - written, filter_share(file, filter))


def filter_share(file: pa.Buffer, filter: Sequence[Condition]) -> float | None:
    """The share of the file's rows that our reader cannot skip under a bound filter."""
    if not filter:
        return None
    reader = ParquetReader(Input("trial", pa.BufferReader(file), file.size, CODECS["none"]), None)
    query = Query(columns=frozenset([filter[0].column]), filter=tuple(filter))
    return int(sum(batch.num_rows for batch in reader.scan(query))) / max(reader.rows(), 1)


def in_time(function: Callable[[T], R], items: Iterable[T], deadline: float) -> list[R]:
    """On all cores, the results for the items that can start before the `time.monotonic` deadline."""
    outcomes = ordered_map(lambda item: [function(item)] if time.monotonic() < deadline else [], items)
    return [result for outcome in outcomes for result in outcome]
