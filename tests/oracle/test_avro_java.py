"""Avro's Java library reads our files, and accepts their schemas."""

import datetime as dt
import json
import random
from decimal import Decimal

import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.formats import FORMATS

AVRO_NAMES = {"none": "null", "gzip": "deflate", "zstd": "zstandard"}


def read(java, path):
    codec, *records = java("avro-read", path)
    return codec, json.loads(f"[{','.join(records)}]")


@pytest.mark.parametrize("codec", FORMATS["avro"].codecs)
def test_each_codec(java, tmp_path, codec):
    rng = random.Random(0)
    table = pa.Table.from_pylist(
        [
            {
                "id": rng.getrandbits(64) - 2**63,
                "ratio": rng.random() if n % 7 else None,
                "text": "hé😀\n" * (n % 40) if n % 5 else None,
                "flag": n % 3 == 0,
                "points": [{"x": x, "tags": ["a"] * x} for x in range(n % 4)],
            }
            for n in range(2000)
        ]
    )
    fl.write(table, tmp_path / "table.avro", compression=codec, block_size=50_000)
    assert read(java, tmp_path / "table.avro") == (AVRO_NAMES.get(codec, codec), table.to_pylist())


@pytest.mark.parametrize(
    ("kind", "value", "stored"),
    [
        (pa.int8(), -128, -128),
        (pa.uint32(), 2**32 - 1, 2**32 - 1),
        (pa.float32(), 1.5, 1.5),
        (pa.null(), None, None),
        (pa.binary(), b"\0a\xff", "\0a\xff"),
        (pa.binary(2), b"\1\xff", [1, -1]),
        (pa.date32(), dt.date(1969, 12, 31), -1),
        (pa.time64("us"), dt.time(0, 0, 1, 5), 1_000_005),
        (pa.timestamp("ms", "UTC"), dt.datetime(1970, 1, 2, tzinfo=dt.UTC), 86_400_000),
        (pa.timestamp("ns"), -5, -5),
        (pa.dictionary(pa.int8(), pa.string()), "a", "a"),
        (pa.map_(pa.string(), pa.int32()), [("a", 1), ("b", None)], {"a": 1, "b": None}),
        (pa.list_(pa.list_(pa.int64())), [[1, None], [], None], [[1, None], [], None]),
    ],
    ids=lambda part: str(part) if isinstance(part, pa.DataType) else "",
)
def test_stored_values(java, tmp_path, kind, value, stored):
    fl.write(pa.table({"c": pa.array([value, None], kind)}), tmp_path / "table.avro")
    assert read(java, tmp_path / "table.avro")[1] == [{"c": stored}, {"c": None}]


def test_decimals_are_unscaled_and_big_endian(java, tmp_path):
    fl.write(pa.table({"c": [Decimal("-1234.56")]}), tmp_path / "table.avro")
    [record] = read(java, tmp_path / "table.avro")[1]
    stored = record["c"].encode("latin-1") if isinstance(record["c"], str) else bytes(n % 256 for n in record["c"])
    assert int.from_bytes(stored, "big", signed=True) == -123456


def test_odd_names_give_a_legal_schema(java, tmp_path):
    names = ["unit price", "unit_price", "2nd", "a-b", "a.b", "a_b", "é", "价格", "", "null", "string", '"', "\n"]
    inner = {name: number for number, name in enumerate(names)}
    table = pa.Table.from_pylist([dict.fromkeys(names, inner)])
    fl.write(table, tmp_path / "table.avro")
    [record] = read(java, tmp_path / "table.avro")[1]
    assert [list(column.values()) for column in record.values()] == [list(inner.values())] * len(names)


def test_a_file_without_rows(java, tmp_path):
    fl.write(pa.table({"c": [1]})[:0], tmp_path / "table.avro")
    assert read(java, tmp_path / "table.avro")[1] == []
