import datetime as dt
import itertools
from decimal import Decimal

import pyarrow as pa
import pytest

from formatlab import SchemaError
from formatlab.schema.resolver import Resolver
from formatlab.schema.unify import unify


def resolved(array, type_, nullable=True, **settings):
    schema = pa.schema([pa.field("x", type_, nullable)])
    return Resolver(**settings).resolve(pa.table({"x": array}), schema)["x"].to_pylist()


@pytest.mark.parametrize(
    ("array", "type_", "expected"),
    [
        (pa.array([2**60, None]), pa.float64(), [2.0**60, None]),
        (pa.array([30.0]), pa.int8(), [30]),
        (pa.array([0.5, float("inf")]), pa.float32(), [0.5, float("inf")]),
        (pa.array([30.7]), pa.string(), ["30.7"]),
        (pa.array([30.7]), pa.decimal128(5, 2), [Decimal("30.70")]),
        (pa.array([Decimal("0.10")]), pa.float64(), [0.1]),
        (pa.array([7]), pa.decimal128(3, 1), [Decimal("7.0")]),
        (pa.array(["7"]).dictionary_encode(), pa.int32(), [7]),
        (pa.array(["2024-03-01T10:00"]), pa.timestamp("ms"), [dt.datetime(2024, 3, 1, 10)]),
        (pa.array([dt.date(2024, 3, 1)]), pa.timestamp("s"), [dt.datetime(2024, 3, 1)]),
        (pa.array([[1], None]), pa.large_list(pa.float64()), [[1.0], None]),
        (pa.array([{"a": 1, "b": 2}]), pa.struct({"b": pa.string()}), [{"b": "2"}]),
    ],
)
def test_converts_where_no_value_changes(array, type_, expected):
    assert resolved(array, type_) == expected


@pytest.mark.parametrize(
    ("array", "type_"),
    [
        (pa.array([2**53 + 1]), pa.float64()),
        (pa.array([2**63 - 1]), pa.float64()),
        (pa.array([30.7]), pa.int64()),
        (pa.array([0.1]), pa.float32()),
        (pa.array([300]), pa.int8()),
        (pa.array([-1]), pa.uint64()),
        (pa.array([1.005]), pa.decimal128(5, 2)),
        (pa.array([Decimal("0.1234567890123456789")]), pa.float64()),
        (pa.array(["007"]), pa.int64()),
        (pa.array([b"\xff"]), pa.string()),
        (pa.array([1]), pa.timestamp("s")),
        (pa.array([1], pa.timestamp("ms")), pa.timestamp("s")),
        (pa.array([1], pa.timestamp("s")), pa.timestamp("s", "UTC")),
        (pa.array([1], pa.timestamp("s")), pa.date32()),
        (pa.array([[1]]), pa.list_(pa.int64(), 2)),
        (pa.array([{"a": 1}]), pa.string()),
        (pa.array([1]), pa.null()),
        (pa.array([[{"key": None, "value": 1}]]), pa.map_(pa.string(), pa.int64())),
    ],
)
def test_refuses_where_one_would(array, type_):
    with pytest.raises(SchemaError, match="'x'"):
        resolved(array, type_)


def test_a_required_field_takes_no_null():
    assert resolved(pa.array([1]), pa.int64(), nullable=False) == [1]
    with pytest.raises(SchemaError, match="required"):
        resolved(pa.array([1, None]), pa.int64(), nullable=False)


def test_fields_inside_lists_are_renamed_and_defaulted():
    type_ = pa.list_(pa.struct({"new": pa.int64(), "n": pa.int8()}))
    array = pa.array([[{"old": 1}, None]])
    assert resolved(array, type_, renames={"x.old": "new"}, defaults={"x.n": 7}) == [[{"new": 1, "n": 7}, None]]
    with pytest.raises(SchemaError, match=r"'x\.n'"):
        resolved(array, type_, renames={"x.old": "new"}, defaults={"x.n": 7.5})


@pytest.mark.parametrize(
    ("types", "expected"),
    [
        ([pa.int8(), pa.uint16(), pa.null()], pa.int32()),
        ([pa.int64(), pa.uint64()], pa.decimal128(20, 0)),
        ([pa.decimal128(5, 4), pa.decimal128(9, 0)], pa.decimal128(13, 4)),
        ([pa.date32(), pa.timestamp("ms"), pa.timestamp("s")], pa.timestamp("ms")),
        ([pa.timestamp("s", "Asia/Tokyo"), pa.timestamp("us", "UTC")], pa.timestamp("us", "UTC")),
        ([pa.int64(), pa.float32(), pa.large_string()], pa.string()),
        ([pa.list_(pa.null()), pa.large_list(pa.int8())], pa.list_(pa.int8())),
    ],
)
def test_unifying_does_not_depend_on_order(types, expected):
    for order in itertools.permutations(types):
        assert unify([pa.schema({"x": each}) for each in order]).types == [expected]
