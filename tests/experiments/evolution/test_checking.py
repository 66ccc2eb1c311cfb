import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.experiments.evolution.changes import Change, Version
from formatlab.experiments.evolution.trials import run_trials
from formatlab.experiments.readers import chosen_libraries
from formatlab.experiments.workers import Workers
from tests.support import WRITABLE

POINT = pa.struct({"x y": pa.int32(), "tags": pa.list_(pa.string())})
RETYPINGS = [
    (pa.int64(), pa.float64()),
    (pa.int8(), pa.uint64()),
    (pa.float64(), pa.float32()),
    (pa.decimal128(10, 2), pa.decimal128(6, 3)),
    (pa.decimal128(30, 10), pa.float64()),
    (pa.bool_(), pa.int8()),
    (pa.timestamp("ns"), pa.timestamp("ms")),
    (pa.timestamp("us"), pa.date32()),
    (pa.time64("ns"), pa.time32("s")),
    (pa.dictionary(pa.int8(), pa.string()), pa.int32()),
    (pa.list_(pa.int32()), pa.large_list(pa.float64())),
    (pa.map_(pa.string(), pa.int64()), pa.map_(pa.string(), pa.int16())),
    (pa.list_(POINT), pa.list_(pa.struct({"x y": pa.float64(), "z": pa.binary()}))),
    (POINT, pa.string()),
]


def outcomes(check):
    return {(read.reader, read.direction): read.outcome for read in check.reads}


def test_our_own_reader_is_never_silently_wrong_about_a_type(tmp_path):
    def version(type_):
        return Version(pa.schema({"key": pa.int64(), "x": type_}))

    changes = [Change(f"{old} to {new}", version(old), version(new)) for old, new in RETYPINGS]
    with Workers(formats=()) as workers:
        reads, *_ = run_trials(changes, WRITABLE, chosen_libraries(["formatlab"]), workers, tmp_path, None)
    assert len(reads) == 4 * len(changes) * len(WRITABLE)
    assert [read for read in reads if read.outcome == "silent" or read.detail == "it crashed or hung"] == []


def test_an_error_about_one_column_does_not_hide_a_silent_fault_in_another():
    old = pa.schema({"id": pa.int64(), "place": pa.struct({"zip code": pa.string()})})
    new = pa.schema({"id": pa.int32(), "place": pa.struct({"postcode": pa.string()})})
    check = fl.check_evolution(
        old, new, readers=["fastavro", "formatlab"], formats=["avro"], renames={"place.zip code": "postcode"}
    )
    assert check.steps == ["change 'id' from int64 to int32", "rename 'place.zip code' to 'place.postcode'"]
    assert [(read.reader, read.direction) for read in check.silent] == [("fastavro", "new files, old schema")]
    assert "aliases" in check.silent[0].remedy
    old, new = pa.schema({"id": pa.int64(), "a": pa.string()}), pa.schema({"id": pa.int32(), "b": pa.string()})
    check = fl.check_evolution(old, new, readers=["pyarrow"], formats=["orc"], renames={"a": "b"}, directions=["old"])
    assert [read.detail.partition(":")[0] for read in check.silent] == ["'b'"]


def test_what_a_reader_gets_wrong_without_any_change_is_not_blamed_on_it():
    wide = {"exact": pa.decimal256(50, 0), "at": pa.time64("ns"), "raw": pa.binary(), "when": pa.duration("s")}
    old, new = pa.schema(wide | {"n": pa.int32()}), pa.schema({"n": pa.int32()} | wide)
    check = fl.check_evolution(old, new, readers=["duckdb"], formats=["parquet"])
    assert set(outcomes(check).values()) == {"correct"}


def test_avro_schemas_bring_their_aliases_and_defaults():
    def record(*fields):
        return {"type": "record", "name": "R", "fields": list(fields)}

    old = record({"name": "a", "type": "int"})
    day = {"name": "day", "type": {"type": "int", "logicalType": "date"}, "default": 5}
    new = record({"name": "b", "aliases": ["a"], "type": "long"}, day)
    check = fl.check_evolution(old, new, readers=["fastavro", "formatlab"], directions=["old"])
    assert set(outcomes(check).values()) == {"correct"}
    no_default = record(*old["fields"], {"name": "c", "type": ["null", "int"]})
    assert fl.check_evolution(old, no_default, readers=["fastavro"], directions=["old"]).reads[0].outcome == "error"


def test_a_reader_that_cannot_start_fails_the_check(monkeypatch, tmp_path):
    pytest.importorskip("pyspark")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(fl.FormatlabError, match="the check could not be made: spark could not start"):
        fl.check_evolution(pa.schema({"a": "int32"}), pa.schema({"a": "int64"}), readers=["spark"], formats=["orc"])


def test_equal_schemas_need_no_reads():
    table = pa.table({"a": [1]})
    check = fl.check_evolution(table, table.schema)
    assert (check.steps, check.reads) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"renames": {"nmae": "title"}}, "old schema: unknown column 'nmae'; did you mean 'name'"),
        ({"renames": {"name": "titel"}}, "new schema: unknown column 'titel'; did you mean 'title'"),
        ({"readers": ["fastavro"], "formats": ["orc"]}, "fastavro has no built-in reader for ORC"),
        ({"formats": ["excel"]}, "Excel is only read"),
        ({"directions": ["folders"]}, "did you mean 'folder'"),
    ],
)
def test_a_wrong_call_is_refused(arguments, message):
    with pytest.raises(fl.UsageError, match=message):
        fl.check_evolution(pa.schema({"name": pa.string()}), pa.schema({"title": pa.string()}), **arguments)
