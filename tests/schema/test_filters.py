import datetime as dt
import operator
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from formatlab import UsageError
from formatlab.schema.filters import bind, conditions, matching, may_match
from formatlab.schema.where import parse_where

OPS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
NUMBERS = st.integers(-300, 300) | st.sampled_from([2**53 + 1, 2**70, -(2**70), 0.5, -1.25, 127.5, float("inf")])


def kept(array, op, value):
    bound = bind(conditions([("x", op, value)])[0], array.type)
    return matching(pa.table({"x": array}), [bound], ["x"])["x"].to_pylist()


@settings(max_examples=300)
@given(
    array=st.sampled_from(
        [
            pa.array([-128, -1, 0, 1, 127, None], pa.int8()),
            pa.array([0, 2**53, 2**53 + 1, 2**64 - 1], pa.uint64()),
            pa.array([Decimal("-1.25"), Decimal("0.50"), Decimal("9.99")], pa.decimal32(3, 2)),
        ]
    ),
    op=st.sampled_from(list(OPS)),
    value=NUMBERS,
)
def test_numbers_compare_as_python_does_and_statistics_never_hide_a_row(array, op, value):
    expected = [each for each in array.to_pylist() if each is not None and OPS[op](each, value)]
    assert kept(array, op, value) == expected
    bound = bind(conditions([("x", op, value)])[0], array.type)
    ends = pa.array(expected, bound.value.type)
    assert may_match(bound, ends, ends).all()


@pytest.mark.parametrize(
    ("array", "op", "value", "rows"),
    [
        (pa.array([1, 2, None]), "not in", [1, 2.5], 1),
        (pa.array([1, 2, None]), "is", None, 1),
        (pa.array([None, None]), "=", 1, 0),
        (pa.array([0.1, 0.2], pa.float32()), "=", 0.1, 1),
        (pa.array([-0.0, 1.0]), "in", [0], 1),
        (pa.array(["a", "b", None], pa.string_view()), "in", {"a"}, 1),
        (pa.array(["a", "b", None]).dictionary_encode(), ">", "a", 1),
        (pa.array([dt.date(2024, 1, 1), dt.date(2024, 1, 2)]), ">", "2024-01-01T12:00", 1),
        (pa.array([0, 9 * 3600], pa.timestamp("s", "Asia/Tokyo")), "<=", "1970-01-01 09:00", 1),
        (pa.array([0, 1], pa.timestamp("s", "Asia/Tokyo")), "=", dt.datetime(1970, 1, 1, tzinfo=dt.UTC), 1),
        (pa.array([1, 2], pa.timestamp("ns")), "=", pd.Timestamp(2), 1),
        (pa.array([1, 2], pa.timestamp("ns")), "<", dt.date(9999, 1, 1), 2),
        (pa.array([dt.time(8), dt.time(10)]), "<", "09:30", 1),
        (pa.array([1, 2], pa.duration("s")), ">", dt.timedelta(milliseconds=1500), 1),
    ],
)
def test_other_kinds_of_value(array, op, value, rows):
    assert len(kept(array, op, value)) == rows


@pytest.mark.parametrize(
    ("array", "op", "value", "message"),
    [
        (pa.array(["00501"]), "=", 501, "put text in quotes"),
        (pa.array([1]), "=", "one", "cannot be compared"),
        (pa.array([[1]]), "=", [1], "cannot be compared"),
        (pa.array([1], pa.timestamp("s")), "=", "2024-01-01T00:00Z", "cannot be compared"),
        (pa.array([1]), "=", None, "'is'"),
        (pa.array([1]), "in", 1, "list"),
        (pa.array([1]), "like", 1, "unknown filter operator"),
    ],
)
def test_a_comparison_that_means_nothing_is_refused(array, op, value, message):
    with pytest.raises(UsageError, match=message):
        kept(array, op, value)


def test_typed_filters():
    text = """origin = 'it''s and' AND "unit ""price">=6.5 and n not in (1, -2) and d<2024-01-02 and z is not null"""
    assert parse_where(text) == (
        ("origin", "=", "it's and"),
        ('unit "price', ">=", Decimal("6.5")),
        ("n", "not in", [1, -2]),
        ("d", "<", "2024-01-02"),
        ("z", "is not", None),
    )


@pytest.mark.parametrize("text", ["", "a", "a = 1 or b = 2", "a = 1 and", "a = 'open", "a = 1; drop"])
def test_a_filter_that_cannot_be_read_is_refused(text):
    with pytest.raises(UsageError, match="cannot read the filter"):
        parse_where(text)
