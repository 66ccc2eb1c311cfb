import subprocess
import sys
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import formatlab as fl
from formatlab.errors import LimitError, SchemaError, UsageError
from formatlab.formats import Span
from formatlab.formats.sequencefile import FORMAT, writer
from tests.formats.sequencefile.support import KEY_VALUE, LAYOUTS, read, reader, write

PAIRS = pa.table({"k": range(3000), "v": [f"é{n}" * (n % 70) for n in range(3000)]})
VALUES = {
    pa.null(): st.none(),
    pa.bool_(): st.booleans(),
    **{pa.type_for_alias(f"int{n}"): st.integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
    pa.float32(): st.floats(width=32, allow_nan=False),
    pa.float64(): st.floats(allow_nan=False),
    pa.date32(): st.dates(),
    pa.timestamp("us"): st.datetimes(),
    pa.time64("us"): st.times(),
    pa.string(): st.text(),
    pa.binary(): st.binary(max_size=300),
}

each_layout = pytest.mark.parametrize(("codec", "granularity"), LAYOUTS)


@pytest.mark.parametrize("codec", FORMAT.codecs)
@pytest.mark.parametrize("granularity", ["block", "record"])
def test_every_codec(codec, granularity):
    data = write(PAIRS[:600], codec, granularity=granularity, block_size=20_000, **KEY_VALUE)
    assert read(data) == PAIRS[:600]
    assert reader(data).layout().codec == codec


@pytest.mark.parametrize("kind", VALUES, ids=str)
@given(data=st.data(), layout=st.sampled_from(LAYOUTS), skip=st.integers(0, 11), block_size=st.integers(1, 200))
def test_every_writable_from_sliced_chunks(kind, data, layout, skip, block_size):
    values = data.draw(st.lists(VALUES[kind], max_size=40))
    part = pa.table({"v": pa.array(values, kind), "k": pa.array(values[::-1], kind)})
    for table in (part[skip:], pa.concat_tables([part[skip:], part])):
        assert read(write(table, layout[0], granularity=layout[1], block_size=block_size, **KEY_VALUE)) == table


@each_layout
@pytest.mark.parametrize("size", [127, 128, 255, 256, 65_535, 65_536, 5_000_000, 1 << 24])
def test_values_at_each_width_of_length(codec, granularity, size):
    table = pa.table({"k": [1, 2, 3], "v": ["a", "b" * size, "c"]})
    assert read(write(table, codec, granularity=granularity, **KEY_VALUE)) == table


@pytest.mark.parametrize("granularity", ["block", "record"])
def test_data_that_expands_greatly_comes_in_bounded_batches(granularity):
    table = pa.table({"k": range(60), "v": [bytes(1 << 20)] * 60})
    result = read(write(table, "zstd", granularity=granularity, **KEY_VALUE))
    assert result == table
    assert max(batch.nbytes for batch in result.to_batches()) < 20 << 20


@pytest.mark.parametrize(("role", "classes"), [("key", ("Text", "NullWritable")), ("value", ("LongWritable", "Text"))])
def test_one_column_alone(role, classes):
    data = write(PAIRS.select(["v"]), "snappy", **{role: "v"})
    details = reader(data).layout().details
    assert (details["key class"].rpartition(".")[2], details["value class"].rpartition(".")[2]) == classes
    assert read(data) == PAIRS.select(["v"])


@each_layout
@pytest.mark.parametrize(
    "columns",
    [
        {"s": ['say "hi"\nthen,\r\ngo', "", None, "\n"], "n": [1.5, None, float("inf"), 0.1 + 0.2]},
        {"only": [None, 1, None]},
        {"list": [[1], None, []], "s": ['one " quote', "a\nb", None]},
    ],
    ids=["csv", "null rows", "json"],
)
def test_whole_rows(codec, granularity, columns):
    table = pa.concat_tables([pa.table(columns)] * 50)
    assert read(write(table, codec, granularity=granularity, block_size=300)) == table


@pytest.mark.parametrize("options", [{}, KEY_VALUE])
@pytest.mark.parametrize("rows", [0, 5])
def test_field_metadata_survives(options, rows):
    schema = pa.schema([pa.field("k", pa.int64(), metadata={"unit": "m"}), ("v", pa.string())])
    table = PAIRS[:rows].cast(schema)
    assert read(write(table, **options)).equals(table, check_metadata=True)


@each_layout
@pytest.mark.parametrize("options", [{}, KEY_VALUE])
@pytest.mark.parametrize("columns", [["k"], ["v"], []])
def test_projection(codec, granularity, options, columns):
    result = read(write(PAIRS, codec, granularity=granularity, **options), columns=frozenset([*columns, "absent"]))
    assert result == PAIRS.select(columns)
    assert result.num_rows == len(PAIRS)


@each_layout
@pytest.mark.parametrize("step", [50, 7_001, 10**9])
def test_spans_give_every_row_once(codec, granularity, step):
    data = write(PAIRS, codec, granularity=granularity, block_size=30_000, **KEY_VALUE)
    cuts = sorted({0, len(data), *map(reader(data).boundary, range(0, len(data), step))})
    parts = [read(data, span=Span(*span)) for span in pairwise(cuts)]
    assert len(parts) > 1
    assert all(map(len, parts))
    assert pa.concat_tables(parts) == PAIRS


def test_layout_counts_blocks_of_the_size_asked_for():
    layout = reader(write(PAIRS, "gzip", block_size=PAIRS.nbytes // 10, **KEY_VALUE)).layout()
    assert (layout.rows, layout.blocks, layout.details["granularity"]) == (3000, 10, "block")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"value": "v"}, "'k' is neither the key nor the value"),
        ({"key": "K", "value": "v"}, "did you mean 'k'"),
        ({"key": "k", "value": "k"}, "both name"),
        ({"block_size": 0}, "block_size"),
        ({"granularity": "row"}, "granularity"),
    ],
)
def test_wrong_options(options, message):
    with pytest.raises(UsageError, match=message):
        write(PAIRS, **options)


@pytest.mark.parametrize(
    "kind", [pa.uint8(), pa.uint64(), pa.float16(), pa.decimal128(9, 2), pa.large_string()], ids=str
)
def test_types_without_a_writable_are_restored(tmp_path, kind):
    table = pa.table({"k": pa.array([1, 255], pa.int16()).cast(kind), "v": pa.array(["a", "b"]).dictionary_encode()})
    fl.write(table, tmp_path / "pairs.seq", **KEY_VALUE)
    assert fl.read(tmp_path / "pairs.seq") == table


def test_a_nested_value_is_refused_by_name(tmp_path):
    with pytest.raises(SchemaError, match="column 'v'"):
        fl.write(pa.table({"k": [1], "v": [[1]]}), tmp_path / "pairs.seq", **KEY_VALUE)


def test_a_null_is_refused_with_its_row():
    with pytest.raises(SchemaError, match="'v' is null in row 3"):
        write(pa.table({"k": [1, 2, 3], "v": ["a", "b", None]}), **KEY_VALUE)


def test_a_record_that_could_not_be_read_back_is_not_written(monkeypatch):
    monkeypatch.setattr(writer, "MAX_BLOCK_BYTES", 1000)
    with pytest.raises(LimitError, match="row 2 "):
        write(pa.table({"k": [1, 2, 3], "v": ["a", "b" * 1000, "c"]}), block_size=200, **KEY_VALUE)


def test_recognising_a_file_imports_nothing_slow():
    code = (
        "import sys, formatlab.formats.sequencefile; from formatlab.codecs import CODECS; list(CODECS);"
        "print({'numba', 'polars', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
