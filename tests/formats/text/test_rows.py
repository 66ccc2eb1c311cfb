"""Spelling and parsing, against Python's own and against each other."""

import json
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import formatlab as fl
from formatlab.errors import FormatlabError, SchemaError
from formatlab.formats.text.rows import CSV_ROWS, JSON_ROWS

both = pytest.mark.parametrize("rows", [CSV_ROWS, JSON_ROWS], ids=["csv", "json"])
TEXT = st.text(st.sampled_from('a1 ,;|\t"\\\r\n#\0é😀\ufeff{')) | st.sampled_from(["NA", "#N/A", "null", "sep=;"])
DIGITS = st.integers(1 - 10**38, 10**38 - 1) | st.integers(-999, 999)
VALUES = {
    pa.int8(): st.integers(-128, 127),
    pa.int64(): st.integers(-(2**63), 2**63 - 1),
    pa.uint64(): st.integers(0, 2**64 - 1),
    pa.float32(): st.floats(width=32),
    pa.float64(): st.floats(),
    pa.bool_(): st.booleans(),
    pa.string(): TEXT,
    pa.date32(): st.dates(),
    pa.time64("us"): st.times(),
    pa.timestamp("ns", "UTC"): st.integers(1 - 2**63, 2**63 - 1),
    pa.timestamp("us"): st.datetimes(),
    **{pa.decimal128(38, s): DIGITS.map(lambda n, s=s: Decimal(f"{n}e-{s}")) for s in (0, 2, 19, 38)},
}


@st.composite
def tables(draw):
    count, columns = draw(st.integers(0, 6)), {}
    for name in draw(st.lists(TEXT, min_size=1, max_size=3, unique=True)):
        kind = draw(st.sampled_from(list(VALUES)))
        values = st.none() | VALUES[kind]
        if draw(st.booleans()):
            kind = pa.list_(pa.struct([(name, kind)]))
            values = st.none() | st.lists(st.none() | st.fixed_dictionaries({name: values}), max_size=3)
        columns[name] = pa.array(draw(st.lists(values, min_size=count + 1, max_size=count + 1)), kind)[1:]
    return pa.table(columns)


def same(one, other):
    return one.schema == other.schema and repr(one.to_pylist()) == repr(other.to_pylist())


@both
@settings(max_examples=150)
@given(tables())
def test_rows_come_back_as_written(rows, table):
    assert same(rows.decode(rows.encode(table), table.schema, None), table)


@pytest.mark.filterwarnings("error::formatlab.errors.Note")
@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.jsonl"])
@settings(max_examples=100)
@given(table=tables())
def test_clean_up_leaves_our_own_files_alone(tmp_path, name, table):
    fl.write(table, tmp_path / name)
    assert same(fl.read(tmp_path / name, schema=table.schema), table)


@pytest.mark.parametrize("values", [[1, None, 3], ["", None, "NA", "#N/A"], [None, 1.0]])
@pytest.mark.parametrize("width", [1, 2])
def test_a_default_read_keeps_a_row_of_nulls(tmp_path, values, width):
    table = pa.table(dict.fromkeys("ab"[:width], values))
    fl.write(table, tmp_path / "t.csv")
    assert fl.read(tmp_path / "t.csv").equals(table)


@both
@pytest.mark.parametrize("width", [4, 8])
def test_floats_keep_their_bits_in_the_fewest_digits(rows, width):
    floats = np.frombuffer(np.random.default_rng(0).bytes(20_000 * width), f"f{width}")
    floats = np.concatenate([floats[np.isfinite(floats)], (2.0 ** np.arange(-149, 128)).astype(floats.dtype)])
    table = pa.table({"x": floats})
    assert rows.decode(rows.encode(table), table.schema, None).equals(table)
    assert list(map(Decimal, bytes(CSV_ROWS.encode(table)).decode().split())) == [Decimal(str(x)) for x in floats]


def test_a_decimal_text_gives_the_nearest_double():
    random = np.random.default_rng(0)
    digits = random.integers(10**17, size=50_000) // 10 ** random.integers(17, size=50_000)
    texts = [f"{d}e{power}" for d, power in zip(digits, random.integers(-280, 280, 50_000), strict=True)]
    for start in range(0, len(texts), 500):  # one tie sends its whole block to Arrow
        some = texts[start : start + 500]
        table = CSV_ROWS.decode("\n".join(some).encode(), pa.schema({"x": pa.float64()}), None)
        assert table["x"].to_pylist() == list(map(float, some))


@given(st.lists(st.from_regex(r"-?(0|[1-9][0-9]{0,9})\.[0-9]{1,20}", fullmatch=True), min_size=1, max_size=20))
def test_a_fraction_keeps_its_digits_at_every_length(texts):
    table = CSV_ROWS.decode("\n".join(texts).encode(), pa.schema({"x": pa.decimal128(38, 20)}), None)
    assert table["x"].to_pylist() == list(map(Decimal, texts))


def test_json_is_what_other_readers_expect():
    rows = [{'a"': '\0"\\é', "b": [1.5, None, float("inf")], "c": {"d": True}}]
    assert [json.loads(bytes(JSON_ROWS.encode(pa.Table.from_pylist(rows))))] == rows


@both
def test_a_value_without_a_spelling_names_its_column(rows):
    with pytest.raises(SchemaError, match="'far'"):
        rows.encode(pa.table({"far": pa.array([2**60], pa.timestamp("s"))}))


@both
def test_damaged_rows_give_valid_arrays_or_an_error(rows):
    table = pa.Table.from_pylist([{"a": -1.5e-9, "b": 'x"\n😀\1', "c": [{"d": 12, "e": Decimal("1.5")}]}] * 3)
    data, random = np.frombuffer(rows.encode(table), np.uint8), np.random.default_rng(0)
    for _ in range(1500):
        damaged = data[: random.integers(len(data) // 2, 2 * len(data))].copy()
        damaged[random.integers(len(damaged), size=2)] = random.choice(list(b'"\\{}[],:\n\r u9e-\xff'), 2)
        with suppress(FormatlabError):
            rows.decode(damaged, table.schema, None).validate(full=True)
