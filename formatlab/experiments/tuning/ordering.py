"""The sort keys that give the smallest file.

Choosing one key after another gets stuck, because a key often pays only together with the next. So a beam builds
orders, and the best one is then improved by moving, dropping and inserting keys. An order is judged roughly by sorting
all rows, which keeps neighbours as close as they will be, and encoding windows of the result. The few best are
encoded whole.
"""

import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from formatlab.experiments.tuning.leaves import DICTIONARY, Banned, alternatives, with_encodings
from formatlab.experiments.tuning.trials import burden, encode, filter_share, in_time
from formatlab.formats.parquet.writer import WriteOptions, leaf_paths
from formatlab.io.plan import plan_columns
from formatlab.io.sorting import is_sortable, sort_key
from formatlab.schema import arrays
from formatlab.schema.filters import Condition
from formatlab.threads import ordered_map

Order = tuple[str, ...]

_MOST_CANDIDATES = 24
_MOST_KEYS = 6
_WIDTHS = (1, 4)
_FINALISTS = 4
_WINDOWS, _WINDOW_BYTES, _LEAST_WINDOW_ROWS = 16, 3 << 20, 64
_FILTER_GROUPS = 16
_LOOKED_AT = 8192
"""Rows enough to tell a share."""

_KEY_PRICE = 1.003
"""Each key makes sorting slower, so it has to save this much."""

_LEAST_GAIN = 0.02


class _Scores:
    """The orders judged so far in one way. Less is better."""

    def __init__(self, judge: Callable[[Order], float], deadline: float) -> None:
        self.known: dict[Order, float] = {}
        self._judge = judge
        self._deadline = deadline

    def ranked(self, orders: Iterable[Order]) -> list[Order]:
        """Those that could be judged in time, the best first."""
        asked = dict.fromkeys(orders)
        new = [order for order in asked if order not in self.known]
        self.known.update(in_time(lambda order: (order, self._judge(order)), new, self._deadline))
        return sorted((order for order in asked if order in self.known), key=self.known.__getitem__)

    def best(self) -> Order:
        return min(self.known, key=self.known.__getitem__, default=())


def find_order(
    table: pa.Table, options: WriteOptions, banned: Banned, filter: Sequence[Condition], deadline: float
) -> Order:
    """The best keys found by the deadline, or none if sorting gains too little."""
    judge = _Judge(table, options, banned, filter)
    rough = _Scores(judge.estimate, deadline - (deadline - time.monotonic()) / 8)
    exact = _Scores(partial(judge.estimate, whole=True), deadline)
    exact.ranked([()])
    for width in _WIDTHS:
        _run_beam(judge, rough, width)
        exact.ranked(_first_of_each(rough.ranked(rough.known), lambda order: order[0])[:_FINALISTS])
    best: Order = ()
    while best != (best := exact.best()):
        exact.ranked(rough.ranked(_neighbours(best, judge.candidates))[:_FINALISTS])
    return best if best and exact.known[best] < exact.known.get((), 0) * (1 - _LEAST_GAIN) else ()


def _run_beam(judge: "_Judge", scores: _Scores, width: int) -> None:
    """Lengthen the best orders, key by key, until two keys in a row bring nothing."""
    beam: list[Order] = [()]
    leaders: list[float] = []
    while beam and len(leaders) < _MOST_KEYS and (len(leaders) < 3 or min(leaders[-2:]) < min(leaders[:-2])):
        longer = scores.ranked((*order, key) for order in beam for key in judge.useful_after(order))
        beam = _first_of_each(longer, frozenset)[:width]
        leaders += [scores.known[order] for order in beam[:1]]


def _first_of_each(orders: list[Order], group: Callable[[Order], Hashable]) -> list[Order]:
    first: dict[Hashable, Order] = {}
    for order in orders:
        first.setdefault(group(order), order)
    return list(first.values())


def _neighbours(order: Order, candidates: Sequence[str]) -> Iterator[Order]:
    for place, key in enumerate(order):
        if rest := order[:place] + order[place + 1 :]:
            yield rest
            yield from ((*rest[:other], key, *rest[other:]) for other in range(len(order)))
    if len(order) < _MOST_KEYS:
        unused = [key for key in candidates if key not in order]
        yield from ((*order[:place], key, *order[place:]) for place in range(len(order) + 1) for key in unused)


class _Judge:
    """Estimates the file that an order gives. Thread-safe."""

    def __init__(self, table: pa.Table, options: WriteOptions, banned: Banned, filter: Sequence[Condition]) -> None:
        self._table = table.combine_chunks()
        self._filter = filter
        self._filtered = list(dict.fromkeys(condition.column for condition in filter))
        self._paths = leaf_paths(table.schema)
        self._variants = _variants(table.schema, replace(options, store_schema=False, write_statistics=False), banned)
        self._windows = _windows(table)
        names = _candidates(self._table, self._filtered)
        self._ranks = dict(zip(names, ordered_map(_ranks, self._table.select(names).columns), strict=True))
        self.candidates = names

    def useful_after(self, order: Order) -> list[str]:
        """The keys that break at least one tie in a hundred rows."""
        places = self._places(order)
        step = len(places) // _LOOKED_AT + 1
        before, after = places[:-1:step], places[1::step]
        differ = {key: ranks[before] != ranks[after] for key, ranks in self._ranks.items()}
        tied = ~np.any([differ[key] for key in order], axis=0)
        return [key for key in differ if not order or np.count_nonzero(differ[key] & tied) > len(before) / 100]

    def estimate(self, order: Order, whole: bool = False) -> float:
        places = self._places(order)
        rows = self._table.take(arrays.from_numpy(places if whole else places[self._windows]))
        sizes = [_leaf_bytes(encode(rows, variant, self._paths)) for variant in self._variants]
        size = float(np.min(sizes, axis=0).sum())
        return burden(size, self._filter_share(places)) * _KEY_PRICE ** len(order)

    def _filter_share(self, places: np.ndarray) -> float | None:
        """From a few thousand rows, evenly spaced, in as many row groups as a file that is made for skipping has."""
        if not self._filter:
            return None
        rows = self._table.select(self._filtered).take(arrays.from_numpy(places[:: len(places) // _LOOKED_AT + 1]))
        options = WriteOptions(row_group_size=rows.num_rows // _FILTER_GROUPS + 1)
        return filter_share(encode(rows, options), self._filter)

    def _places(self, order: Order) -> np.ndarray:
        """The row numbers in sorted order. One integer holds a row's ranks and then its number, to sort quickly."""
        rows = self._table.num_rows
        bits = rows.bit_length()
        packed, span = np.zeros(rows, np.int64), 1
        for key in order:
            distinct = int(self._ranks[key].max()) + 1
            if span * distinct >> (63 - bits):
                packed, span = np.unique(packed, return_inverse=True)[1], rows
            packed, span = packed * distinct + self._ranks[key], span * distinct
        packed = np.sort(packed << bits | np.arange(rows))
        packed &= (1 << bits) - 1
        return packed


def _variants(schema: pa.Schema, options: WriteOptions, banned: Banned) -> list[WriteOptions]:
    """Every leaf with a dictionary, with its likeliest other encoding, and with the next."""
    choices = {path: [DICTIONARY, *alternatives(family, banned)] for path, family in plan_columns(schema).items()}
    return [
        with_encodings(options, {path: each[min(rank, len(each) - 1)] for path, each in choices.items()})
        for rank in range(3)
    ]


def _windows(table: pa.Table) -> np.ndarray:
    length = max(int(_WINDOW_BYTES / _WINDOWS * table.num_rows / max(table.nbytes, 1)), _LEAST_WINDOW_ROWS)
    if length * _WINDOWS >= table.num_rows:
        return np.arange(table.num_rows)
    starts = np.linspace(0, table.num_rows - length, _WINDOWS, dtype=np.int64)
    return (starts[:, None] + np.arange(length)).ravel()


def _candidates(table: pa.Table, filtered: Sequence[str]) -> list[str]:
    """The filter's columns, then by turns those with the fewest and the most distinct values."""
    some = table.take(arrays.from_numpy(np.arange(0, table.num_rows, table.num_rows // 2000 + 1)))
    distinct = {
        field.name: len(pc.unique(sort_key(column)))
        for field, column in zip(some.schema, some.columns, strict=True)
        if is_sortable(field.type)
    }
    fewest = sorted((name for name, count in distinct.items() if count > 1), key=distinct.__getitem__)
    by_turns = [name for pair in zip(fewest, reversed(fewest), strict=True) for name in pair]
    return list(dict.fromkeys([*(name for name in filtered if name in distinct), *by_turns]))[:_MOST_CANDIDATES]


def _ranks(column: pa.ChunkedArray) -> np.ndarray:
    coded = sort_key(column).combine_chunks().dictionary_encode(null_encoding="encode")
    ranks = arrays.to_numpy(pc.rank(coded.dictionary, tiebreaker="dense"), np.int64) - 1
    return np.asarray(ranks[arrays.to_numpy(coded.indices, np.int32)], np.int32)


def _leaf_bytes(file: pa.Buffer) -> list[int]:
    footer = pq.read_metadata(pa.BufferReader(file))
    groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    return [sum(group.column(leaf).total_compressed_size for group in groups) for leaf in range(footer.num_columns)]
