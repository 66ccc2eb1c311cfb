"""From a few raw timings to a median with an interval, and whether two of them really differ."""

from collections.abc import Sequence
from math import comb, exp, log, sqrt
from statistics import median, stdev
from typing import NamedTuple

from formatlab.experiments.results import Measure

_STUDENT_95 = {2: 12.71, 3: 4.30, 4: 3.18, 5: 2.78}
"""By the number of timings."""
_SINGLE = 2.0
"""A single timing says nothing of its spread, so it is trusted only to within this factor."""
_BETWEEN_RUNS = 1.03
"""Rounds of one run share a machine's state, and so agree better than two runs do."""
_SCALED = 1.05
"""What scaling to another number of rows adds."""
_MOST_FIXED = 0.9
"""The largest share of a timing that may count as fixed, so that noise cannot make the rows free."""


class Estimate(NamedTuple):
    median: float
    low: float
    high: float


def interval(values: Sequence[float]) -> Estimate:
    """The median of positive values, with an interval that holds the true one about 95 times in 100.

    From six values on, the ends are order statistics, which assume nothing. Fewer get Student's interval of the logs.
    """
    ordered, count = sorted(max(value, 1e-9) for value in values), len(values)
    middle = median(ordered)
    if count > max(_STUDENT_95):
        outside = sum(sum(comb(count, i) for i in range(k + 1)) * 40 <= 2**count for k in range(1, count // 2))
        return Estimate(middle, ordered[outside], ordered[-1 - outside])
    factor = exp(min(_STUDENT_95[count] * stdev(map(log, ordered)) / sqrt(count), 5)) if count > 1 else _SINGLE
    return Estimate(middle, min(middle / factor, ordered[0]), max(middle * factor, ordered[-1]))


def estimate(measure: Measure, rows: int) -> Estimate:
    """The seconds that `rows` rows take. What the operation costs on no rows is counted once, not scaled."""
    scale = rows / measure.rows if measure.rows else 1.0
    fixed = min(measure.fixed_seconds, _MOST_FIXED * min(measure.seconds))
    middle, low, high = interval([fixed + (seconds - fixed) * scale for seconds in measure.seconds])
    slack = _BETWEEN_RUNS * (1 if scale == 1 else _SCALED)
    doubt = fixed * abs(scale - 1) / 4  # the fixed cost is a timing too, and scaling magnifies its error
    return Estimate(middle, max(low / slack - doubt, low / 2), high * slack + doubt)


def bytes_for(measure: Measure, size_bytes: int) -> float | None:
    """The bytes that this read takes from a file of `size_bytes`. Second looks at a file's ends are counted once."""
    if measure.bytes_read is None:
        return None
    once = min(measure.bytes_read, measure.file_bytes)
    return once * size_bytes / max(measure.file_bytes, 1) + measure.bytes_read - once


def clearly_less(a: Estimate, b: Estimate) -> bool:
    """Whether the intervals are apart. If neither is clearly less, the two tie."""
    return a.high < b.low


def noise(measures: Sequence[Measure]) -> float:
    """How far a timing typically lies from its own median, as a fraction."""
    repeated = [(measure.seconds, median(measure.seconds)) for measure in measures if len(measure.seconds) > 2]
    spreads = [sum(abs(s - middle) for s in seconds) / len(seconds) / middle for seconds, middle in repeated if middle]
    return median(spreads) if spreads else 0.0


def cores_used(measure: Measure) -> float:
    """CPU time over wall time."""
    return median(cpu / max(wall, 1e-9) for cpu, wall in zip(measure.cpu_seconds, measure.seconds, strict=True))
