"""What each goal counts, and how much."""

from collections.abc import Callable
from dataclasses import dataclass

from formatlab.experiments.statistics import Estimate
from formatlab.reports.entries import Entry, Work

# Below these, a difference means nothing to the user, but its ratio would decide the score.
LEAST_SECONDS = 0.0001
LEAST_MEMORY = 8e6


@dataclass(frozen=True)
class Criterion:
    name: str
    cost: Callable[[Entry], Estimate | None]
    """Above 0, and less is better. None where it was not measured."""
    better: str
    worse: str
    """Phrases in which `{}` stands for a ratio in words, ending in `less` or `more`."""
    less: str = "less"
    more: str = "more"


def _exact(value: float | None, least: float = 1.0, margin: float = 0.0) -> Estimate | None:
    if value is None:
        return None
    value = max(value, least)
    return Estimate(value, value / (1 + margin), value * (1 + margin))


def time_cost(work: Work | None) -> Estimate | None:
    if work is None:
        return None
    return Estimate(*(max(seconds, LEAST_SECONDS) for seconds in (work.time.median, work.time.low, work.time.high)))


def _memory_cost(entry: Entry) -> Estimate | None:
    if entry.write is None or (peak := entry.write.measure.peak_memory_bytes) is None:
        return None
    return Estimate(*(max(each, LEAST_MEMORY) for each in (peak, peak, peak * entry.shortfall)))


def _bytes_cost(work: Work | None) -> Estimate | None:
    return _exact(work.bytes if work else None)


def _timed(name: str, work: Callable[[Entry], Work | None], verb: str) -> Criterion:
    return Criterion(name, lambda entry: time_cost(work(entry)), f"{verb} {{}}", f"{verb} {{}}", "faster", "slower")


SIZE = Criterion("size", lambda e: _exact(e.size, margin=e.cell.size_margin), "is {}", "is {}", "smaller", "larger")
WRITE = _timed("write time", lambda e: e.write, "writes")
READ = _timed("read time", lambda e: e.read, "reads")
PROJECTION = _timed("projection time", lambda e: e.projection, "projects")
FILTER = _timed("filter time", lambda e: e.filter, "filters")
PROJECTION_BYTES = Criterion("projection bytes", lambda e: _bytes_cost(e.projection), *["fetches {} to project"] * 2)
FILTER_BYTES = Criterion("filter bytes", lambda e: _bytes_cost(e.filter), *["fetches {} to filter"] * 2)
MEMORY = Criterion("write memory", _memory_cost, *["takes {} memory to write"] * 2)
READERS = Criterion(
    "stock readers",
    lambda e: None if e.failing_readers is None else _exact(1 + len(e.failing_readers)),
    "has more stock readers",
    "has fewer stock readers",
)
EVOLUTION = Criterion(
    "safe evolution",
    lambda e: None if e.silent_share is None else _exact(1 + 10 * e.silent_share),
    "is safer under schema changes",
    "is less safe under schema changes",
)

GOALS: dict[str, dict[Criterion, float]] = {
    "analytics": {SIZE: 0.25, READ: 0.25, PROJECTION: 0.15, PROJECTION_BYTES: 0.1, FILTER: 0.15, FILTER_BYTES: 0.1},
    "archive": {SIZE: 0.9, READ: 0.05, WRITE: 0.05},
    "ingest": {WRITE: 0.5, MEMORY: 0.2, SIZE: 0.3},
    "exchange": {READERS: 0.55, EVOLUTION: 0.25, SIZE: 0.2},
}
