import json
import zlib

import cramjam
import pyarrow as pa
import pytest
import zstandard

from formatlab.errors import DataError, LimitError
from formatlab.formats import Query
from formatlab.limits import MAX_BLOCK_BYTES, MAX_DEPTH, MAX_EMPTY_VALUES
from tests.formats.avro.support import MARKER, array, block, container, header, long, read, reader, record, sized, write

DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 2}
DURATION = {"type": "fixed", "name": "D", "size": 12, "logicalType": "duration"}
UUID = {"type": "string", "logicalType": "uuid"}


def _snappy(data):
    return bytes(cramjam.snappy.compress_raw(data)) + zlib.crc32(data).to_bytes(4, "big")


PACK = {"null": bytes, "snappy": _snappy, "zstandard": zstandard.compress}


@pytest.mark.parametrize("codec", PACK)
@pytest.mark.parametrize(
    ("type_", "good", "bad", "cause"),
    [
        ("string", b"\0", sized(b"\xff"), "'x', text is not valid UTF-8"),
        (array("string"), b"\0", long(2) + sized(b"\xc3") + sized(b"\xa9") + b"\0", "UTF-8"),
        ("string", b"\0", long(-1), "negative length"),
        ("string", b"\0", long(2**62), "past its end"),
        ("double", bytes(8), bytes(7), "past its end"),
        ("long", b"\0", b"\xff" * 9 + b"\x02", "64 bits"),
        ("long", b"\0", b"\0\0", "bytes are left"),
        ("int", b"\0", long(2**31), "range"),
        ("boolean", b"\0", b"\x02", "range"),
        (["null", "int"], b"\0", long(2), "'x', a union has no such branch"),
        (["long", "int"], b"\0\0", long(-1), "no such branch"),
        ({"type": "enum", "name": "E", "symbols": ["A"]}, b"\0", long(1), "range"),
        ({"type": "int", "logicalType": "time-millis"}, b"\0", long(86_400_000), "range"),
        (DECIMAL, b"\0", sized(b"\x64"), "range"),
        (DECIMAL, b"\0", sized(b"\x01" + bytes(16)), "range"),
        (DURATION, bytes(12), b"\xff" * 12, "range"),
        (UUID, sized(b"0" * 32), sized(b"g" * 32), "range"),
        (array("int"), b"\0", long(2**60), "past its end"),
        (array("int"), b"\0", long(-(2**63)) + b"\0", "past its end"),
    ],
)
def test_a_bad_value_is_reported_with_its_block(codec, type_, good, bad, cause):
    start = container(record(x=type_), (1, PACK[codec](good)), codec=codec)
    with pytest.raises(DataError, match=f"block at offset {len(start)} .*{cause}"):
        read(start + block(1, PACK[codec](bad)) + block(1, PACK[codec](good)))


@pytest.mark.parametrize(
    ("codec", "bad", "cause"),
    [
        ("null", block(1, b"\0")[:-1] + b"!", "marker"),
        ("null", block(-1, b"\0"), "negative number of records"),
        ("null", long(1) + long(-5) + MARKER, "negative size"),
        ("null", long(1) + long(2**60) + MARKER, "cut off"),
        ("null", block(0, b"\0"), "does not suit"),
        ("null", block(2, b"\0"), "does not suit"),
        ("zstandard", block(0, zstandard.compress(b"\0")), "does not suit"),
        ("zstandard", block(1, zstandard.compress(b"\0")[:-1]), "zstd"),
        ("snappy", block(1, _snappy(b"\0")[:-1] + b"!"), "checksum"),
        ("snappy", block(1, b"\x01"), "snappy"),
    ],
)
def test_a_bad_frame(codec, bad, cause):
    good = block(1, PACK[codec](b"\0"))
    start = header("int", codec) + good
    with pytest.raises(DataError, match=f"block at offset {len(start)}\\b.*{cause}"):
        read(start + bad + good)


def test_a_cut_file_never_gives_fewer_rows():
    start, whole = container("string", (1, sized(b"one"))), container("string", (1, sized(b"one")), (1, sized(b"two")))
    for size in set(range(len(whole))) - {len(header("string")), len(start)}:
        with pytest.raises(DataError, match="offset"):
            read(whole[:size])


@pytest.mark.parametrize(
    "schema",
    [b"{", b"\xff", b'{"type":"record","name":"\\ud800","fields":[]}', 5, "R", [], [["int"]], {"type": "array"},
     {"type": "record", "name": "R", "fields": [1]}, {"type": "fixed", "name": "F", "size": -1}],
)  # fmt: skip
def test_a_bad_schema(schema):
    with pytest.raises(DataError, match="offset 0: the Avro schema is not valid"):
        read(header(schema))


def test_an_unknown_codec():
    with pytest.raises(DataError, match="unknown codec 'rar'"):
        read(header("int", "rar"))


def _nested(depth):
    return ('{"type":"array","items":' * depth + '"int"' + "}" * depth).encode()


def _doubling(levels, name="a"):
    schema = record("T0", **{name: "int"})
    for level in range(1, levels):
        schema = record(f"T{level}", a=schema, b=f"T{level - 1}")
    return json.dumps(schema).encode()


WIDE = {"type": "fixed", "name": "F", "size": 1 << 20}
PAST_LIMITS = {
    "empty records": container(record(), (2**60, b"")),
    "just too many empty records": container("null", (MAX_EMPTY_VALUES + 1, b"")),
    "empty items": container(array("null"), (1, long(2**60) + b"\0")),
    "empty items in runs": container(array(record()), (1, long(MAX_EMPTY_VALUES) * 2 + b"\0")),
    "wide nulls": container(array(["null", WIDE]), (1, long(5000) + bytes(5001))),
    "snappy": container("int", (1, b"\xff\xff\xff\xff\x0f" + bytes(9)), codec="snappy"),
    "deep": header(_nested(MAX_DEPTH + 1)),
    "very deep": header(_nested(100_000)),
    "doubling": header(_doubling(40)),
    "doubling long names": header(_doubling(15, "n" * 100_000)),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_past_a_limit(case):
    with pytest.raises(LimitError, match="offset"):
        read(PAST_LIMITS[case])


def test_a_bomb_is_refused(monkeypatch):
    monkeypatch.setattr("formatlab.formats.avro.blocks.MAX_BLOCK_BYTES", 1 << 20)
    with pytest.raises(LimitError, match="offset"):
        read(container("int", (1 << 21, zstandard.compress(bytes(1 << 21))), codec="zstandard"))


def test_at_the_limits():
    assert read(container(_nested(MAX_DEPTH), (1, b"\0"))).num_rows == 1
    assert read(container("null", (MAX_EMPTY_VALUES, b""), (1, b""))).num_rows == MAX_EMPTY_VALUES + 1


def test_wide_nulls_come_in_bounded_batches():
    sizes = [(len(batch), batch.nbytes) for batch in reader(container(["null", WIDE], (200, bytes(200)))).scan(Query())]
    assert sum(count for count, _ in sizes) == 200
    assert max(size for _, size in sizes) < 40 << 20


def _lists_of_nulls(count, length):
    offsets = pa.array(range(0, count * length + 1, length), pa.int32())
    nulls = pa.Array.from_buffers(pa.null(), count * length, [None])
    return pa.table({"a": pa.ListArray.from_arrays(offsets, nulls)})


def test_nothing_is_written_that_could_not_be_read():
    table = _lists_of_nulls(5, MAX_EMPTY_VALUES // 2)
    assert read(write(table))["a"].combine_chunks().value_lengths() == table["a"].chunk(0).value_lengths()
    with pytest.raises(LimitError, match="row 1 "):
        write(_lists_of_nulls(1, MAX_EMPTY_VALUES + 1))
    offsets = pa.array([0, MAX_BLOCK_BYTES + 1], pa.int32()).buffers()[1]
    blob = pa.Array.from_buffers(pa.binary(), 1, [None, offsets, pa.allocate_buffer(MAX_BLOCK_BYTES + 1)])
    with pytest.raises(LimitError, match="row 1 "):
        write(pa.table({"a": blob}))
