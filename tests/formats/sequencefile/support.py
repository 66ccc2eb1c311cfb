"""The adapter on bytes in memory, and files built by hand from the layout."""

import struct

import pyarrow as pa

from formatlab.codecs import CODECS
from formatlab.codecs.framing import pack
from formatlab.formats import Input, Query
from formatlab.formats.sequencefile import FORMAT
from formatlab.formats.sequencefile.header import CODEC_CLASSES

IO = "org.apache.hadoop.io."
MARKER = bytes(range(16))
SYNC = b"\xff" * 4 + MARKER
KEY_VALUE = {"key": "k", "value": "v"}
LAYOUTS = [("none", "block"), ("snappy", "block"), ("snappy", "record")]


def write(table, codec="none", **options):
    sink = pa.BufferOutputStream()
    writer = FORMAT.writer(sink, table.schema, CODECS[codec].at(), FORMAT.options(FORMAT.write_options, options))
    writer.write(table)
    writer.close()
    return sink.getvalue().to_pybytes()


def reader(data, **options):
    source = Input("test.seq", pa.BufferReader(data), len(data), CODECS["none"])
    return FORMAT.reader(source, FORMAT.read_options(**options))


def read(data, **query):
    table = reader(data).read(Query(**query))
    table.validate(full=True)
    return table


def vint(number):
    if -112 <= number < 128:
        return struct.pack("b", number)
    magnitude = ~number if number < 0 else number
    digits = magnitude.to_bytes(8, "big").lstrip(b"\0")
    return struct.pack("b", (-120 if number < 0 else -112) - len(digits)) + digits


def text(data):
    return vint(len(data)) + data


def header(key, value, codec=None, blocks=False):
    classes = b"".join(text((name if "." in name else IO + name).encode()) for name in (key, value))
    named = text(CODEC_CLASSES.get(codec, codec).encode()) if codec else b""
    return b"SEQ\x06" + classes + bytes([bool(codec), blocks]) + named + bytes(4) + MARKER


def record(key, value):
    return struct.pack(">ii", len(key) + len(value), len(key)) + key + value


def block(codec, count, *buffers):
    return SYNC + vint(count) + b"".join(text(bytes(pack(CODECS[codec].at(), buffer))) for buffer in buffers)
