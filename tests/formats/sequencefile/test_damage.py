import random
import re
import struct

import pyarrow as pa
import pytest

from formatlab.codecs import CODECS
from formatlab.errors import DataError, LimitError
from formatlab.formats.sequencefile import runs
from tests.formats.sequencefile.support import KEY_VALUE, LAYOUTS, SYNC, block, header, read, record, text, vint, write

TABLE = pa.table({"k": range(30), "v": [f"value é {n}" for n in range(30)]})
PLAIN = header("VIntWritable", "Text") + record(b"\1", text(b"a"))
BLOCKS = header("VIntWritable", "Text", "gzip", blocks=True) + block("gzip", 1, b"\1", b"\1", b"\2", b"\1a")


@pytest.mark.parametrize(("codec", "granularity"), LAYOUTS)
def test_only_a_cut_between_items_goes_unnoticed(codec, granularity):
    data = write(TABLE, codec, granularity=granularity, block_size=200, **KEY_VALUE)
    syncs, clean = data.count(data[data.rindex(b"\xff" * 4) :][:20]), 0
    for size in range(len(data)):
        try:
            table = read(data[:size])
        except DataError as error:
            assert re.search(r"byte \d+", str(error))  # noqa: PT017
        else:
            assert table == TABLE[: len(table)]
            clean += 1
    # Nothing in the format marks its end, so a file that stops just where an item would start is a valid one.
    assert clean == syncs + (0 if (codec, granularity) == ("snappy", "block") else len(TABLE))


@pytest.mark.parametrize(
    ("start", "rest"),
    [
        (PLAIN, struct.pack(">ii", -2, 0)),
        (PLAIN, struct.pack(">ii", 1, 2) + b"ab"),
        (PLAIN, struct.pack(">ii", 1, -1) + b"a"),
        (PLAIN, struct.pack(">ii", 2**31 - 1, 0)),
        (PLAIN, SYNC[:-1] + b"x"),
        (PLAIN, record(b"\1", b"\5a")),
        (PLAIN, record(b"\1", b"\xffa")),
        (PLAIN, record(b"\1", b"")),
        (PLAIN, record(b"\x88", text(b"a"))),
        (PLAIN, record(vint(2**31), text(b"a"))),
        (header("NullWritable", "BytesWritable"), record(b"", b"\0\0")),
        (header("NullWritable", "LongWritable"), record(b"", bytes(7))),
        (header("NullWritable", "Text", "gzip"), record(b"", b"not gzip")),
        (BLOCKS, bytes(40)),
        (BLOCKS, block("gzip", 2, b"\1", b"\1", b"\2", b"\1a")),
        (BLOCKS, block("gzip", 0, b"\1", b"\1", b"\2", b"\1a")),
        (BLOCKS, block("gzip", 1, b"\1", b"\1", b"\x7f", b"\1a")),
        (BLOCKS, block("gzip", 1, b"\1", b"\1", b"\2", b"\1ab")),
        (BLOCKS, block("gzip", 1, b"\1", b"\1", b"\2", b"\2a")),
        (BLOCKS, block("snappy", 1, b"\1", b"\1", b"\2", b"\1a")),
    ],
    ids=range(20),
)
def test_damage_is_reported_where_it_lies(start, rest):
    with pytest.raises(DataError, match=f"byte {len(start)}:"):
        read(start + rest)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"key,value\n", "not a SequenceFile"),
        (b"SEQ\x04" + PLAIN[4:], "version 4"),
        (header("Text", "Text", "com.example.SecretCodec"), "unknown codec 'com.example.SecretCodec'"),
        (header("Text", "Text", blocks=True), "flags"),
        (write(TABLE, **KEY_VALUE).replace(b"LongWritable", b"VIntWritable"), "does not fit"),
    ],
    ids=range(5),
)
def test_wrong_headers(data, message):
    with pytest.raises(DataError, match=message):
        read(data)


def test_a_block_that_claims_endless_records_is_refused():
    with pytest.raises(LimitError, match="records in one block"):
        read(header("NullWritable", "NullWritable", "gzip", blocks=True) + block("gzip", 2**60, b"", b"", b"", b""))


def test_a_small_file_that_expands_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(runs, "MAX_BLOCK_BYTES", 4 << 20)
    bomb = CODECS["zstd"].at().compress(bytes(1 << 20)) * 4000
    with pytest.raises(LimitError, match=r"block at byte \d+"):
        read(header("Text", "Text", "zstd", blocks=True) + SYNC + vint(1) + text(bomb) * 4)


@pytest.mark.parametrize(("codec", "granularity"), LAYOUTS)
@pytest.mark.parametrize("options", [KEY_VALUE, {}])
def test_changed_bytes_give_all_rows_or_a_data_error(codec, granularity, options):
    data, rng = write(TABLE, codec, granularity=granularity, block_size=200, **options), random.Random(3)
    for _ in range(300):
        broken = bytearray(data)
        broken[rng.randrange(len(data))] = rng.choice([0, 10, 34, 0x7F, 0x88, 0xFF, rng.randrange(256)])
        try:
            assert read(bytes(broken)).num_rows == len(TABLE)
        except DataError as error:
            assert re.search(r"byte \d+", str(error))  # noqa: PT017
