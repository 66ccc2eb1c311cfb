import itertools
import json
import math
import uuid
from datetime import UTC
from decimal import Context, Decimal

import pyarrow as pa
import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

import formatlab as fl
from formatlab.errors import SchemaError
from tests.formats.avro.support import array, container, long, read, record, rows, sized, their_file, their_rows, write
from tests.support import SHARED, needs_shared

CORPUS = sorted(path for path in (SHARED / "corpus" / "avro").glob("*.avro") if path.name != "recursive.avro")


def _comparable(value):
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_comparable(item) for item in value]
    return "NaN" if isinstance(value, float) and math.isnan(value) else (type(value), value)


@needs_shared
@pytest.mark.parametrize("path", CORPUS, ids=lambda path: path.name)
def test_corpus(path):
    expected = json.loads((SHARED / "corpus" / "expected.json").read_text())[f"avro/{path.name}"]
    wrapped = "not a record" in expected.get("note", "")
    table = fl.read(path)
    table.validate(full=True)
    assert table.num_rows == expected["rows"]
    assert table.column_names == (["value"] if wrapped else expected["columns"])
    if table.num_columns:
        assert _comparable(rows(fl.read(pa.BufferReader(write(table))))) == _comparable(rows(table))
    if path.name == "syncInMeta.avro":  # fastavro cannot open it
        return
    theirs = [{"value": row} if wrapped else row for row in their_rows(path.read_bytes())]
    for name, type_ in zip(table.column_names, table.schema.types, strict=True):
        column = table.select([name])
        if pa.types.is_interval(type_):  # fastavro takes a month for 30 days
            ours = [(30 * months + days) * 86400 + nanos / 1e9 for months, days, nanos in column.column(0).to_pylist()]
            assert ours == [row[name].total_seconds() for row in theirs]
            continue
        if getattr(type_, "unit", "") == "ns":  # and leaves nanoseconds a number
            column = column.cast(pa.schema([(name, pa.int64())]))
        assert _comparable(rows(column)) == _comparable([{name: row[name]} for row in theirs])


@needs_shared
def test_a_recursive_schema_is_refused():
    with pytest.raises(SchemaError, match=r"recursive.*'LongList' contains itself"):
        fl.read(SHARED / "corpus" / "avro" / "recursive.avro")


def _decimals(precision):
    return st.integers(1 - 10**precision, 10**precision - 1).map(lambda n: Decimal(n).scaleb(-2, Context(prec=80)))


def _logical(type_, logical, **more):
    return {"type": type_, "logicalType": logical, **more}


LEAVES = [
    ("null", st.none()),
    ("boolean", st.booleans()),
    ("int", st.integers(-(2**31), 2**31 - 1)),
    ("long", st.integers(-(2**63), 2**63 - 1)),
    ("float", st.floats(width=32)),
    ("double", st.floats()),
    ("bytes", st.binary(max_size=80)),
    ("string", st.text(max_size=30)),
    ({"type": "enum", "symbols": ["A", "B", "C"]}, st.sampled_from("ABC")),
    ({"type": "fixed", "size": 3}, st.binary(min_size=3, max_size=3)),
    (_logical("int", "date"), st.dates()),
    (_logical("long", "time-micros"), st.times()),
    (_logical("long", "timestamp-micros"), st.datetimes(timezones=st.just(UTC)).map(lambda at: at.replace(fold=0))),
    (_logical("string", "uuid"), st.uuids()),
    (_logical("bytes", "decimal", precision=9, scale=2), _decimals(9)),
    (_logical("bytes", "decimal", precision=70, scale=2), _decimals(70)),
    (_logical("fixed", "decimal", precision=38, scale=2, size=20), _decimals(38)),
]


@st.composite
def schemas(draw, names, depth=0):
    """An Avro type and a strategy for its values."""
    shape = draw(st.sampled_from(["leaf"] if depth > 3 else ["leaf", "record", "array", "map", "union"]))
    if depth == 0 or shape == "record":
        fields = {f"f{i}": draw(schemas(names, depth + 1)) for i in range(draw(st.integers(depth == 0, 4)))}
        schema = record(next(names), **{name: type_ for name, (type_, _) in fields.items()})
        return schema, st.fixed_dictionaries({name: values for name, (_, values) in fields.items()})
    if shape == "leaf":
        type_, values = draw(st.sampled_from(LEAVES))
        return {**type_, "name": next(names)} if "size" in type_ or "symbols" in type_ else type_, values
    type_, values = draw(schemas(names, depth + 1))
    if shape == "array":
        return array(type_), st.lists(values, max_size=4)
    if shape == "map":
        return {"type": "map", "values": type_}, st.dictionaries(st.text(max_size=3), values, max_size=3)
    if isinstance(type_, list) or type_ in ("null", "boolean"):
        return type_, values
    others = draw(st.sampled_from([[], [LEAVES[0]], [LEAVES[0]], [LEAVES[1]], LEAVES[:2]]))
    branches = draw(st.permutations([(type_, values), *others]))
    return [type_ for type_, _ in branches], st.one_of(*(values for _, values in branches))


@settings(max_examples=150)
@given(st.data())
def test_crossed_with_fastavro(data):
    schema, values = data.draw(schemas(f"T{number}" for number in itertools.count()))
    file = their_file(schema, data.draw(st.lists(values, max_size=5)), sync_interval=data.draw(st.integers(1, 200)))
    expected, table = _comparable(their_rows(file)), read(file)
    assert _comparable(rows(table)) == expected
    some = [name for name in table.column_names if data.draw(st.booleans())]
    assert _comparable(rows(read(file, columns=frozenset(some)))) == _comparable(rows(table.select(some)))
    ours = write(table[1:])
    assert _comparable(rows(fl.read(pa.BufferReader(ours)))) == expected[1:]
    if read(ours).schema == table.schema:  # nothing was stored as another type
        assert _comparable(their_rows(ours)) == expected[1:]


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz", "lz4"])
def test_many_small_blocks(codec):
    records = [{"n": n * n, "s": "é" * (n % 7)} for n in range(3000)]
    assert rows(read(their_file(record(n="long", s="string"), records, codec=codec, sync_interval=900))) == records


def test_zstd_frames_without_a_size():
    compress = zstandard.ZstdCompressor(write_content_size=False).compress
    blocks = [(2, compress(long(n) + long(-n))) for n in range(50)]
    assert read(container("long", *blocks, codec="zstandard"))["value"].to_pylist()[-3:] == [-48, 49, -49]


def test_negative_counts_and_several_runs_of_items():
    items = long(-2) + sized(long(1) + long(2)) + long(1) + long(3) + long(0)
    file = container(record(a=array("int"), b="int"), (1, items + long(9)))
    assert rows(read(file)) == [{"a": [1, 2, 3], "b": 9}]
    assert rows(read(file, columns=frozenset("b"))) == [{"b": 9}]


def test_rows_after_an_empty_block_are_read():
    assert read(container("int", (0, b""), (1, long(1)), (0, b""), (1, long(2))))["value"].to_pylist() == [1, 2]


def test_a_union_under_a_null_record():
    schema = record(a=["null", record("S", u=["string", "long"])])
    records = [{"a": None}, {"a": {"u": 5}}, {"a": None}, {"a": {"u": "x"}}] * 1500
    assert rows(read(their_file(schema, records))) == records


def test_names_are_found_in_their_namespace():
    inner = {"type": "fixed", "name": "F", "namespace": "b", "size": 1}
    schema = record("a.R", x={"type": "fixed", "name": "F", "size": 2}, y=inner, z="F", w="b.F")
    assert rows(read(container(schema, (1, b"112334")))) == [{"x": b"11", "y": b"2", "z": b"33", "w": b"4"}]


def test_an_ill_formed_logical_type_is_ignored():
    schema = record(a=_logical("bytes", "decimal", precision=2, scale=5), b=_logical("string", "date"))
    assert read(container(schema)).schema.types == [pa.binary(), pa.string()]


def test_types_that_take_no_bytes():
    schema = record(a={"type": "fixed", "name": "F", "size": 0}, b=array("F"), c=["null", record("E")])
    assert rows(read(container(schema, (1, long(2) + b"\0" + long(1))))) == [{"a": b"", "b": [b"", b""], "c": {}}]


def test_uuid_text_in_either_case():
    value = uuid.UUID("0123abcd-ef01-2345-6789-abcdef012345")
    file = container(_logical("string", "uuid"), (2, sized(str(value).encode()) + sized(value.hex.upper().encode())))
    assert read(file)["value"].to_pylist() == [value, value]
