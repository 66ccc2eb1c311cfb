"""Reader schemas that change an enum's symbols or a union's branches, crossed with fastavro."""

import io

import fastavro
import pytest

import formatlab as fl


def record(type_):
    return {"type": "record", "name": "r", "fields": [{"name": "x", "type": type_}]}


def enum(*symbols, **more):
    return {"type": "enum", "name": "e", "symbols": list(symbols), **more}


def written(type_, values):
    fastavro.writer(file := io.BytesIO(), record(type_), [{"x": value} for value in values])
    return file.getvalue()


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [
        (enum("A", "B"), enum("B", "C", "A"), ["A", "B"]),
        (enum("A", "B"), enum("A", "OTHER", default="OTHER"), ["A", "B"]),
        (["int", "string"], ["string", "null", "long"], [1, "a", 2]),
        ("int", ["string", "long"], [1, 2]),
        (["int", "string"], "long", [1, 2]),
    ],
)
def test_values_agree(old, new, values):
    data = written(old, values)
    expected = list(fastavro.reader(io.BytesIO(data), record(new)))
    assert fl.read(io.BytesIO(data), schema=record(new)).to_pylist() == expected


@pytest.mark.parametrize(("old", "new", "value"), [(enum("A", "B"), enum("A"), "B"), (["int", "string"], "long", "a")])
def test_a_value_with_no_place_is_an_error(old, new, value):
    with pytest.raises(fl.SchemaError, match="'x'"):
        fl.read(io.BytesIO(written(old, [value])), schema=record(new))
