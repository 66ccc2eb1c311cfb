import io
import json
import re
import subprocess
import sys
import time
from datetime import datetime
from decimal import Context, Decimal
from itertools import pairwise

import fastavro
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings

import formatlab as fl
from formatlab.errors import DataError, SchemaError, UsageError
from formatlab.formats import Query, Span
from formatlab.formats.avro import FORMAT, avro_schema
from tests.formats.avro.support import MARKER, container, read, reader, rows, sized, their_rows, write
from tests.strategies import tables
from tests.support import assert_same


def _events(count):
    numbers = np.arange(count)
    words = pa.array(["", "a", "naïve", "x" * 70, None]).take(numbers % 5)
    lists = pa.ListArray.from_arrays(np.arange(count + 1, dtype=np.int32), words, mask=pa.array(numbers % 7 == 0))
    return pa.table({"n": numbers * numbers, "s": words, "flag": numbers % 3 == 0, "list": lists})


def _values(value):
    """Without the names, which other readers see in their legal form."""
    if isinstance(value, dict | list):
        return [_values(item) for item in (value.values() if isinstance(value, dict) else value)]
    return value


HELD = [pa.null(), pa.bool_(), pa.int32(), pa.int64(), pa.string(), pa.binary(), pa.binary(3), pa.decimal128(38, 10)]


@pytest.mark.filterwarnings("ignore:Encountered key")
@settings(max_examples=60)
@given(tables(HELD))
def test_fastavro_reads_what_we_read(table):
    file = write(table)
    assert_same(table, fl.read(pa.BufferReader(file)))
    assert [_values(row) for row in their_rows(file)] == [
        _values(row) for row in read(file).to_pylist(maps_as_pydicts="lossy")
    ]


@pytest.mark.parametrize("codec", FORMAT.codecs)
def test_fastavro_reads_every_codec(codec):
    table = _events(1000)
    file = write(table, compression=codec, block_size=5000)
    assert their_rows(file) == rows(table)
    assert read(file) == table


def test_numbers_of_every_length():
    edges = [sign * 2**bits + step for bits in range(63) for sign in (1, -1) for step in (-1, 0)] + [
        2**63 - 1,
        -(2**63),
    ]
    big = [sign * 2**bits + step for bits in range(250) for sign in (1, -1) for step in (-1, 0)]
    decimals = [Decimal(number).scaleb(-1, Context(prec=80)) for number in big]
    for column in (
        pa.array(edges),
        pa.array(decimals, pa.decimal256(76, 1)),
        pa.array(decimals[:500], pa.decimal128(38, 1)),
    ):
        table = pa.table({"x": column})
        file = write(table)
        assert read(file) == table
        assert their_rows(file) == rows(table)


@pytest.mark.parametrize("codec", ["none", "snappy", "zstd"])
def test_many_tasks_keep_their_order(codec):
    table = _events(300_000)
    back = fl.read(io.BytesIO(write(table, compression=codec, block_size=16_000)))
    assert back.column(0).num_chunks > 2
    assert back == table


def test_damage_late_in_a_large_file_is_not_an_early_end():
    file = write(_events(300_000), compression="none", block_size=16_000)
    with pytest.raises(DataError, match="cut off"):
        read(file[:-1000])


def test_a_column_that_suddenly_grows():
    lengths = np.repeat([0, 1, 300, 0], 30_000)
    table = pa.table({"s": pa.array(["x" * size for size in range(301)]).take(lengths)})
    assert read(write(table, compression="none")) == table


def test_names_are_legal_unique_and_restored():
    names = ["unit price", "2nd", "a-b", "a_b", "a.b", "a_b_2", "", "é", "int"]
    inner = pa.StructArray.from_arrays([pa.array([1])] * len(names), names)
    table = pa.table([inner] * len(names), names)
    schema = avro_schema(table.schema)
    stored = [field["name"] for field in schema["fields"]]
    assert all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) for name in stored)
    assert len(set(stored)) == len(names)
    assert (stored[3], stored[5]) == ("a_b", "a_b_2")
    fastavro.parse_schema(schema)
    assert read(write(table)) == table


def test_nullability_and_metadata_come_back():
    item = pa.field("item", pa.int32(), nullable=False)
    schema = pa.schema([pa.field("a", pa.list_(item), False, {"unit": "°C"}), pa.field("b", pa.decimal256(5, 1))])
    assert read(write(schema.empty_table())).schema.equals(schema, check_metadata=True)


def test_a_union_is_written_as_one():
    branches = [pa.field("n", pa.int64(), False), pa.field("none", pa.null()), pa.field("s", pa.string(), False)]
    buffers = [None, pa.py_buffer(bytes([0, 2, 1, 0, 2])), pa.array([0, 0, 0, 1, 1], pa.int32()).buffers()[1]]
    children = [pa.array([7, 8]), pa.nulls(1), pa.array(["a", "b"])]
    table = pa.table({"u": pa.Array.from_buffers(pa.dense_union(branches), 5, buffers, children=children)})[1:]
    file = write(table)
    assert their_rows(file) == [{"u": "a"}, {"u": None}, {"u": 8}, {"u": "b"}]
    assert read(file) == table


def _required_inside(mask):
    fields = [pa.field("x", pa.int64(), nullable=False)]
    return pa.table({"s": pa.StructArray.from_arrays([pa.array([1, None])], fields=fields, mask=pa.array(mask))})


def test_a_null_in_a_required_field_is_refused_unless_hidden():
    assert rows(read(write(_required_inside([False, True])))) == [{"s": {"x": 1}}, {"s": None}]
    with pytest.raises(SchemaError, match=r"s\.x"):
        write(_required_inside([True, False]))


def test_items_hidden_under_a_null_list_are_left_out():
    lists = pa.ListArray.from_arrays([0, 1, 3, 4], [1, 2, 3, 4], mask=pa.array([False, True, False]))
    assert their_rows(write(pa.table({"a": lists}))) == [{"a": [1]}, {"a": None}, {"a": [4]}]


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be changed")
def test_no_stored_value_depends_on_the_time_zone(monkeypatch):
    table = pa.table({"t": pa.array([datetime(1970, 1, 1, 0, 0, 1)], pa.timestamp("ms"))})
    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", "Asia/Tokyo")
            time.tzset()
            file = write(table, compression="none")
            assert read(file) == table
    finally:
        time.tzset()
    assert b"local-timestamp-millis" in file
    assert file[:-16].endswith(sized(b"\x02\xd0\x0f"))  # not null; 1000


@pytest.mark.parametrize("size", [1, 20_000, 1 << 20])
def test_blocks_are_even_and_never_empty(size):
    table = _events(200 if size == 1 else 100_000)
    blocks = list(fastavro.block_reader(pa.BufferReader(write(table, compression="none", block_size=size))))
    assert min(block.num_records for block in blocks) > 0
    assert len(blocks) > 50 if size == 1 else all(0.7 * size < block.size < 1.4 * size for block in blocks[:-1])


def test_block_size_is_checked():
    with pytest.raises(UsageError, match="block_size"):
        write(_events(1), block_size=0)


def test_layout():
    layout = reader(container("int", (2, b"\0\0"), (1, b"\0"))).layout()
    assert (layout.codec, layout.rows, layout.blocks) == ("none", 3, 2)


def test_spans_give_every_row_once_even_if_values_hold_the_marker():
    values = [bytes([number]) + MARKER + b"\x02\x04" for number in range(6)]
    file = container("bytes", (0, b""), *[(1, sized(value)) for value in values[:3]], (0, b""))
    file += container("bytes", *[(1, sized(value)) for value in values[3:]], (0, b""))[len(container("bytes")) :]
    cuts = sorted({0, *(reader(file).boundary(offset) for offset in range(1, len(file) + 1))})
    assert [read(file, span=Span(*span))["value"].to_pylist() for span in pairwise(cuts)] == [[v] for v in values]


def test_a_short_read_stops_early():
    file = bytearray(write(_events(100_000), compression="none", block_size=16_000))
    file[len(file) // 2 :] = bytes(len(file) - len(file) // 2)
    assert reader(bytes(file)).scan(Query(head=5)).read_next_batch().slice(0, 5) == _events(5).to_batches()[0]


def test_no_wanted_column_still_counts_the_rows():
    table = read(write(_events(10)), columns=frozenset({"absent"}))
    assert table.shape == (10, 0)


def test_the_schema_and_layout_need_no_slow_import(tmp_path):
    (path := tmp_path / "a.avro").write_bytes(write(_events(3)))
    code = f"""
import json, sys, pyarrow as pa
from formatlab.formats import Input, Query
from formatlab.formats.avro import FORMAT
loaded = lambda: [name for name in ("numba", "fastavro", "pandas") if name in sys.modules]
reader = FORMAT.reader(Input("", file := pa.OSFile({str(path)!r}), file.size(), None), None)
reader.layout(), reader.scan(Query()).schema
before = loaded()
reader.read(Query())
print(json.dumps([before, loaded()]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == [[], ["numba"]]
