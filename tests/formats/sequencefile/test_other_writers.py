import json
import struct

import pyarrow as pa
import pytest

from formatlab.errors import DataError
from formatlab.formats import Query
from tests.formats.sequencefile.support import SYNC, block, header, read, reader, record, text, vint
from tests.support import SHARED, needs_shared

CORPUS = SHARED / "corpus"


@needs_shared
@pytest.mark.parametrize("path", sorted(CORPUS.glob("sequencefile/*")), ids=lambda path: path.name)
def test_corpus(path):
    expected = json.loads((CORPUS / "expected.json").read_text())
    expected = expected.get("files", expected)[f"sequencefile/{path.name}"]
    table, layout = read(path.read_bytes()), reader(path.read_bytes()).layout()
    assert (table.column_names, table.num_rows) == (["key", "value"], expected["rows"])
    assert layout.details["key class"] == expected["key_class"]
    assert layout.details["value class"] == expected["value_class"]
    assert layout.details.get("granularity", "none") == expected["compression_type"].lower()
    assert all(layout.details[f"metadata {name}"] == value for name, value in expected["metadata"].items())
    if "records" in expected:
        rows = [[v.decode() if isinstance(v, bytes) else v for v in row.values()] for row in table.to_pylist()]
        assert rows == expected["records"]


@pytest.mark.parametrize(
    ("name", "stored", "kind", "value"),
    [
        ("Text", "0368c3a9", "string", "hé"),
        ("BytesWritable", "000000020102", "binary", b"\x01\x02"),
        ("ByteWritable", "fe", "int8", -2),
        ("ShortWritable", "fe01", "int16", -511),
        ("IntWritable", "00000100", "int32", 256),
        ("LongWritable", "fffffffffffffffe", "int64", -2),
        ("FloatWritable", "3f800000", "float", 1.0),
        ("DoubleWritable", "3ff0000000000000", "double", 1.0),
        ("BooleanWritable", "01", "bool", True),
        ("NullWritable", "", "null", None),
        ("VIntWritable", "8e012c", "int32", 300),
        ("VIntWritable", "8770", "int32", -113),
        ("VLongWritable", "90", "int64", -112),
        ("VLongWritable", "887fffffffffffffff", "int64", 2**63 - 1),
        ("VLongWritable", "807fffffffffffffff", "int64", -(2**63)),
        ("org.apache.hadoop.hive.serde2.io.ShortWritable", "0102", "int16", 258),
        ("org.apache.hadoop.hbase.io.ImmutableBytesWritable", "0000000107", "binary", b"\x07"),
        ("ArrayWritable", "0000000100000007", "binary", b"\0\0\0\x01\0\0\0\x07"),
        ("com.example.Point", "0102", "binary", b"\x01\x02"),
    ],
)
def test_writables(name, stored, kind, value):
    field = bytes.fromhex(stored)
    column = pa.array([value] * 2, pa.type_for_alias(kind))
    plain = header(name, name) + record(field, field) * 2
    blocks = header(name, name, "lz4", blocks=True) + block("lz4", 2, *[vint(len(field)) * 2, field * 2] * 2)
    assert read(plain) == read(blocks) == pa.table({"key": column, "value": column})


def test_a_long_file_without_sync_markers_is_read_in_batches():
    data = header("IntWritable", "Text") + b"".join(record(struct.pack(">i", n), text(b"x" * 999)) for n in range(9000))
    table = read(data)
    assert table["key"].to_pylist() == list(range(9000))
    assert max(batch.nbytes for batch in table.to_batches()) < 3 << 20
    assert reader(data).boundary(1) == len(data)


def test_a_sync_with_no_rows_on_one_side_is_no_boundary():
    start, row = header("NullWritable", "Text") + SYNC, record(b"", text(b"a"))
    data = start + row + SYNC + row + SYNC
    assert read(data).num_rows == 2
    assert reader(data).boundary(0) == len(start + row)
    assert reader(data).boundary(len(start + row) + 1) == len(data)


def test_text_that_is_not_utf8():
    start = header("NullWritable", "Text") + record(b"", text("é".encode())) * 5
    data = start + record(b"", text(b"\xc3")) + record(b"", text(b"\xa9"))  # valid only if joined
    with pytest.raises(DataError, match=f"byte {len(start)}.*binary_text"):
        read(data)
    assert reader(data, binary_text=True).read(Query())["value"][-2:].to_pylist() == [b"\xc3", b"\xa9"]
