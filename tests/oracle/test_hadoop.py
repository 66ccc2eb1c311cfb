"""Hadoop reads our SequenceFiles and compressed row files, and we read Hadoop's."""

import json
import random

import numpy as np
import pyarrow as pa
import pytest

import formatlab as fl
from formatlab.codecs import CODECS
from formatlab.formats.sequencefile.header import CODEC_CLASSES
from tests.codecs.test_every_codec import compressed_file, read_file

LAYOUTS = [("none", "none"), *((codec, unit) for codec in CODEC_CLASSES for unit in ("block", "record"))]
WRITABLES = {
    "NullWritable": pa.nulls(3),
    "BooleanWritable": pa.array([True, False, True]),
    "ByteWritable": pa.array([-128, 0, 127], pa.int8()),
    "ShortWritable": pa.array([-32768, 258, 32767], pa.int16()),
    "IntWritable": pa.array([-(2**31), 258, 2**31 - 1], pa.int32()),
    "LongWritable": pa.array([-(2**63), 258, 2**63 - 1]),
    "FloatWritable": pa.array([-1.5, 0.0, 1024.25], pa.float32()),
    "DoubleWritable": pa.array([-1.5, 0.0, 0.1 + 0.2]),
    "Text": pa.array(["", "hé\n\0😀", "long" * 100]),
    "BytesWritable": pa.array([b"", b"\0\xff", bytes(300)]),
}
ONLY_READ = {
    "VIntWritable": pa.array([-(2**31), -113, -112, 127, 128, 2**31 - 1], pa.int32()),
    "VLongWritable": pa.array([-(2**63), -257, -1, 256, 2**63 - 1]),
}


def shown(value):
    """A value as Oracle.java prints and parses it."""
    if isinstance(value, str | bytes):
        return (value.encode() if isinstance(value, str) else value).hex()
    return "(null)" if value is None else str(value).lower()


def lines(table):
    return ["\t".join(map(shown, row.values())) for row in table.to_pylist()]


def hadoop_writes(java, folder, table, classes, codec, granularity):
    (folder / "source").write_text("".join(line + "\n" for line in lines(table)))
    java("seq-write", folder / "part-00000", folder / "source", *classes, granularity, CODEC_CLASSES.get(codec, "-"))
    return folder / "part-00000"


@pytest.fixture(scope="module")
def pairs():
    """More than one of Hadoop's blocks, with values that no codec shrinks and that fill several of its buffers."""
    rng = random.Random(0)
    values = [b"value %d " % n * (n % 300) for n in range(300)]
    values[100], values[200] = rng.randbytes(300_000), rng.randbytes(400_000)
    return pa.table({"key": range(300), "value": values})


@pytest.fixture(scope="module")
def rows():
    """Several chunks of text."""
    numbers = np.arange(60_000)
    return pa.table({"n": numbers, "text": [f"row {n * n} of many {'x' * 100}" for n in numbers]})


@pytest.mark.parametrize(("codec", "granularity"), LAYOUTS)
def test_hadoop_reads_our_sequencefiles_whole_and_split(java, tmp_path, pairs, codec, granularity):
    path, options = tmp_path / "pairs.seq", {} if codec == "none" else {"granularity": granularity}
    fl.write(pairs, path, compression=codec, key="key", value="value", block_size=200_000, **options)
    for tasks in (1, 5):
        assert java("seq-read", path, tasks) == [f"LongWritable BytesWritable {granularity}", *lines(pairs)]


@pytest.mark.parametrize(("codec", "granularity"), LAYOUTS)
def test_we_read_hadoops_sequencefiles_whole_and_split(java, tmp_path, pairs, codec, granularity):
    path = hadoop_writes(java, tmp_path, pairs, ("LongWritable", "BytesWritable"), codec, granularity)
    pieces = list(fl.splits(path, 100_000))
    assert len(pieces) > 1
    assert fl.read(path) == pa.concat_tables(map(fl.read, pieces)) == pairs


@pytest.mark.parametrize("name", WRITABLES)
@pytest.mark.parametrize(("codec", "granularity"), [("snappy", "block"), ("snappy", "record"), ("gzip", "block")])
def test_hadoop_reads_each_writable(java, tmp_path, name, codec, granularity):
    table, path = pa.table({"a": WRITABLES[name], "b": WRITABLES[name][::-1]}), tmp_path / "pairs.seq"
    fl.write(table, path, compression=codec, key="a", value="b", granularity=granularity)
    assert java("seq-read", path, 1) == [f"{name} {name} {granularity}", *lines(table)]


@pytest.mark.parametrize("name", [*WRITABLES, *ONLY_READ])
@pytest.mark.parametrize(("codec", "granularity"), [("snappy", "block"), ("gzip", "record"), ("lzo", "block")])
def test_we_read_each_writable(java, tmp_path, name, codec, granularity):
    values = {**WRITABLES, **ONLY_READ}[name]
    table = pa.table({"key": values, "value": values[::-1]})
    assert fl.read(hadoop_writes(java, tmp_path, table, (name, name), codec, granularity)) == table


@pytest.mark.parametrize("codec", CODEC_CLASSES)
def test_hadoop_reads_an_empty_buffer_under_each_codec(java, tmp_path, codec):
    table = pa.table({"a": pa.nulls(2), "b": [1, 2]})
    fl.write(table, tmp_path / "pairs.seq", compression=codec, key="a", value="b")
    assert java("seq-read", tmp_path / "pairs.seq", 1)[1:] == lines(table)


def test_hadoop_sees_whole_rows_as_numbered_lines(java, tmp_path, rows):
    fl.write(rows, tmp_path / "rows.seq")
    expected = [f"{row['n']}\t" + shown("{n},{text}".format(**row)) for row in rows.to_pylist()]
    assert java("seq-read", tmp_path / "rows.seq", 3) == ["LongWritable Text block", *expected]


@pytest.mark.parametrize("codec", ["none", *CODEC_CLASSES])
@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_hadoop_reads_our_row_files(java, tmp_path, rows, codec, suffix):
    path = tmp_path / f"rows{suffix}{CODECS[codec].suffix}"
    fl.write(rows, path)
    found = [bytes.fromhex(line).decode() for line in java("text-read", path, 7 if CODECS[codec].splittable else 1)]
    if suffix == ".csv":
        assert found == ["n,text", *("{n},{text}".format(**row) for row in rows.to_pylist())]
    else:
        assert json.loads(f"[{','.join(found)}]") == rows.to_pylist()


@pytest.mark.parametrize("codec", CODEC_CLASSES)
def test_hadoop_reads_an_empty_row_file(java, tmp_path, rows, codec):
    path = tmp_path / f"rows.jsonl{CODECS[codec].suffix}"
    fl.write(rows[:0], path)
    assert java("text-read", path, 1) == []


@pytest.mark.parametrize("codec", CODEC_CLASSES)
def test_we_read_hadoops_row_files(java, tmp_path, rows, codec):
    path = tmp_path / f"rows.csv{CODECS[codec].suffix}"
    fl.write(rows[:6000], tmp_path / "rows.csv")
    java("text-write", path, tmp_path / "rows.csv")
    assert read_file(CODECS[codec], path.read_bytes()) == (tmp_path / "rows.csv").read_bytes()


def test_hadoop_splits_joined_bzip2_streams_at_any_byte(java, tmp_path):
    chunks = [b"one\ntwo\n", b"three\nfo", b"ur\nfive\n"]
    path = tmp_path / "lines.bz2"
    size = path.write_bytes(compressed_file(CODECS["bzip2"], chunks))
    for tasks in (2, 3, 10, size):
        assert java("text-read", path, tasks) == [line.hex() for line in b"".join(chunks).splitlines()]
