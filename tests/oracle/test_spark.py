"""Spark reads our Parquet and ORC with the right values, for every Arrow type that it accepts."""

import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.formats import FORMATS

pytestmark = pytest.mark.filterwarnings("ignore:PySpark does not yet fully support")

MOMENTS = [dt.datetime(2024, 2, 29, 12, 30, 59), dt.datetime(1901, 1, 1)]
FRACTIONS = [dt.datetime(2024, 2, 29, 12, 30, 59, 123000), dt.datetime(1901, 1, 1)]
POINT = pa.struct({"x": pa.int32(), "tags": pa.list_(pa.string())})
ID = uuid.UUID(int=0x0123456789ABCDEF << 40)


def case(kind, *values, seen=None):
    """An array with a null at its end, and what Spark should see in it."""
    return pa.array([*values, None], kind), [*(values if seen is None else seen), None]


def in_utc(moments):
    return [moment.replace(tzinfo=dt.UTC) for moment in moments]


CASES = [
    case(pa.null()),
    case(pa.bool_(), True, False),
    *(
        case(pa.from_numpy_dtype(name), np.iinfo(name).min, np.iinfo(name).max)
        for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
    ),
    *(case(kind, -1.5, float("inf")) for kind in (pa.float16(), pa.float32(), pa.float64())),
    *(
        case(kind, Decimal("-1234567.89"))
        for kind in (pa.decimal32(9, 2), pa.decimal64(18, 2), pa.decimal128(38, 2), pa.decimal256(30, 2))
    ),
    case(pa.decimal256(60, 2), Decimal("1" * 58 + ".25")),
    *(case(kind, "", "hé😀" * 9) for kind in (pa.string(), pa.large_string(), pa.string_view())),
    *(case(kind, b"\0\xff") for kind in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2))),
    *(case(kind, dt.date(1582, 10, 15), dt.date(9999, 12, 31)) for kind in (pa.date32(), pa.date64())),
    *(case(kind, dt.time(23, 59, 59)) for kind in (pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns"))),
    case(pa.timestamp("s"), *MOMENTS),
    *(case(pa.timestamp(unit), *FRACTIONS) for unit in ("ms", "us", "ns")),
    case(pa.timestamp("s", "UTC"), *in_utc(MOMENTS)),
    *(case(pa.timestamp(unit, "Asia/Tokyo"), *in_utc(FRACTIONS)) for unit in ("ms", "us", "ns")),
    *(case(pa.duration(unit), -5, seen=[-5]) for unit in ("s", "ms", "us", "ns")),
    case(pa.month_day_nano_interval(), (1, 2, 3), seen=[{"months": 1, "days": 2, "nanoseconds": 3}]),
    case(pa.dictionary(pa.int8(), pa.string()), "a", "b", "a"),
    case(pa.run_end_encoded(pa.int32(), pa.string()), "a", "a", "b"),
    case(pa.uuid(), ID.bytes),
    case(pa.json_(), '{"a": 1}'),
    *(case(make(pa.int32()), [1, None], []) for make in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view)),
    case(pa.list_(pa.int32(), 2), [1, None]),
    case(pa.map_(pa.string(), pa.int64()), [("a", 1), ("b", None)], []),
    case(pa.list_(POINT), [{"x": 1, "tags": ["a", None]}, None]),
    case(pa.struct([]), {}, seen=[True]),
    (
        pa.UnionArray.from_sparse(pa.array([0, 1], pa.int8()), [pa.array([1, 2]), pa.array(["a", "b"])]),
        [{"tag": 0, "field0": 1, "field1": None}, {"tag": 1, "field0": None, "field1": "b"}],
    ),
]


REFUSED = {
    "parquet": [
        *(pa.float16(), pa.decimal256(60, 2), pa.uuid()),
        *(pa.time32("s"), pa.time32("ms"), pa.time64("us"), pa.time64("ns")),
        *(pa.timestamp("ns"), pa.timestamp("ns", "Asia/Tokyo")),
    ],
    "orc": [],
}


def as_seen_in_orc(array, values):
    """ORC has no time of day, UUID or wide decimal, and Spark gives a zoneless timestamp the session's zone."""
    if pa.types.is_time(array.type):
        return array.view(f"int{array.type.bit_width}").to_pylist()
    if pa.types.is_timestamp(array.type):
        return [value and value.replace(tzinfo=dt.UTC) for value in values]
    if array.type in (pa.uuid(), pa.decimal256(60, 2)):
        return [value and str(value) for value in array.to_pylist()]
    return values


def through_spark(spark, folder, name, table, **options):
    path = folder / f"table.{name}"
    fl.write(table, path, **options)
    return spark.read.format(name).load(str(path)).toArrow()


@pytest.mark.parametrize("name", REFUSED)
def test_every_type_that_spark_accepts(spark, tmp_path, name):
    """One wide table, because each query costs Spark far more than a column does."""
    columns, expected = {}, {}
    for array, values in CASES:
        if array.type not in REFUSED[name]:
            label = f"c{len(columns)}_{array.type.id}"
            padding = 4 - len(array)
            columns[label] = pa.chunked_array([array, *[array[-1:]] * padding])
            values = as_seen_in_orc(array, values) if name == "orc" else values
            expected[label] = values + values[-1:] * padding
    assert through_spark(spark, tmp_path, name, pa.table(columns)).to_pydict() == expected


@pytest.mark.parametrize("kind", REFUSED["parquet"], ids=str)
def test_parquet_types_that_spark_refuses(spark, tmp_path, kind):
    [array] = [array for array, _ in CASES if array.type == kind]
    with pytest.raises(Exception, match=r"PARQUET_TYPE_ILLEGAL|UNSUPPORTED_TIME_TYPE|EXCEEDS_MAX_PRECISION"):
        through_spark(spark, tmp_path, "parquet", pa.table({"c": array}))


@pytest.mark.parametrize(("name", "codec"), [(name, codec) for name in REFUSED for codec in FORMATS[name].codecs])
def test_each_codec(spark, tmp_path, name, codec):
    table = pa.table({"n": range(3000), "text": [f"row {n}" for n in range(3000)]})
    if codec == "brotli":
        with pytest.raises(Exception, match="BrotliCodec"):
            through_spark(spark, tmp_path, name, table, compression=codec)
    else:
        assert through_spark(spark, tmp_path, name, table, compression=codec).to_pydict() == table.to_pydict()


@pytest.mark.parametrize("name", REFUSED)
def test_dates_before_the_gregorian_calendar(spark, tmp_path, name):
    table = pa.table({"c": [dt.date(1, 1, 1), dt.date(1582, 10, 4)]})
    assert through_spark(spark, tmp_path, name, table).to_pydict() == table.to_pydict()


def test_a_fraction_of_a_second_before_1970(spark, tmp_path):
    """pyarrow stores it in ORC with negative nanoseconds, which Java rejects."""
    table = pa.table({"c": [dt.datetime(1960, 1, 1, 0, 0, 0, 250_000, dt.UTC)]})
    assert through_spark(spark, tmp_path, "parquet", table).to_pydict() == table.to_pydict()
    with pytest.raises(Exception, match="nanos"):
        through_spark(spark, tmp_path, "orc", table)
