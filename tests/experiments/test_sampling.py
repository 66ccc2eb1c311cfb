import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given

import formatlab as fl
from formatlab.experiments.sampling import take_sample
from formatlab.experiments.sampling.widths import Widths
from tests import strategies
from tests.support import SMALL_BLOCKS

ROWS = 200_000
TABLE = pa.table({"id": np.arange(ROWS) + 10**6, "x": np.random.default_rng(0).integers(10**8, 10**9, ROWS)})


def assert_spread(sample):
    ids = sample.table["id"].to_numpy() - 10**6
    assert len(sample.runs) > 1
    assert all((np.diff(run) == 1).all() for run in np.split(ids, np.cumsum(sample.runs)[:-1]))
    assert (np.diff(ids) > 0).all()
    assert ids[-1] > ROWS / 2 > len(ids)
    assert sample.rows == pytest.approx(ROWS, rel=0.03 if sample.rows_estimated else 0)
    assert (np.diff(sample.stretch["id"].to_numpy()) == 1).all()


@pytest.mark.parametrize("name", ["csv", "jsonl", "avro", "sequencefile", "parquet", "orc"])
def test_runs_are_spread_through_a_file(name, tmp_path):
    fl.write(TABLE, path := tmp_path / f"t.{name}", **SMALL_BLOCKS.get(name, {}))
    assert_spread(take_sample(path, 200_000, stretch_bytes=200_000))
    assert take_sample(path, 1 << 24).complete


def test_runs_are_spread_through_files_tables_and_streams(tmp_path):
    for index in range(50):
        fl.write(TABLE.slice(index * 4000, 4000), tmp_path / f"part-{index}.csv.gz")
    for data in (tmp_path, TABLE, TABLE.to_reader(1000)):
        assert_spread(take_sample(data, 200_000, stretch_bytes=200_000))


def test_compressed_text_is_sampled_from_its_start(tmp_path):
    fl.write(TABLE, path := tmp_path / "t.csv.gz")
    sample = take_sample(path, 200_000)
    assert sample.from_start
    assert sample.rows_estimated
    assert sample.rows == pytest.approx(ROWS, rel=0.05)


@pytest.mark.parametrize("long_rows", [range(700, 760), range(3, 20_000, 5_000), [19_999]])
@pytest.mark.parametrize("wrap", [str, lambda text: [{"inner": text}]])
def test_a_sample_holds_its_share_of_the_long_rows(long_rows, wrap):
    table = pa.table({"c": [wrap("x" * (100_000 if row in long_rows else 1)) for row in range(20_000)]})
    sample = take_sample(table, table.nbytes // 10)
    assert sample.table.nbytes / sample.table.num_rows == pytest.approx(table.nbytes / table.num_rows, rel=0.15)


@given(strategies.tables())
def test_runs_of_any_table_lie_apart_inside_it(table):
    starts, length = Widths.of(table).runs(2, 1)
    assert (np.diff([*starts, table.num_rows]) >= length).all()
