import time

import numpy as np
import pyarrow as pa
import pytest

from formatlab.experiments.damage import TRIES, try_damage
from formatlab.experiments.results import Cell
from formatlab.experiments.workers import Workers

TABLE = pa.table({"n": np.random.default_rng(0).integers(0, 1 << 40, 2000)})
CELLS = [
    Cell(format="arrow", codec="none", suffix=".arrow", status="ok"),
    Cell(format="avro", codec="snappy", suffix=".avro", status="ok"),
    Cell(format="csv", codec="none", suffix=".csv", status="ok"),
    Cell(format="orc", codec="bzip2", status="unsupported"),
]


@pytest.fixture(scope="module")
def workers():
    with Workers(formats=()) as started:
        yield started


def test_only_a_checksum_catches_a_flipped_bit_and_only_a_container_a_cut(workers, tmp_path):
    (arrow, avro, csv, orc), skipped = try_damage(TABLE, CELLS, workers, tmp_path, None)
    assert {each.kind: each.detected + each.harmless + each.silent for each in arrow.damage} == TRIES
    assert arrow.damage[0].silent > TRIES["bit flip"] / 2
    assert [each.silent for each in avro.damage] == [0, 0]
    assert arrow.damage[1].detected == csv.damage[1].silent == TRIES["cut"]
    assert (orc.damage, skipped, list(tmp_path.iterdir())) == ([], [], [])


def test_what_the_deadline_cuts_off_is_listed(workers, tmp_path):
    cells, skipped = try_damage(TABLE, CELLS, workers, tmp_path, time.monotonic())
    assert (cells, skipped) == (CELLS, ["damage to the files of 3 of 3 cells: the time ran out"])
