"""pyarrow, DuckDB, Polars and Spark read every encoding that the tuner may choose, for every type."""

from decimal import Context, Decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import formatlab as fl
from formatlab.experiments.tuning.leaves import DICTIONARY, ENCODINGS
from formatlab.io.plan import family

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support")

ROWS, PAGE_ROWS = 1000, 300
NOT_IN_SPARK = (pa.float16(), pa.time32("ms"), pa.time64("us"), pa.uuid())


def examples():
    """An array of each type, with extreme values, scattered nulls and a page of nothing but nulls."""
    random = np.random.default_rng(0)
    nulls = (random.random(ROWS) < 0.1) | (np.arange(ROWS) // PAGE_ROWS == 1)
    small = random.integers(-999, 1000, ROWS)
    words = ["prefix" * (n % 3) + "é" * (n % 2) + str(n) * (n % 4) for n in small.tolist()]
    values = {
        pa.bool_(): small > 0,
        **dict.fromkeys((pa.float32(), pa.float64()), small / 8),
        pa.float16(): small.astype("f2"),
        pa.date32(): small.astype("i4"),
        pa.time32("ms"): abs(small).astype("i4"),
        pa.time64("us"): abs(small),
        pa.duration("ms"): small,
        pa.timestamp("us", "UTC"): small * 10**12,
        pa.timestamp("ms"): small * 10**9,
        pa.string(): words,
        pa.binary(): [word.encode() for word in words],
        pa.binary(5): [random.bytes(5) for _ in small],
        pa.uuid(): [random.bytes(16) for _ in small],
    }
    for dtype in map(np.dtype, ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")):
        limits = np.iinfo(dtype)
        values[pa.from_numpy_dtype(dtype)] = random.integers(limits.min, limits.max, ROWS, dtype, endpoint=True)
    for digits in (4, 9, 18, 30):
        values[pa.decimal128(digits, 2)] = [Decimal(n).scaleb(digits - 5, Context(prec=40)) for n in small.tolist()]
    return [pa.array(each, type_, mask=nulls) for type_, each in values.items()]


def write_every_pair(path, arrays, page_version):
    """Each array under each of its encodings, flat and in lists. Returns the table."""
    offsets = np.minimum(np.arange(ROWS + 1) // 2 * 3, ROWS).astype("i4")
    columns, encodings = {}, {}
    for array in arrays:
        for encoding in (DICTIONARY, *ENCODINGS[family(array.type)]):
            name = f"{''.join(filter(str.isalnum, str(array.type)))}_{encoding}"
            columns |= {name: array, f"{name}_list": pa.ListArray.from_arrays(offsets, array)}
            encodings |= {} if encoding == DICTIONARY else {name: encoding, f"{name}_list.list.element": encoding}
    options = {"max_rows_per_page": PAGE_ROWS, "data_page_version": page_version, "store_schema": False}
    options |= {"column_compression": dict.fromkeys(list(encodings)[::3], "gzip:6")}
    fl.write(table := pa.table(columns), path, column_encoding=encodings, store_decimal_as_integer=True, **options)
    return table


@pytest.fixture(params=["pyarrow", "duckdb", "polars", "spark"])
def reader(request):
    if request.param == "spark":
        spark = request.getfixturevalue("spark")
        return request.param, lambda path: spark.read.parquet(str(path)).toArrow()
    return request.param, {
        "pyarrow": pq.read_table,
        "duckdb": lambda path: duckdb.read_parquet(str(path)).to_arrow_table(),
        "polars": lambda path: pl.read_parquet(path).to_arrow(),
    }[request.param]


def test_every_family_has_an_example():
    assert {family(array.type) for array in examples()} == set(ENCODINGS)


@pytest.mark.parametrize("page_version", ["1.0", "2.0"])
def test_no_encoding_changes_what_a_reader_sees(reader, page_version, tmp_path):
    name, read = reader
    arrays = [array for array in examples() if name != "spark" or array.type not in NOT_IN_SPARK]
    table = write_every_pair(tmp_path / "encoded.parquet", arrays, page_version)
    pq.write_table(table, tmp_path / "default.parquet")
    expected, actual = read(tmp_path / "default.parquet"), read(tmp_path / "encoded.parquet")
    assert actual.num_rows == ROWS
    assert [column for column in table.column_names if not actual[column].equals(expected[column])] == []


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    random, rows = np.random.default_rng(0), 5000
    table = pa.table(
        {
            "id": np.arange(rows),
            "shop": random.choice([f"shop {n}" for n in range(20)], rows),
            "price": [Decimal(n).scaleb(-2) for n in random.integers(0, 50_000, rows).tolist()],
            "level": random.normal(size=rows).cumsum(),
            "url": [f"https://example.com/items/{n:06}" for n in range(rows)],
            "visit": [{"pages": list(range(n, n + n % 4)), "new": n % 7 == 0} for n in range(rows)],
        }
    )
    plan = fl.tune(table)
    assert plan.confirmed
    fl.write(table, path := tmp_path_factory.mktemp("tuned") / "tuned.parquet", plan=plan)
    return table, path


def test_a_tuned_file_has_the_right_values(reader, tuned):
    table, path = tuned
    assert reader[1](path).to_pylist() == table.to_pylist()
