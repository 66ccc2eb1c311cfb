"""Parquet and ORC: other writers' files, statistics and checksums."""

import datetime as dt
import gzip
import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

import formatlab as fl
from tests.support import SHARED, SMALL_BLOCKS, assert_same, file_name, needs_shared

CORPUS = SHARED / "corpus"
EXPECTED = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.is_dir() else {}
ROWS = 60_000


class Counting:
    def __init__(self, file):
        self.file, self.bytes = file, 0

    def read(self, count=-1):
        self.bytes += len(data := self.file.read(count))
        return data

    def __getattr__(self, name):
        if name == "read_buffer":
            raise AttributeError(name)
        return getattr(self.file, name)


@needs_shared
@pytest.mark.parametrize("name", [name for name in EXPECTED if name.startswith(("parquet/", "orc/"))])
def test_the_corpus_agrees_with_pyarrow(name):
    table = fl.read(CORPUS / name)
    assert (table.num_rows, table.column_names) == (EXPECTED[name]["rows"], EXPECTED[name]["columns"])
    assert_same(table, fl.scan(CORPUS / name).read_all())
    assert fl.inspect(CORPUS / name).rows == table.num_rows
    if name.endswith("int96_from_spark.parquet"):
        micros = [1704141296123456, 1704070800000000, 253402225200000000, 1735599600000000, None, 9089380393200000000]
        assert table["a"].type == pa.timestamp("us")
        assert table["a"].cast(pa.int64()).to_pylist() == micros
    else:
        assert_same((pa.orc.read_table if name.startswith("orc/") else pq.read_table)(CORPUS / name), table)


def spelt_as_orc_does(value):
    """ORC's own dump shows bytes as numbers, and decimals as doubles."""
    match value:
        case dict():
            return {key: spelt_as_orc_does(each) for key, each in value.items()}
        case tuple():
            return {"key": spelt_as_orc_does(value[0]), "value": spelt_as_orc_does(value[1])}
        case list() | bytes():
            return [spelt_as_orc_does(each) for each in value]
        case float() | Decimal():
            return pytest.approx(float(value), rel=1e-6)
        case dt.datetime():
            nanos = value.microsecond * 1000 + value.nanosecond
            return f"{value:%Y-%m-%d %H:%M:%S}.{f'{nanos:09}'.rstrip('0') or '0'}"
        case dt.date():
            return value.isoformat()
    return value


@needs_shared
@pytest.mark.parametrize("name", [name for name in EXPECTED if name[:4] == "orc/" and "values_file" in EXPECTED[name]])
def test_orc_values_are_the_published_ones(name):
    lines = gzip.decompress((CORPUS / EXPECTED[name]["values_file"]).read_bytes()).splitlines()
    table = fl.read(CORPUS / name)
    for row in range(0, len(lines), max(1, len(lines) // 200)):
        expected = json.loads(lines[row])
        if expected.get("union"):
            expected["union"] = expected["union"]["value"]
        assert spelt_as_orc_does(table.slice(row, 1).to_pylist()[0]) == expected


@pytest.mark.parametrize("name", ["parquet", "orc"])
@pytest.mark.parametrize(
    "type_",
    [
        pa.int64(),
        pa.uint32(),
        pa.float64(),
        pa.string(),
        pa.date32(),
        pa.decimal128(12, 0),
        pa.timestamp("s", "Asia/Tokyo"),
    ],
    ids=str,
)
def test_statistics_skip_blocks(name, type_, tmp_path):
    keys = pa.array(np.arange(100_000, 100_000 + ROWS), pa.int64() if pa.types.is_timestamp(type_) else pa.int32())
    table = pa.table({"key": keys.cast(type_), "noise": np.random.default_rng(0).random(ROWS)})
    fl.write(table, path := tmp_path / file_name(name), **SMALL_BLOCKS[name])
    with path.open("rb") as file:
        found = fl.read(counting := Counting(file), filter=[("key", "=", table["key"][40_000].as_py())])
    assert_same(table.slice(40_000, 1), found)
    assert counting.bytes < path.stat().st_size / 3


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_a_block_that_starts_with_nan_is_not_skipped(name, tmp_path):
    fl.write(pa.table({"x": [float("nan"), 1.0, 9.0]}), path := tmp_path / file_name(name))
    for op, value, rows in [(">", 5, 1), ("<", 5, 1), ("=", 9, 1), ("!=", 9, 2), ("in", [float("nan")], 1)]:
        assert fl.read(path, filter=[("x", op, value)]).num_rows == rows


@pytest.mark.parametrize("name", ["parquet", "orc"])
def test_column_sizes_account_for_the_file(name, tmp_path):
    noise = np.random.default_rng(0).random(ROWS)
    table = pa.table({"tags": pa.array([[("k", 1)]] * ROWS, pa.map_(pa.string(), pa.int8())), "noise": noise})
    fl.write(table, path := tmp_path / file_name(name))
    sizes = fl.inspect(path).column_bytes
    assert sizes["tags"] < 2_000
    assert sum(sizes.values()) == pytest.approx(path.stat().st_size, rel=0.01)


def test_a_flipped_bit_in_a_parquet_page_is_noticed(tmp_path):
    fl.write(
        pa.table({"x": np.random.default_rng(0).random(5_000)}), path := tmp_path / "t.parquet", compression="none"
    )
    data = bytearray(path.read_bytes())
    data[1_000] ^= 1
    path.write_bytes(data)
    with pytest.raises(fl.DataError, match="checksum"):
        fl.read(path)


def test_int96_keeps_nanoseconds_or_far_years(tmp_path):
    for value, unit in [(1_700_000_000_123_456_789, "ns"), (dt.datetime(9999, 12, 31), "us")]:
        table = pa.table({"at": pa.array([[value]], pa.list_(pa.timestamp(unit)))})
        pq.write_table(table, path := tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
        assert_same(table, fl.read(path))


def test_orc_refuses_a_timestamp_that_it_could_not_read_back(tmp_path):
    with pytest.raises(fl.SchemaError, match="'until'"):
        fl.write(pa.table({"until": [dt.datetime(9999, 12, 31)]}), tmp_path / "t.orc")
    assert not list(tmp_path.iterdir())


def test_an_orc_block_size_that_would_abort_the_process_is_refused(tmp_path):
    with pytest.raises(fl.UsageError, match="compression_block_size"):
        fl.write(pa.table({"x": [1]}), tmp_path / "t.orc", compression_block_size=8 << 20)


def test_a_type_that_another_program_changed_is_not_restored(tmp_path):
    fl.write(pa.table({"day": pa.array([0], pa.date64())}), path := tmp_path / "t.parquet")
    table = pq.read_table(path)
    pq.write_table(table.cast(pa.schema([table.field(0).with_type(pa.string())])), path)
    assert fl.read(path)["day"].to_pylist() == ["1970-01-01"]


def test_a_scan_of_long_repeated_text_stays_in_small_batches(tmp_path):
    text = pa.DictionaryArray.from_arrays(np.zeros(10_000, np.int32), ["x" * 10_000]).cast(pa.string())
    fl.write(pa.table({"text": text}), path := tmp_path / "t.parquet")
    sizes = [batch.nbytes for batch in fl.scan(path)]
    assert max(sizes) < 20 << 20 < sum(sizes)


@pytest.mark.parametrize("name", ["c", "c.d"])
@pytest.mark.parametrize("stripe_size", [20_000, 1 << 26])
def test_orc_read_on_several_cores_keeps_rows_and_columns_in_order(tmp_path, monkeypatch, name, stripe_size):
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    ids = np.arange(2 * ROWS)
    table = pa.table({"a": ids, "b": ids.astype(str), name: -ids, "e": pa.StructArray.from_arrays([ids], ["f"])})
    fl.write(table, path := tmp_path / "t.orc", stripe_size=stripe_size)
    assert_same(table, fl.read(path))
    assert_same(table.select(["e", name]), fl.read(path, columns=["e", name]))


def test_threads_that_share_an_open_orc_file_read_the_right_values(tmp_path, monkeypatch):
    monkeypatch.setattr(pa, "cpu_count", lambda: 3)
    table = pa.table(dict(zip("abcdefgh", np.random.default_rng(0).integers(1 << 40, size=(8, 3 * ROWS)), strict=True)))
    fl.write(table, path := tmp_path / "t.orc", compression="none", stripe_size=1 << 18)
    for _ in range(5):
        with path.open("rb") as file:
            assert fl.read(file).equals(table)
        assert fl.read(path.as_uri()).equals(table)


def test_a_far_year_in_orc_does_not_pass_for_damage(tmp_path):
    pa.orc.write_table(pa.table({"id": [1], "until": [dt.datetime(9999, 12, 31)]}), path := tmp_path / "t.orc")
    with pytest.raises(fl.LimitError, match="1677 to 2262"):
        fl.read(path)
    assert fl.read(path, columns=["id"]).to_pydict() == {"id": [1]}
