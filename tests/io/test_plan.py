"""Plans: their files, their checks, their code, and the sorting that they ask for."""

import json
import stat
import tempfile
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given

import formatlab as fl
from formatlab.formats import FORMATS
from formatlab.io import sorting
from formatlab.io.plan import is_awkward, plan_columns
from formatlab.schema.mapping import stored_schema
from tests.strategies import tables
from tests.support import assert_same

TABLE = pa.table({"id": [3, 1, 2], "name": ["c", "a", None], "tags": [[1.5], [], None]})
VERSION_1 = """{"version": 1, "format": "parquet",
 "columns": {"id": "integer", "name": "text", "tags.list.element": "float"},
 "sort_by": ["id"], "compression": "zstd", "compression_level": 3,
 "options": {"column_encoding": {"id": "DELTA_BINARY_PACKED", "tags.list.element": "BYTE_STREAM_SPLIT"},
             "column_compression": {"name": "gzip:6"}, "write_statistics": ["id"], "store_schema": false},
 "awkward": [], "rows": 3, "confirmed": true, "advice": [],
 "steps": [{"name": "plain zstd", "size_bytes": 900, "write_seconds": 0.1, "read_seconds": 0.1, "filter_share": null}]}
"""
PLAN = fl.Plan.from_dict(json.loads(VERSION_1))


def plan_for(table, **fields):
    return fl.Plan(columns=plan_columns(stored_schema(table.schema, FORMATS["parquet"].storage(None))), **fields)


def test_a_version_1_file_is_applied(tmp_path):
    (saved := tmp_path / "plan.json").write_text(VERSION_1)
    fl.write(TABLE, path := tmp_path / "t.parquet", plan=saved)
    assert_same(TABLE.take([1, 2, 0]), fl.read(path))
    footer = pq.read_metadata(path)
    ids, names, tags = map(footer.row_group(0).column, range(3))
    assert "DELTA_BINARY_PACKED" in ids.encodings
    assert "RLE_DICTIONARY" in names.encodings
    assert "BYTE_STREAM_SPLIT" in tags.encodings
    assert [leaf.compression for leaf in (ids, names, tags)] == ["ZSTD", "GZIP", "ZSTD"]
    assert [leaf.is_stats_set for leaf in (ids, names)] == [True, False]
    assert not footer.metadata


def test_save_and_load(tmp_path):
    PLAN.save(path := tmp_path / "plan.json")
    assert fl.load_plan(path) == PLAN == fl.Plan.from_dict(PLAN.to_dict())


@pytest.mark.parametrize(
    ("text", "message"), [('{"version": 2}', "upgrade"), ('{"version": 1}', "not formatlab's plan")]
)
def test_other_files_are_refused(text, message, tmp_path):
    (path := tmp_path / "plan.json").write_text(text)
    with pytest.raises(fl.DataError, match=message):
        fl.load_plan(path)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.drop_columns("name"), "'name' is missing"),
        (TABLE.append_column("extra", TABLE["id"]), "'extra' is new"),
        (TABLE.set_column(0, "id", TABLE["name"]), "'id' is text, not integer.*--types id=string"),
        (TABLE.set_column(1, "name", TABLE["name"].dictionary_encode()), "'name' is category, not text"),
    ],
)
def test_other_columns_are_refused_before_anything_is_written(table, message, tmp_path):
    with pytest.raises(fl.SchemaError, match=f"t.parquet: the plan was made for other columns.*{message}"):
        fl.open_writer(tmp_path / "t.parquet", table.schema, plan=PLAN)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["id", "name"])
def test_a_column_that_was_or_is_empty_fits(name, tmp_path):
    empty = TABLE.set_column(TABLE.column_names.index(name), name, pa.nulls(3))
    fl.write(TABLE, path := tmp_path / "t.parquet", plan=plan_for(empty))
    assert_same(TABLE, fl.read(path))
    fl.write(empty, path, plan=replace(PLAN, sort_by=[name], options={"column_encoding": {name: "DELTA_BYTE_ARRAY"}}))
    assert_same(empty, fl.read(path))


def test_other_widths_orders_and_metadata_are_kept(tmp_path):
    schema = pa.schema({"name": pa.large_string(), "id": pa.int32(), "tags": pa.list_(pa.float32())}, {"by": "us"})
    table = TABLE.select(schema.names).cast(schema)
    fl.write(table, path := tmp_path / "t.parquet", plan=PLAN)
    assert_same(table.take([1, 2, 0]), back := fl.read(path))
    assert back.schema.metadata == {b"by": b"us"}


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("t.avro", {"plan": PLAN}, "the plan is for Parquet"),
        ("t.parquet", {"plan": PLAN, "compression": "gzip"}, "either the plan or a codec"),
        ("t.parquet", {"plan": 7}, "not a int"),
        ("t.parquet", {"plan": replace(PLAN, sort_by=["tags"])}, "sorts by 'tags'"),
        ("t.parquet", {"column_compression": {"nam": "gzip"}}, "did you mean 'name'"),
        ("t.parquet", {"column_compression": {"name": "bzip2"}}, "no bzip2 codec"),
    ],
)
def test_wrong_calls(name, arguments, message, tmp_path):
    with pytest.raises(fl.FormatlabError, match=message):
        fl.write(TABLE, tmp_path / name, **arguments)
    assert not list(tmp_path.iterdir())


def test_convert_applies_a_plan(tmp_path):
    fl.write(TABLE, source := tmp_path / "t.avro")
    fl.convert(source, dest := tmp_path / "t.parquet", plan=PLAN)
    assert_same(TABLE.take([1, 2, 0]), fl.read(dest))


@pytest.mark.parametrize("name", ["plain", "it's \"x\"'); raise SystemExit #\n\\", ".dotted", "a.b", "\x1b[2J"])
@pytest.mark.parametrize(
    "key",
    [
        pa.array(["b", None, "a"]),
        pa.array(["b", None, "a"]).dictionary_encode(),
        pa.array(["b", None, "a"], pa.string_view()),
        pa.array([b"b" * 16, None, b"a" * 16], pa.uuid()),
        pa.array(np.array([2, 3, 1], "f2")),
        pa.array(["2", None, "1"], pa.json_()),
        pa.array([Decimal("2.5"), None, Decimal(-1)], pa.decimal32(5, 1)),
    ],
    ids=lambda key: str(key.type),
)
def test_the_code_writes_the_same_file(name, key, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, viewed = pa.table({name: key, "n": [1, 2, 3]}), key.type == pa.string_view()
    options = {"column_encoding": {"n": "PLAIN"}, "column_compression": {name: "zstd:9"}}
    plan = plan_for(table, sort_by=[name, "n"], options=options, awkward=[name] * is_awkward(key.type))
    exec(plan.code(), {"table": table})
    fl.write(
        table.cast(pa.schema({name: pa.string(), "n": pa.int64()})) if viewed else table, "ours.parquet", plan=plan
    )
    assert (tmp_path / "data.parquet").read_bytes() == (tmp_path / "ours.parquet").read_bytes()
    assert pq.read_table("data.parquet")["n"].to_pylist() == [3, 1, 2]
    assert f"{plan}{plan.code()}".replace("\n", "").isprintable()


@pytest.fixture
def spills(monkeypatch, tmp_path):
    """Makes small tables spill, and gives the folder that they spill into."""
    monkeypatch.setattr(sorting, "RUN_BYTES", 20_000)
    monkeypatch.setattr(sorting, "_SPILL_BYTES", 3_000)
    monkeypatch.setattr(sorting, "_OUTPUT_BYTES", 30_000)
    (folder := tmp_path / "spills").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.parametrize(
    "ascending",
    [
        pa.array([-np.inf, -1.5, 0.0, np.inf, np.nan, None]),
        pa.array(["", "B", "a", "a\0", "é", "😀", None]),
        pa.array([b"", b"\0", b"\x7f", b"\xff", None]),
        pa.array([0, 2**63, 2**64 - 1, None], pa.uint64()),
        pa.array([-(2**63), -1, 1, 2**63 - 1, None], pa.timestamp("ns", "Asia/Tokyo")),
        pa.array([-5, 3, None], pa.duration("ns")),
        pa.array([-(2**31), 3, None], pa.date32()),
        pa.array([Decimal("-1.5"), Decimal(10**30), None], pa.decimal128(38, 1)),
        pa.array([Decimal("-1.5"), Decimal(10), None], pa.decimal32(5, 1)),
        pa.array([b"\0" * 16, b"\x7f" * 16, b"\xff" * 16, None], pa.uuid()),
        pa.DictionaryArray.from_arrays([1, 0, None], ["b", "a"], ordered=True),
        pa.array([False, True, None]),
    ],
    ids=lambda array: str(array.type),
)
def test_a_spilled_sort_is_stable_and_changes_nothing(ascending, spills, tmp_path):
    first, second = np.random.default_rng(0).integers(0, [[len(ascending)], [3]], (2, 4000))
    names = ['"; DROP TABLE keys; --', "run", "key0"]
    table = pa.table([ascending.take(first), second, np.arange(4000)], names)
    with fl.open_writer(
        path := tmp_path / "t.parquet", table.schema, plan=plan_for(table, sort_by=names[:2])
    ) as writer:
        writer.write(table)
        (private,) = spills.iterdir()
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
    assert_same(table.take(np.lexsort([second, first])), fl.read(path))
    assert not list(spills.iterdir())


def test_a_failed_sort_leaves_nothing(spills, tmp_path):
    table = pa.table({"n": np.arange(9000)})
    writer = fl.open_writer(tmp_path / "t.parquet", table.schema, plan=plan_for(table, sort_by=["n"]))
    writer.write(table)
    assert list(spills.iterdir())
    with pytest.raises(fl.SchemaError):
        writer.write(TABLE)
    assert list(tmp_path.rglob("*")) == [spills]


@pytest.mark.parametrize("run_bytes", [1, sorting.RUN_BYTES])
@given(table=tables())
def test_every_type_survives_sorting(run_bytes, table, tmp_path_factory):
    rows = table.num_rows
    keyed = table.append_column("the key", pa.array(range(rows, 0, -1), pa.int64()))
    path = tmp_path_factory.mktemp("sorted") / "t.parquet"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "RUN_BYTES", run_bytes)
        fl.write(keyed, path, plan=plan_for(keyed, sort_by=["the key"], options={"store_schema": False}))
    assert_same(pa.concat_tables([keyed[row : row + 1] for row in reversed(range(rows))] or [keyed]), fl.read(path))
