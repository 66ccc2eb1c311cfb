"""Each leaf's encoding, codec and level. The largest leaves go first, so stopping early loses least."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from formatlab.experiments.tuning.leaves import DICTIONARY, Banned, Leaf, alternatives, find_leaves, with_encodings
from formatlab.experiments.tuning.trials import Cost, Prices, in_time, measure
from formatlab.formats.parquet.writer import WriteOptions


class _Rung(NamedTuple):
    above: str | None
    slower: float
    """At least about so many times, to write."""


_LADDER = {
    "zstd:1": _Rung(None, 1),
    "zstd:6": _Rung(None, 1.5),
    "zstd:9": _Rung("zstd:6", 1.3),
    "zstd:15": _Rung("zstd:9", 4),
    "zstd:19": _Rung("zstd:15", 2),
    "gzip:6": _Rung(None, 4),
}
"""What is tried after plain zstd. Snappy and lz4 give larger files, and Spark does not read brotli."""

_PROBE_BYTES = 2 << 20
"""The ladder is climbed on so much of a leaf. A codec works page by page, so more would tell little more."""

_LEAST_GAIN = 0.003
"""Of the leaf, and as much again of an average leaf. Less is not worth a line in the plan."""

_RIVAL = 1.15
"""The second best encoding climbs the ladder too if it is within this factor, since it may overtake the best."""

_HOPE = 0.06
"""A rung is expected to save at most this share, and what the rungs below it saved."""


class Choice(NamedTuple):
    encoding: str = DICTIONARY
    compression: str | None = None
    """None for plain zstd."""


class _LeafSearch:
    def __init__(self, leaf: Leaf, rows: int, prices: Prices, least_bytes: float) -> None:
        self.leaf = leaf
        self.best = Choice()
        self.costs: dict[Choice, Cost] = {}
        self._whole = pa.table({"leaf": leaf.values})
        self._probe = self._whole[: int(len(leaf.values) * _PROBE_BYTES / max(leaf.values.nbytes, 1)) + 1]
        self._values_per_row = len(leaf.values) / rows
        self._prices = prices
        self._least_bytes = least_bytes
        self._probed: dict[Choice, Cost] = {}

    def try_encodings(self, options: WriteOptions, banned: Banned) -> None:
        self.costs[self.best] = self._measure(self._whole, self.best, options)
        for choice in map(Choice, alternatives(self.leaf.family, banned)):
            self._challenge(choice, partial(self._measure, self._whole, choice, options))

    def try_compression(self, compression: str, options: WriteOptions, deadline: float) -> None:
        plain = sorted((choice for choice in self.costs if not choice.compression), key=self._score)
        for first in plain[:2]:
            hope = self._hope(first, compression)
            if hope is None or self.costs[first].size > _RIVAL * self.costs[plain[0]].size:
                continue
            in_reach = time.monotonic() + hope.write * len(self._probe) / len(self._whole) < deadline
            if in_reach and self._prices.score(hope, self.costs[Choice()]) < self._to_beat():
                choice = Choice(first.encoding, compression)
                self._challenge(choice, partial(self._extrapolate, first, choice, options))

    def _hope(self, first: Choice, compression: str) -> Cost | None:
        """The best that a rung can be expected to give. None if the one below it was not tried."""
        rung = _LADDER[compression]
        if (below := self.costs.get(Choice(first.encoding, rung.above))) is None:
            return None
        saved = max(1 - below.size / self.costs[first].size, 0)
        return replace(below, size=int(below.size * (1 - _HOPE - saved)), write=below.write * rung.slower)

    def _extrapolate(self, first: Choice, choice: Choice, options: WriteOptions) -> Cost:
        """The cost of the `first` choice, changed as the other one changes it on the probe."""
        if first not in self._probed:
            self._probed[first] = self._measure(self._probe, first, options)
        whole, before, after = self.costs[first], self._probed[first], self._measure(self._probe, choice, options)
        scale = len(self._whole) / len(self._probe)
        return Cost(
            round(whole.size * after.size / before.size),
            whole.write + max(after.write - before.write, 0) * scale,
            whole.read + max(after.read - before.read, 0) * scale,
        )

    def _challenge(self, choice: Choice, trial: Callable[[], Cost]) -> None:
        to_beat = self._to_beat()
        self.costs[choice] = self._prices.settled(trial, self.costs[Choice()], to_beat)
        if self._score(choice) < to_beat:
            self.best = choice

    def _score(self, choice: Choice) -> float:
        return self._prices.score(self.costs[choice], self.costs[Choice()])

    def _to_beat(self) -> float:
        return self._score(self.best) * (1 - _LEAST_GAIN) - self._least_bytes

    def _measure(self, table: pa.Table, choice: Choice, options: WriteOptions) -> Cost:
        alone = replace(
            _with_choices(options, [("leaf", choice)]),
            row_group_size=int(options.row_group_size * self._values_per_row) + 1,
            max_rows_per_page=int(options.max_rows_per_page * self._values_per_row) + 1,
            store_schema=False,
            write_statistics=False,
        )
        return measure(table, alone, paths=["leaf"])


class ColumnSearch:
    def __init__(self, table: pa.Table, prices: Prices, plain_bytes: float) -> None:
        leaves = [leaf for leaf in find_leaves(table) if len(leaf.values)]
        least_bytes = _LEAST_GAIN * plain_bytes / max(len(leaves), 1)
        self._searches = [_LeafSearch(leaf, table.num_rows, prices, least_bytes) for leaf in leaves]

    def try_encodings(self, options: WriteOptions, banned: Banned, deadline: float) -> None:
        largest_first = sorted(self._searches, key=lambda search: -search.leaf.values.nbytes)
        in_time(lambda search: search.try_encodings(options, banned), largest_first, deadline)

    def try_compressions(self, options: WriteOptions, deadline: float) -> None:
        tried = sorted((each for each in self._searches if each.costs), key=lambda each: -each.costs[each.best].size)
        for compression in _LADDER:
            climb = partial(_LeafSearch.try_compression, compression=compression, options=options, deadline=deadline)
            in_time(climb, tried, deadline)

    def applied(self, options: WriteOptions) -> WriteOptions:
        """`options` with the best choices so far."""
        return _with_choices(options, [(search.leaf.path, search.best) for search in self._searches])


def _with_choices(options: WriteOptions, choices: Iterable[tuple[str, Choice]]) -> WriteOptions:
    by_path = dict(choices)
    return replace(
        with_encodings(options, {path: choice.encoding for path, choice in by_path.items()}),
        column_compression={path: choice.compression for path, choice in by_path.items() if choice.compression},
    )
