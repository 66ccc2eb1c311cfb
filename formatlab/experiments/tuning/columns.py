"""Each leaf's encoding, codec and level. The largest leaves go first, so stopping early loses least."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from formatlab.experiments.tuning.leaves import DICTIONARY, Banned, Leaf, alternatives, find_leaves, with_encodings
from formatlab.experiments.tuning.trials import Cost, Prices, in_time, measure
from formatlab.formats.parquet import WriteOptions

_LADDER = {"zstd:1": 1, "zstd:6": 2, "zstd:9": 1.5, "gzip:6": 3, "zstd:15": 4, "zstd:19": 3}
"""What is tried after plain zstd, each with about how many times longer it takes than the zstd level before it."""

_LEAST_GAIN = 0.005
"""Of the leaf. Less is not worth a line in the plan."""

_RIVAL = 1.15
"""The second best encoding climbs the ladder too if it is within this factor, since it may overtake the best."""

_HOPE = 0.06
"""A rung is expected to save at most this share, and twice what the rungs below it saved."""


class Choice(NamedTuple):
    encoding: str = DICTIONARY
    compression: str | None = None
    """None for plain zstd."""


class _LeafSearch:
    def __init__(self, leaf: Leaf, rows: int, prices: Prices) -> None:
        self.leaf = leaf
        self.best = Choice()
        self.costs: dict[Choice, Cost] = {}
        self._table = pa.table({"leaf": leaf.values})
        self._values_per_row = len(leaf.values) / rows
        self._prices = prices

    def try_encodings(self, options: WriteOptions, banned: Banned) -> None:
        self.costs[self.best] = self._measure(self.best, options)
        for encoding in alternatives(self.leaf.family, banned):
            self._challenge(Choice(encoding), options)

    def try_compression(self, compression: str, options: WriteOptions, deadline: float) -> None:
        plain = sorted((choice for choice in self.costs if not choice.compression), key=self._score)
        for first in plain[:2]:
            close = self.costs[first].size <= _RIVAL * self.costs[plain[0]].size
            hope = self._hope(first, compression)
            if close and hope and self._prices.score(hope, self.costs[Choice()]) < self._to_beat():
                if time.monotonic() + hope.write < deadline:
                    self._challenge(Choice(first.encoding, compression), options)

    def _hope(self, first: Choice, compression: str) -> Cost | None:
        """The best that a rung can be expected to give. None if the zstd rung below it was not tried."""
        rungs = [None, *_LADDER]
        below = [rung for rung in rungs[: rungs.index(compression)] if rung and rung.startswith("zstd")][1:]
        if (last := self.costs.get(Choice(first.encoding, below[-1] if below else None))) is None:
            return None
        saved = max(1 - last.size / self.costs[first].size, 0)
        size = int(last.size * (1 - _HOPE - 2 * saved))
        return replace(last, size=size, write=last.write * _LADDER[compression])

    def _challenge(self, choice: Choice, options: WriteOptions) -> None:
        trial, to_beat = partial(self._measure, choice, options), self._to_beat()
        self.costs[choice] = self._prices.settled(trial, self.costs[Choice()], to_beat)
        if self._score(choice) < to_beat:
            self.best = choice

    def _score(self, choice: Choice) -> float:
        return self._prices.score(self.costs[choice], self.costs[Choice()])

    def _to_beat(self) -> float:
        return self._score(self.best) * (1 - _LEAST_GAIN)

    def _measure(self, choice: Choice, options: WriteOptions) -> Cost:
        alone = replace(
            _with_choices(options, [("leaf", choice)]),
            row_group_size=int(options.row_group_size * self._values_per_row) + 1,
            max_rows_per_page=int(options.max_rows_per_page * self._values_per_row) + 1,
            store_schema=False,
            write_statistics=False,
        )
        return measure(self._table, alone, paths=["leaf"])


class ColumnSearch:
    def __init__(self, table: pa.Table, prices: Prices) -> None:
        self._searches = [_LeafSearch(leaf, table.num_rows, prices) for leaf in find_leaves(table) if len(leaf.values)]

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
