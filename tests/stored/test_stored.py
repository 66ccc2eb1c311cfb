"""What users have stored still opens. The files in the version folders are never written again."""

import datetime as dt
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.io.recognise import by_name
from tests.support import assert_same

V1 = Path(__file__).with_name("v1")
TABLE = pa.table(
    {
        "id": pa.array([0, 2**64 - 1, None], pa.uint64()),
        "unit price": [Decimal("1.50"), None, Decimal("-0.01")],
        "share": [0.1 + 0.2, float("nan"), None],
        "note": ["", None, 'say "é",\nthen stop'],
        "at": pa.array([0, 1_700_000_000, None], pa.timestamp("s", "Asia/Tokyo")),
        "opens": pa.array([dt.time(9, 30), None, dt.time(23, 59, 59)], pa.time32("s")),
        "took": pa.array([1, None, -5], pa.duration("ms")),
        "size": pa.DictionaryArray.from_arrays(pa.array([0, None, 1], pa.int8()), ["S", "L"], ordered=True),
        "key": pa.array([uuid.UUID(int=7).bytes, None, b"\xff" * 16], pa.uuid()),
        "payload": [b"\0\xff", b"", None],
        "counts": pa.array([[(1, [2.5, None])], [], None], pa.map_(pa.int16(), pa.large_list(pa.float32()))),
        "empty": [{}, None, {}],
    }
)
FLAT = TABLE.drop_columns(["counts", "empty"])
PAIRS = TABLE.select(["id", "payload"]).slice(0, 2)
FILES = {
    **dict.fromkeys(
        ("t.csv", "t.csv.snappy", "t.jsonl.zst", "t.seq", "t.avro", "t.parquet", "t.orc", "t.arrow"), TABLE
    ),
    "flat.seq": FLAT,
    "pairs.seq": PAIRS,
}


@pytest.mark.parametrize("name", FILES)
def test_data_files_open_whole(name):
    schema = None if by_name(name)[0].has_schema else FILES[name].schema
    assert_same(FILES[name], fl.read(V1 / name, schema=schema))


def test_results_give_a_report(tmp_path):
    results = fl.load_results(V1)
    assert (results.dataset.rows, len(results.cells)) == (2_000, 5)
    assert results.evolution
    assert results.tuning
    assert fl.recommend(results, goal="archive").cell.codec == "zstd"
    assert "Parquet" in fl.report(results, tmp_path).read_text()


def test_a_plan_applies(tmp_path):
    table = pa.table({"shop": [2, 1, 2], "city": ["Oslo", "Lima", "Oslo"]})
    fl.write(table, tmp_path / "t.parquet", plan=V1 / "plan.json")
    assert_same(table.sort_by("shop"), fl.read(tmp_path / "t.parquet"))
