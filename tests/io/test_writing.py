import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import formatlab as fl
from tests.support import WRITABLE, assert_same, file_name, round_trip

TABLE = pa.table({"k": [1, 2, 3], "s": ["a", None, "c"]})


@pytest.mark.parametrize(
    "make", [pa.Table.to_pandas, pl.from_arrow, duckdb.from_arrow, pa.Table.to_reader, lambda t: t.to_batches()[0]]
)
def test_any_kind_of_table_is_taken(make, tmp_path):
    fl.write(make(TABLE), path := tmp_path / "t.avro")
    assert fl.read(path).to_pylist() == TABLE.to_pylist()


@pytest.mark.parametrize("name", WRITABLE)
def test_only_an_index_that_means_something_becomes_a_column(name, tmp_path):
    frame = TABLE.to_pandas().iloc[[0, 2, 1]]
    dated = frame.set_axis(pd.date_range("2024-01-01", periods=3))
    cases = [
        (frame, "ks"),
        (frame.set_index("s"), "sk"),
        (frame.set_index("k", drop=False), "ks"),
        (dated, ["index", *"ks"]),
    ]
    for data, columns in cases:
        fl.write(data, path := tmp_path / file_name(name))
        assert fl.read(path).column_names == list(columns)


@pytest.mark.parametrize("name", WRITABLE)
@pytest.mark.parametrize(
    "column",
    [[1, None, 3], ["", None, "NA"], [0.1 + 0.2, 1.23456789e-9, float("nan"), float("-inf")], [{}, None], [None, None]],
    ids=str,
)
def test_values_that_other_tools_damage(name, column, tmp_path):
    table = pa.table({"v": column})
    assert_same(table, round_trip(table, tmp_path / file_name(name)))


def test_later_batches_are_matched_by_name_and_converted_exactly(tmp_path):
    with fl.open_writer(path := tmp_path / "t.orc", TABLE.schema) as writer:
        writer.write(pd.DataFrame({"s": ["x"], "k": [4.0]}))
    assert fl.read(path).to_pylist() == [{"k": 4, "s": "x"}]
    with pytest.raises(fl.SchemaError, match="'k'"), fl.open_writer(path, TABLE.schema) as writer:
        writer.write(pd.DataFrame({"s": ["x"], "k": [4.5]}))


@pytest.mark.parametrize("name", WRITABLE)
def test_a_null_in_a_required_column_is_refused(name, tmp_path):
    schema = pa.schema([pa.field("s", pa.string(), nullable=False)])
    with pytest.raises(fl.SchemaError, match="'s' is required"):
        fl.write(pa.table([TABLE["s"]], schema=schema), tmp_path / file_name(name))


@pytest.mark.parametrize(
    ("file", "arguments", "error", "message"),
    [
        ("t.parquet", {"compression": "zsdt"}, fl.UsageError, "did you mean 'zstd'"),
        ("t.parquet", {"compression": "bzip2"}, fl.UnsupportedError, "Parquet has no bzip2"),
        ("t.parquet", {"compression": "zstd:99"}, fl.UnsupportedError, "no level 99"),
        ("t.parquet", {"compression": "snappy:1"}, fl.UnsupportedError, "no levels"),
        ("t.parquet", {"row_group_sise": 1}, fl.UsageError, "did you mean 'row_group_size'"),
        ("t.parquet", {"row_group_size": 0}, fl.UsageError, "row_group_size"),
        ("t.orc", {"compression": "zstd:9"}, fl.UnsupportedError, "no compression level"),
        ("t", {"format": "parqet"}, fl.UsageError, "did you mean 'parquet'"),
        ("t.dat", {}, fl.UsageError, "suffix names no format"),
        ("t.xlsx", {}, fl.UnsupportedError, "only read"),
        ("t.csv", {"compression": "gzip"}, fl.UsageError, r"name it .*t\.csv\.gz"),
        ("t.avro.gz", {}, fl.UsageError, "compresses inside"),
        ("absent/t.avro", {}, fl.FileError, "no such file or folder"),
    ],
)
def test_a_wrong_call_names_the_remedy_and_writes_nothing(file, arguments, error, message, tmp_path):
    with pytest.raises(error, match=message):
        fl.write(TABLE, tmp_path / file, **arguments)
    assert not list(tmp_path.iterdir())


def test_tables_past_the_limits_or_with_repeated_names_are_refused(tmp_path):
    deep = pa.int8()
    for _ in range(60):
        deep = pa.list_(deep)
    wide = pa.schema([(f"c{index}", pa.int8()) for index in range(100_001)])
    for schema, message in [
        (pa.schema({"deep": deep}), "levels"),
        (wide, "fields"),
        (pa.schema([wide[0]] * 2), "named"),
    ]:
        with pytest.raises(fl.DataError, match=message):
            fl.open_writer(tmp_path / "t.avro", schema)


def test_the_suffix_sets_codec_and_separator(tmp_path):
    fl.write(TABLE, path := tmp_path / "T.TSV.GZ")
    assert pd.read_csv(path, sep="\t")["k"].tolist() == [1, 2, 3]


def test_convert_says_where_a_read_option_goes(tmp_path):
    with pytest.raises(fl.UsageError, match=r"read_options=\{'encoding'"):
        fl.convert(tmp_path / "t.csv", tmp_path / "t.parquet", encoding="cp1252")
