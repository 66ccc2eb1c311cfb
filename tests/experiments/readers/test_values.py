import datetime as dt
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from formatlab.experiments.readers.excerpt import excerpt
from formatlab.experiments.readers.judging import Written
from formatlab.experiments.readers.values import NULL_OR_NAN, same, values

NAN = float("nan")
NOON = dt.datetime(2024, 3, 1, 12)
ID = uuid.UUID(int=7)


def one(value, type_=None):
    return values(pa.array([value], type_))[0]


@pytest.mark.parametrize(
    ("want", "have"),
    [
        (7, 7.0),
        (7, "7"),
        (2**64 - 1, Decimal(2**64 - 1)),
        (NAN, "NaN"),
        (NAN, NULL_OR_NAN),
        (None, NULL_OR_NAN),
        (one(0.1, pa.float32()), 0.1),
        (one(0.1, pa.float32()), float(np.float32(0.1))),
        (Decimal("1.10"), 1.1),
        ("12", 12),
        ("12", 12.0),
        ("2024-03-01", dt.date(2024, 3, 1)),
        (True, "true"),
        (ID.bytes, str(ID)),
        (one(NOON), "2024-03-01 12:00:00Z"),
        (one(NOON), one(NOON, pa.timestamp("ns", "UTC"))),
        (one(1, pa.timestamp("ns")), "1970-01-01T00:00:00.000000001"),
        (one(1500, pa.duration("ms")), 1500),
        (one(1500, pa.duration("ms")), dt.timedelta(seconds=1.5)),
        ({"a": [1, None]}, '{"a": [1, null], "more": 2}'),
        (one([("k", 1)], pa.map_(pa.string(), pa.int8())), {"k": 1}),
    ],
)
def test_another_width_layout_or_spelling_is_the_same_value(want, have):
    assert same(want, have)


@pytest.mark.parametrize(
    ("want", "have"),
    [
        (30.7, 31),
        (30.7, np.float32(30.7)),
        (0.1 + 0.2, 0.3),
        (2**53 + 1, float(2**53)),
        (Decimal("1700000000.1234567891"), 1700000000.1234567),
        ("00501", 501),
        ("1.50", 1.5),
        ("", None),
        ("NA", NULL_OR_NAN),
        (None, ""),
        (NAN, None),
        (7, "seven"),
        ("2024-03-01T10:00:00+02:00", dt.datetime(2024, 3, 1, 8)),
        (one(1, pa.timestamp("ns")), dt.datetime(1970, 1, 1)),
        (one(dt.datetime(9999, 12, 31)), one(dt.datetime(9999, 12, 31)).nanoseconds % 2**64),
        (one(NOON), NOON.date()),
        ([1, 2], [1]),
        ({"a": 1}, {"b": 1}),
        (b"ab", "ab"),
    ],
)
def test_a_changed_value_is_not(want, have):
    assert not same(want, have)


def test_a_stand_in_type_and_a_legal_name_are_faithful():
    table = pa.table({"raw bytes": [b"\xff"], "s": [{"a b": 1}]})
    assert Written(table, "csv").fault({"raw bytes": ["/w=="], "s": ['{"a b":1}']}) is None
    assert Written(table, "avro").fault({"raw_bytes": [b"\xff"], "s": [{"a_b": 1}]}) is None
    assert Written(table, "csv").fault({"raw bytes": ["/g=="], "s": ['{"a b":1}']})


def test_nan_may_stand_for_null_but_not_for_both():
    answer = {"x": [NULL_OR_NAN, NULL_OR_NAN]}
    assert Written(pa.table({"x": [NAN, NAN]}), "parquet").fault(answer) is None
    assert Written(pa.table({"x": [NAN, None]}), "parquet").fault(answer) == "column 'x': NaN and null became the same"


def test_missing_rows_and_columns_are_faults():
    written = Written(pa.table({"a": [1, 2], "b": [3, 4]}), "parquet")
    assert written.fault({"a": [1], "b": [3]}) == "1 rows came back instead of 2"
    assert written.fault({"a": [1, 2]}) == "column 'b': it is missing"


def test_an_excerpt_keeps_the_rare_values_that_readers_damage():
    text, numbers = ["plain"] * 10_000, [5] * 10_000
    text[1234], text[2345], text[3456], text[4567] = "", "NA", "007", None
    numbers[5678] = 2**53 + 1
    small = excerpt(pa.table({"s": pa.array(text, pa.string_view()), "n": numbers}), 200)
    assert small.num_rows < 200
    assert set(small["s"].to_pylist()) == set(text)
    assert 2**53 + 1 in small["n"].to_pylist()
