import random

import pytest

from formatlab.experiments.budget import Budget, share_out
from formatlab.experiments.results import Measure
from formatlab.experiments.statistics import bytes_for, clearly_less, estimate, interval


def measure(seconds, rows=100, **more):
    return Measure(seconds=seconds, cpu_seconds=seconds, rows=rows, file_bytes=1000, **more)


@pytest.mark.parametrize("rounds", [2, 3, 5, 6, 9, 20])
def test_intervals_hold_the_true_median(rounds):
    clock = random.Random(rounds)
    found = [interval([clock.lognormvariate(0, 0.2) for _ in range(rounds)]) for _ in range(1000)]
    assert sum(each.low <= 1 <= each.high for each in found) >= 925


def test_fixed_costs_do_not_decide_a_ranking():
    slow_start = estimate(measure([0.011] * 6, fixed_seconds=0.008), 100_000)
    slow_rows = estimate(measure([0.008] * 6), 100_000)
    assert slow_start.median == pytest.approx(3.008)
    assert clearly_less(slow_start, slow_rows)


def test_close_timings_tie():
    assert not clearly_less(estimate(measure([1.0] * 6), 100), estimate(measure([1.04] * 6), 100))


def test_a_second_look_at_the_footer_is_not_scaled():
    assert bytes_for(measure([1], bytes_read=1500), 100_000) == 100_500
    assert bytes_for(measure([1], bytes_read=100), 100_000) == 10_000


def test_the_budget_leaves_out_compilation():
    budget = Budget(30, started=100, excused=lambda: 12, clock=lambda: 122)
    assert (budget.left(), budget.deadline(0.5)) == (20, 132)


def test_what_one_cell_does_not_need_goes_to_the_others():
    assert share_out(10, [1, 100, 100], [1, 1, 2]) == [1, 3, 6]
