import os
import time

import pytest

from formatlab.experiments.readers.batches import Crash, run_lanes
from formatlab.experiments.workers import Workers


@pytest.fixture(scope="module")
def workers():
    with Workers(formats=(), modules=[__name__]) as started:
        yield started


def doubling(opener):
    return lambda number: os._exit(9) if number == 13 else 2 * number


def failing(opener):
    return lambda number: 1 // number if number >= 0 else time.sleep(60)


def test_a_worker_that_dies_loses_only_the_job_at_hand(workers, tmp_path):
    results, _ = run_lanes(doubling, [[1, 13, 2, 13], [3]], workers, tmp_path, None)
    assert results == [(1, 2), (13, Crash()), (2, 4), (13, Crash()), (3, 6)]
    assert not list(tmp_path.iterdir())


def test_a_fault_of_the_experiment_does_not_pass_for_a_crash(workers, tmp_path):
    results, why_not = run_lanes(failing, [[0, 1]], workers, tmp_path, None)
    assert (results, why_not.startswith("it raised ZeroDivisionError")) == ([(1, 1)], True)


def test_the_deadline_stops_a_job_that_hangs_and_starts_no_other(workers, tmp_path):
    workers.wait()
    assert run_lanes(failing, [[-1, 1]], workers, tmp_path, time.monotonic() + 0.2) == ([], "the time ran out")
