"""Small files that claim to be huge are refused, in a process that has little memory and time."""

import bz2
import json
import subprocess
import sys

import pyarrow as pa
import pytest
import zstandard

import formatlab as fl

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
import pyarrow, formatlab as fl
pyarrow.set_cpu_count(2)
try:
    fl.read(sys.argv[1])
except fl.LimitError as error:
    print(error)
"""
MARKER = b"m" * 16


def endless(start=b"", byte=b"a"):
    """16 GiB as zstd frames."""
    return zstandard.compress(start) + zstandard.compress(byte * (16 << 20)) * 1024


def long(value):
    value, digits = value << 1, bytearray()
    while value > 127:
        digits.append(value & 127 | 128)
        value >>= 7
    return bytes([*digits, value])


def avro(type_, rows, block, codec="null"):
    schema = json.dumps({"type": "record", "name": "R", "fields": [{"name": "x", "type": type_}]})
    texts = (text.encode() for text in ("avro.schema", schema, "avro.codec", codec))
    header = b"Obj\1" + long(2) + b"".join(long(len(text)) + text for text in texts) + long(0) + MARKER
    return header + long(rows) + long(len(block)) + block + MARKER


def sequencefile(value):
    names = (b"NullWritable", b"BytesWritable", b"compress.ZStandardCodec")
    key, kind, codec = (bytes([len(name) + 21]) + b"org.apache.hadoop.io." + name for name in names)
    return b"SEQ\6" + key + kind + b"\1\0" + codec + bytes(4) + MARKER + len(value).to_bytes(4) + bytes(4) + value


def nested(levels):
    return {"type": "array", "items": nested(levels - 1)} if levels else "int"


FILES = {
    "line.csv.zst": lambda: endless(b"k\n1\n"),
    "line.jsonl.zst": lambda: endless(b'{"k":"'),
    "block.avro": lambda: avro("string", 1, endless(), "zstandard"),
    "records.avro": lambda: avro("null", 1 << 60, b""),
    "items.avro": lambda: avro({"type": "array", "items": "null"}, 1, long(1 << 60) + long(0)),
    "deep.avro": lambda: avro(nested(200), 1, long(0)),
    "deep.jsonl.bz2": lambda: bz2.compress(b'{"k":' * 100_000 + b"1" + b"}" * 100_000),
    "record.seq": lambda: sequencefile(endless()),
    "packed.parquet.zst": lambda: endless(b"PAR1", b"\0"),
}


@pytest.mark.parametrize("name", FILES)
def test_refused_under_a_cap(tmp_path, name):
    small = tmp_path / f"small.{name.split('.')[1]}"
    fl.write(pa.table({"k": ["a"]}), small)
    fl.read(small)  # compiles the kernels outside the cap
    (path := tmp_path / name).write_bytes(FILES[name]())
    assert path.stat().st_size < 1 << 20
    done = subprocess.run([sys.executable, "-c", CAPPED, path], capture_output=True, text=True, check=False)
    assert (done.returncode, name in done.stdout) == (0, True), done.stderr[-500:]
