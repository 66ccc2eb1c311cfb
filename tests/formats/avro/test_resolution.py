from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.errors import SchemaError, UsageError
from formatlab.formats.avro.resolution import translate
from tests.formats.avro.support import array, record, rows, their_file, their_rows

WRITTEN = record(n="int", s="string", maybe=["null", "float"], items=array(record("Item", old="int", gone="int")))
FILE = their_file(WRITTEN, [{"n": 1, "s": "é", "maybe": 0.5, "items": [{"old": 2, "gone": 3}]}])


def _schema(*fields, name="R"):
    return {"type": "record", "name": name, "fields": list(fields)}


def _field(name, type_, **more):
    return {"name": name, "type": type_, **more}


def _read(schema):
    return rows(fl.read(pa.BufferReader(FILE), schema=schema))


ITEM = _schema(_field("new", "long", aliases=["old"]), _field("added", "string", default="x"), name="Item")
POINT = _schema(_field("x", "int"), _field("y", "int", default=2), name="Point")


@pytest.mark.parametrize(
    "field",
    [
        _field("n", "long"),
        _field("n", "double"),
        _field("n", ["null", "int"]),
        _field("s", "bytes"),
        _field("maybe", "double"),
        _field("n", "int", default=9, aliases=["absent"]),
        _field("renamed", "int", aliases=["absent", "n"]),
        _field("items", array(ITEM)),
        _field("new", ["null", "string"], default=None),
        _field("new", ["null", "string"], default="later branch"),
        _field("new", "double", default=1),
        _field("new", "boolean", default=True),
        _field("new", "bytes", default="\u00ff\u0000"),
        _field("new", {"type": "enum", "name": "E", "symbols": ["A", "B"]}, default="B"),
        _field("new", array("long"), default=[1, 2]),
        _field("new", {"type": "map", "values": "int"}, default={"k": 1}),
        _field("new", POINT, default={"x": 1, "y": 5}),
    ],
    ids=str,
)
def test_agrees_with_fastavro(field):
    assert _read(_schema(field)) == their_rows(FILE, _schema(field))


@pytest.mark.parametrize(
    ("type_", "default", "expected"),
    [
        ({"type": "int", "logicalType": "date"}, 1, date(1970, 1, 2)),
        ({"type": "long", "logicalType": "timestamp-millis"}, 1000, datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)),
        ({"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}, "\u00ff", Decimal("-0.01")),
        ({"type": "string", "logicalType": "uuid"}, str(UUID(int=5)), UUID(int=5)),
        (POINT, {"x": 1}, {"x": 1, "y": 2}),
    ],
)
def test_defaults_have_their_logical_type(type_, default, expected):
    assert _read(_schema(_field("new", type_, default=default))) == [{"new": expected}]


def test_paths_skip_lists():
    _, aliases, defaults = translate(_schema(_field("items", array(ITEM))))
    assert (aliases, defaults) == ({("items", "new"): ["old"]}, {("items", "added"): "x"})


def test_a_new_field_needs_a_default():
    with pytest.raises(SchemaError, match="new"):
        _read(_schema(_field("new", ["null", "int"])))


@pytest.mark.parametrize(("type_", "default"), [("int", "1"), ("int", 2**31), ("string", None), ("bytes", "名")])
def test_a_wrong_default(type_, default):
    with pytest.raises(UsageError, match="default of 'new'"):
        translate(_schema(_field("new", type_, default=default)))


def _enum(*symbols, **more):
    return {"type": "enum", "name": "E", "symbols": list(symbols), **more}


def _map(values):
    return {"type": "map", "values": values}


@pytest.mark.parametrize(
    ("written", "values", "asked"),
    [
        (["int", "string"], [5, "7"], ["string", "int"]),
        (["int", "string"], [5, "7"], ["boolean", "string", "long"]),
        (["int", "long", "string"], [1, 2**40, "x", 2], ["string", "long"]),
        (["null", "int"], [None, 1], ["string", "null", "long"]),
        (["null", "int", "string"], [None, 1], ["null", "long"]),
        (_enum("A", "B"), ["A", "B"], _enum("B", "C", "A")),
        (["null", _enum("A", "B")], ["B", None, "A"], ["null", _enum("Z", "A", default="Z")]),
        (array(_enum("A", "B")), [["A", "B"], []], array(_enum("A", default="A"))),
        (_map(_enum("A", "B")), [{"k": "B"}], _map(_enum("A", default="A"))),
        (["int", _enum("A", "B")], [1, "B"], [_enum("A", default="A"), "int"]),
        (_map(record("Item", old="int")), [{"k": {"old": 1}}], _map(ITEM)),
    ],
    ids=str,
)
def test_unions_enums_and_maps_agree_with_fastavro(written, values, asked):
    file = their_file(record(x=written), [{"x": value} for value in values])
    assert rows(fl.read(pa.BufferReader(file), schema=record(x=asked))) == their_rows(file, record(x=asked))


@pytest.mark.parametrize(
    ("written", "value", "asked"),
    [(_enum("A", "B"), "B", _enum("A")), (["int", "string"], "7", ["int", "boolean"])],
)
def test_a_value_that_the_reader_schema_lacks(written, value, asked):
    with pytest.raises(SchemaError, match="column 'x'"):
        fl.read(pa.BufferReader(their_file(record(x=written), [{"x": value}])), schema=record(x=asked))
