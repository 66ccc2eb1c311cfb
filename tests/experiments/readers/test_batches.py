import os
import time

import pytest

from formatlab.experiments.readers.batches import Crash, run_lanes
from formatlab.experiments.workers import WorkerFailed, Workers


@pytest.fixture(scope="module")
def workers():
    with Workers(formats=(), modules=[__name__]) as started:
        yield started


def doubling(opener):
    return lambda number: os._exit(9) if number == 13 else 2 * number


def failing(opener):
    raise RuntimeError("no start")


def test_a_worker_that_dies_loses_only_the_job_at_hand(workers, tmp_path):
    results = run_lanes(doubling, [[1, 13, 2, 13], [3]], workers, tmp_path, None)
    assert results == [(1, 2), (13, Crash()), (2, 4), (13, Crash()), (3, 6)]
    assert not list(tmp_path.iterdir())


def test_a_lane_that_cannot_start_is_an_error_rather_than_a_crash_of_each_job(workers, tmp_path):
    with pytest.raises(WorkerFailed, match="no start"):
        run_lanes(failing, [[1]], workers, tmp_path, None)


def test_nothing_starts_after_the_deadline(workers, tmp_path):
    assert run_lanes(doubling, [[1]], workers, tmp_path, time.monotonic()) == []
