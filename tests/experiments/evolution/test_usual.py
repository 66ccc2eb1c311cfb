import time

import pyarrow as pa
import pytest

from formatlab.experiments.evolution import try_changes
from formatlab.experiments.evolution.changes import DIRECTIONS
from formatlab.experiments.evolution.made_up import made_up
from formatlab.experiments.evolution.usual import usual_changes
from formatlab.experiments.workers import Workers
from formatlab.schema.types import check_schema
from tests.support import WRITABLE

FLIGHTS = pa.schema({"year": pa.int64(), "month": pa.int64(), "day": pa.int64(), "car'rier": pa.string()})
OLD, NEW, OLD_FIRST, NEW_FIRST = DIRECTIONS


@pytest.fixture(scope="module")
def workers():
    with Workers(formats=()) as started:
        yield started


@pytest.fixture(scope="module")
def reads(workers, tmp_path_factory):
    found, skipped = try_changes(FLIGHTS, WRITABLE, workers, folder := tmp_path_factory.mktemp("evolution"), None)
    assert (skipped, list(folder.iterdir())) == ([], [])
    return {(each.format, each.reader, each.change, each.direction): each for each in found}


def test_duckdb_rounds_a_double_in_a_mixed_folder(reads):
    read = reads["parquet", "duckdb", "widen int to double", OLD_FIRST]
    assert (read.outcome, read.detail) == ("silent", "'year': expected 30.7, got 31")
    assert read.remedy == "union_by_name = true"
    assert reads["parquet", "duckdb", "widen int to double", NEW_FIRST].outcome == "correct"


def test_pyarrow_drops_an_added_column(reads):
    read = reads["parquet", "pyarrow", "add a column at the end", OLD_FIRST]
    assert read.outcome == "silent"
    assert read.detail.endswith("but the column is missing")
    assert read.remedy.startswith("schema=")


def test_a_rename_turns_into_nulls_and_only_some_readers_have_a_remedy(reads):
    arrow, avro = reads["parquet", "pyarrow", "rename a column", OLD], reads["avro", "fastavro", "rename a column", OLD]
    assert (arrow.outcome, arrow.remedy, avro.outcome) == ("silent", None, "silent")
    assert arrow.detail.endswith("got null")
    assert "aliases" in avro.remedy


def test_a_reader_that_goes_by_position_is_caught(reads):
    assert reads["csv", "duckdb", "reorder columns", OLD].outcome == "silent"
    assert reads["csv", "pandas", "reorder columns", OLD].outcome == "correct"


def test_losing_a_column_that_was_dropped_on_purpose_is_no_fault(reads):
    assert reads["parquet", "pyarrow", "drop a column", NEW_FIRST].outcome == "correct"


def test_a_default_counts_only_where_it_arrives(reads):
    assert reads["avro", "fastavro", "add a column with a default", OLD].outcome == "correct"
    assert reads["orc", "pyarrow", "add a column with a default", OLD].detail == "'added_count': expected 7, got null"


@pytest.mark.parametrize("name", WRITABLE)
def test_our_own_reader_is_never_silently_wrong(reads, name):
    own = [read for key, read in reads.items() if key[:2] == (name, "formatlab")]
    assert len(own) == 12 * len(DIRECTIONS)
    assert [read for read in own if read.outcome == "silent"] == []
    hopeless = {(read.change, read.direction) for read in own if read.outcome == "error" and not read.remedy}
    assert hopeless == {
        ("widen int to double", NEW),
        ("widen int32 to int64", NEW),
        ("narrow int64 to int32", OLD),
        ("change a number to text", NEW),
        ("make a nullable column required", OLD),
    }


def test_errors_are_the_libraries_own_and_hold_no_scratch_path(reads):
    details = [read.detail for read in reads.values() if read.outcome == "error"]
    assert [each for each in details if each.startswith(("AttributeError", "NameError", "it crashed"))] == []
    assert [each for each in details if "evolution-" in each] == []


@pytest.mark.parametrize(
    "columns",
    [
        {"only": pa.string()},
        {"amount": pa.string(), "Amount": pa.string(), "added": pa.large_string(), "": pa.int64()},
        {"n": pa.uint8()},
        {"n": pa.int32()},
        {"flag": pa.bool_(), "other": pa.bool_()},
        {"s": pa.struct({"added": pa.string()}), "l": pa.list_(pa.int8())},
    ],
)
def test_any_table_gets_every_change(columns):
    changes = usual_changes(pa.schema(columns))
    assert len(changes) == 12
    for change in changes:
        assert len(list(change.steps())) == 1
        for which in ("old", "new"):
            check_schema(made_up(change, which).schema)


def test_what_the_deadline_cuts_off_is_listed(workers, tmp_path):
    found, skipped = try_changes(FLIGHTS, ["orc"], workers, tmp_path, time.monotonic())
    assert (found, skipped) == ([], ["144 of 144 reads across schema changes (of every kind): the time ran out"])
