"""What a sample is, and where its runs go."""

import random
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt

import pyarrow as pa

_RUN_BYTES = 2 << 20
"""A run is longer than a row format's block, so that few blocks hold a seam."""
_FEWEST_RUNS, _MOST_RUNS = 4, 24


@dataclass(frozen=True, kw_only=True)
class Sample:
    table: pa.Table
    """The runs, in the input's order."""
    runs: list[int]
    """The rows in each run."""
    rows: int
    """In the whole input."""
    source_bytes: int
    rows_estimated: bool = False
    rows_margin: float = 0.0
    """The doubt, as a fraction, in how many rows like these the input amounts to."""
    weights: list[float] | None = None
    """How much of the input's rows each run stands for, where that is not in proportion to its own."""
    stretch: pa.Table | None = None
    """Unbroken rows, for formats whose blocks are longer than a run. None where `table` is unbroken."""
    files: int = 0
    source_format: str | None = None

    @property
    def complete(self) -> bool:
        return bool(self.table.num_rows == self.rows and not self.rows_estimated)

    @property
    def from_start(self) -> bool:
        """Whether only the input's start could be reached."""
        return len(self.runs) == 1 and not self.complete


def run_count(max_bytes: int) -> int:
    return min(max(max_bytes // _RUN_BYTES, _FEWEST_RUNS), _MOST_RUNS)


def scatter(total: int, count: int, length: int) -> list[int]:
    """The starts of `count` runs, one in each equal part of `total`. Even spacing would fall in step with a cycle."""
    seeded = random.Random(0)
    edges = [total * index // count for index in range(count + 1)]
    return [start + seeded.randint(0, max(stop - start - length, 0)) for start, stop in pairwise(edges)]


def mean_error(values: list[float]) -> float:
    """The standard error of the mean of scattered values, as a fraction of it.

    Each part of the input has its value, so a slow drift is no error: only the steps between neighbours count.
    """
    if len(values) < 2 or not sum(values):
        return 0.0
    variance = sum((a - b) ** 2 for a, b in pairwise(values)) / (2 * (len(values) - 1))
    return sqrt(variance * len(values)) / sum(values)
