"""Spark as one of the stock readers, started by the experiments themselves."""

import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.experiments.readers import check_readers
from formatlab.experiments.results import Cell
from formatlab.experiments.workers import Workers

pytestmark = pytest.mark.usefixtures("needs_java")


def test_spark_reads_and_is_timed_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "it's [1]").mkdir()
    table = pa.table({"a.b": ["x y", "z", "x y"], "n`": [1, 2, 4]})
    cells = [Cell(format="parquet", codec="snappy", suffix=".parquet", status="ok")]
    with Workers(formats=()) as workers:
        checked, readers, skipped = check_readers(table, cells, workers, folder, None, ["spark"])
    for cell in checked:
        check = cell.readers[-1]
        assert (check.reader, check.outcome, check.answers_agree) == ("spark", "correct", True)
        assert list(check.seconds) == ["read", "group_by", "word_count"]
    assert [reader.name for reader in readers if reader.startup_seconds] == ["spark"]
    assert (skipped, list(tmp_path.rglob("*"))) == ([], [folder])


def test_to_spark_a_sequencefile_has_no_schema():
    old = pa.schema({"a": pa.int64(), "b": pa.int64()})
    check = fl.check_evolution(
        old, pa.schema(reversed(old)), readers=["spark"], formats=["sequencefile", "orc"], directions=["old"]
    )
    assert {read.format: read.outcome for read in check.reads} == {"sequencefile": "silent", "orc": "correct"}
