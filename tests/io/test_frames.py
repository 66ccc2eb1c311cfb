"""pandas' and Polars' own types and values."""

import datetime as dt
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import formatlab as fl
from tests.support import file_name

NOON = dt.datetime(2024, 1, 1, 12)


@pytest.mark.parametrize("name", ["parquet", "orc", "avro", "arrow", "sequencefile"])
def test_categories_keep_their_order(tmp_path, name):
    frame = pl.DataFrame({"size": pl.Series(["large", None, "small"], dtype=pl.Enum(["small", "medium", "large"]))})
    fl.write(frame, path := tmp_path / file_name(name))
    assert pl.DataFrame(fl.read(path)).equals(frame)
    assert fl.read(path)["size"].chunk(0).dictionary.to_pylist() == ["small", "medium", "large"]
    fl.write(pd.DataFrame({"bin": pd.cut([5, 1, 5, 9], [0, 2, 4, 6])}), path)
    bins = fl.read(path)["bin"].chunk(0)
    assert ([each["left"] for each in bins.dictionary.storage.to_pylist()], bins.indices.to_pylist()) == (
        [0, 2, 4],
        [2, 0, 2, None],
    )


@pytest.mark.parametrize(
    "values", [[NOON.date(), NOON], [NOON, NOON.replace(tzinfo=dt.UTC)], [dt.time(1, tzinfo=dt.UTC)]], ids=str
)
def test_objects_that_arrow_would_cut_are_refused(tmp_path, values):
    with pytest.raises(fl.SchemaError, match="'when' would lose"):
        fl.write(pd.DataFrame({"when": pd.Series(values, dtype=object)}), tmp_path / "t.parquet")


@pytest.mark.parametrize("data", [pd.Series([1]), pd.DataFrame({"a": pd.arrays.SparseArray([1])})])
def test_what_is_no_arrow_table(tmp_path, data):
    with pytest.raises(fl.SchemaError):
        fl.write(data, tmp_path / "t.parquet")


def test_filters_take_their_values_exactly(tmp_path):
    spans = pa.array([1000, 1001], pa.duration("ns"))
    fl.write(pa.table({"k": [0, 1], "d": spans, "t": pa.array([0, 86_400], pa.timestamp("s"))}), tmp_path / "t.parquet")
    for triple in [
        ("d", "=", pd.Timedelta(1001)),
        ("t", ">=", np.datetime64("1970-01-02")),
        ("k", "in", pa.array([1, None])),
    ]:
        assert fl.read(tmp_path / "t.parquet", filter=[triple])["k"].to_pylist() == [1]
    with pytest.raises(fl.UsageError, match="cannot be compared"):
        fl.read(tmp_path / "t.parquet", filter="d < '2020-01-01'")


def test_a_uuid_as_text_is_its_usual_spelling(tmp_path):
    value = uuid.UUID(int=65)
    fl.write(pa.table({"u": pa.array([value.bytes], pa.uuid())}), tmp_path / "t.parquet")
    assert fl.read(tmp_path / "t.parquet", types={"u": "string"})["u"].to_pylist() == [str(value)]


@pytest.mark.parametrize("number", [2049, 70000])
def test_text_is_not_rounded_to_half_precision(number):
    with pytest.raises(fl.SchemaError, match="would change"):
        fl.read(pa.BufferReader(b"x\n%d\n" % number), types={"x": pa.float16()})
