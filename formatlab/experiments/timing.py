"""Rounds of timings. A round is a fresh process that times every cell once, in an order of its own."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any

from formatlab.experiments import probes
from formatlab.experiments.bench import Bench, Entry
from formatlab.experiments.budget import share_out
from formatlab.experiments.operations import EVERYTHING, Ask
from formatlab.experiments.probes import Timing, Trial
from formatlab.experiments.results import Measure
from formatlab.experiments.workers import WorkerFailed

ROUNDS, MOST_ROUNDS, FULL_ROUNDS = 5, 9, 3
_RUNS = 4
_LEAST_BYTES = 1 << 17
_WARM_UP_SECONDS = 0.15
_OVER_FIXED = 1.5
"""A cell's rows cost at least this many times its fixed costs, even if that leaves time for fewer rounds."""


@dataclass
class _Timed:
    entry: Entry
    trial: Trial
    expected_seconds: float
    rounds: list[list[Timing]] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    """Of the file behind the write and behind each read."""
    counts: list[tuple[int, int]] = field(default_factory=list)


class Timer:
    def __init__(self, bench: Bench, projections: list[Ask], filters: list[Ask], cold: bool) -> None:
        self._bench = bench
        self._asks = [EVERYTHING, *projections, *filters]
        self._projections = len(projections)
        self._cold = cold
        self._timed: list[_Timed] = []
        self.rounds = 0
        self.round_seconds = 0.0

    def plan(self, seconds: float) -> None:
        """Give each cell the rows that let a round take `seconds`."""
        entries, rows = self._bench.working(), self._bench.spread
        costs = [self._costs(entry) for entry in entries]
        seconds /= median(self._bench.paces or [1.0])
        seconds -= _WARM_UP_SECONDS + sum(fixed for fixed, _ in costs)
        shares = share_out(seconds, [per_row * len(rows) for _, per_row in costs], [1.0] * len(costs))
        for entry, share, (fixed, per_row) in zip(entries, shares, costs, strict=True):
            part = rows.spread(max(round(max(share, _OVER_FIXED * fixed) / per_row), rows.rows_in(_LEAST_BYTES)), _RUNS)
            path = entry.path("time")
            reads = [(ask, entry.path("size") if self._skips(entry, ask) else path) for ask in self._asks]
            self._timed.append(_Timed(entry, Trial(entry.cell, part, path, reads), fixed + per_row * len(part)))

    def _costs(self, entry: Entry) -> tuple[float, float]:
        assert entry.pilot
        per_row = entry.pilot.write_per_row + entry.pilot.read_per_row * len(self._asks)
        return entry.pilot.fixed_seconds * (1 + len(self._asks)) / 2, per_row

    def _skips(self, entry: Entry, ask: Ask) -> bool:
        """A read that skips needs a file with blocks of their true length, and can afford one."""
        if not entry.path("size").exists() or not entry.sized or ask is EVERYTHING:
            return False
        if ask.filter is None:
            return True
        # One unbroken stretch of a longer input would pass or fail a filter on a sorted column as a whole.
        return bool(entry.cell.options) and not entry.cell.tuned and len(entry.sized) == self._bench.sample.rows

    def round(self) -> None:
        started = self._bench.budget.clock()
        order = [each for each in self._timed if each.entry.cell.status == "ok"]
        random.Random(self.rounds).shuffle(order)
        together = 1 if self._bench.budget.seconds is None else len(order) or 1  # full files go as soon as they can
        for group in (order[at : at + together] for at in range(0, len(order), together)):
            for each, timings in self._together(group, probes.time_round, self._cold):
                each.rounds.append(timings)
                each.sizes = [path.stat().st_size for path in (each.trial.path, *(p for _, p in each.trial.reads))]
                self._record(each)
            self.round_seconds = self._bench.budget.clock() - started
            if not self.rounds:
                for each, counts in self._together(group, probes.count):
                    each.counts = counts
                    self._record(each)
            for each in group:
                each.trial.path.unlink(missing_ok=True)
        self.rounds += 1

    def _together(self, group: list[_Timed], probe: Callable[..., Any], *args: Any) -> list[tuple[_Timed, Any]]:
        """One call for all. If it fails, one for each, so that the fault stays with its own cell."""
        if not (group := [each for each in group if each.entry.cell.status == "ok"]):
            return []
        try:
            expected = sum(each.expected_seconds for each in group)
            return list(zip(group, self._bench.call(2 * expected, probe, [e.trial for e in group], *args), strict=True))
        except WorkerFailed as error:
            if len(group) > 1:
                return [pair for each in group for pair in self._together([each], probe, *args)]
            group[0].entry.fail(error.cause)
            self._bench.progress.failed(group[0].entry.cell, str(error))
            return []

    def _record(self, timed: _Timed) -> None:
        entry, trial = timed.entry, timed.trial
        rows = [len(trial.rows), *(len(trial.rows if p == trial.path else entry.sized or ()) for _, p in trial.reads)]
        write, *reads = map(_measure, zip(*timed.rounds, strict=True), rows, timed.sizes)
        for index, (size, calls) in enumerate(timed.counts):
            reads[index] = replace(reads[index], bytes_read=size, read_calls=calls)
        projections, filters = reads[1 : 1 + self._projections], reads[1 + self._projections :]
        entry.update(
            write=replace(write, peak_memory_bytes=entry.write_memory),
            read=replace(reads[0], peak_memory_bytes=entry.read_memory),
            projection=next(iter(projections), None),
            other_projections=projections[1:],
            filter=next(iter(filters), None),
            other_filters=filters[1:],
        )


def _measure(timings: tuple[Timing, ...], rows: int, size: int) -> Measure:
    return Measure(
        seconds=[timing.lap.seconds for timing in timings],
        cpu_seconds=[timing.lap.cpu_seconds for timing in timings],
        rows=rows,
        file_bytes=size,
        fixed_seconds=median(timing.fixed_seconds for timing in timings),
        cache="cold" if all(timing.cold for timing in timings) else "warm",
    )
