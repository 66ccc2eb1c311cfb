"""What the reader of a run's figures should be warned of."""

from collections.abc import Iterator
from statistics import median

from formatlab.experiments.results import Cell, Method
from formatlab.experiments.statistics import cores_used, noise
from formatlab.experiments.workers import core_count

_NOISY, _STARVED, _TOO_MANY_CORES, _OVERRUN = 0.1, 0.8, 1.25, 1.1
_ROUGH = 0.5
"""Of a size's margin. Only rows that differ greatly lead past it."""
_LONG_ENOUGH = 0.005
"""Shorter timings say more of the clock than of the machine."""


def doubts(cells: list[Cell], method: Method) -> Iterator[str]:
    measures = [each for cell in cells for each in (cell.write, cell.read) if each and min(each.seconds) > _LONG_ENOUGH]
    cores = sorted(map(cores_used, measures))
    if noise(measures) > _NOISY or (cores and not method.cold and cores[len(cores) // 2] < _STARVED):
        more = "a longer --budget" if method.budget_seconds else "more --runs"
        yield f"the machine was busy, so timings are rough; close other programs, or give {more}"
    if cells and median(cell.size_margin for cell in cells) > _ROUGH:
        yield "the sample stands poorly for the input, so all figures are rough; use --full"
    if cores and cores[-1] > _TOO_MANY_CORES * method.threads:
        yield f"a library kept {cores[-1]:.1f} cores busy, not {method.threads}; compare CPU times in results.json"
    if method.threads > core_count():
        yield f"{method.threads} threads shared {core_count()} cores, which skews the timings; lower --threads"
    if any(not each.selectivity for each in method.filters):
        yield "a filter matched no sampled row, so its figures may flatter files that skip blocks; check --where"
    if method.budget_seconds and method.elapsed_seconds > _OVERRUN * method.budget_seconds:
        yield f"even the shortest run took {method.elapsed_seconds:.0f} s; give a longer --budget or fewer cells"
    if method.interrupted:
        yield "the run was interrupted, so some figures are rough or missing; run it again for all of them"
