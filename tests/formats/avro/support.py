"""Files built byte by byte, and the adapter called without `io`."""

import io
import json

import fastavro
import pyarrow as pa

import formatlab as fl
from formatlab.codecs import CODECS
from formatlab.formats import Input, Query
from formatlab.formats.avro import FORMAT

MARKER = bytes(range(100, 116))


def long(value):
    rest, out = (value << 1) ^ (value >> 63), bytearray()
    while rest > 127:
        out.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*out, rest])


def sized(data):
    return long(len(data)) + data


def record(name="R", **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": type_} for key, type_ in fields.items()]}


def array(items):
    return {"type": "array", "items": items}


def header(schema, codec="null"):
    text = schema if isinstance(schema, bytes) else json.dumps(schema).encode()
    entries = (b"avro.schema", text, b"avro.codec", codec.encode())
    return b"Obj\x01" + long(2) + b"".join(map(sized, entries)) + b"\0" + MARKER


def block(rows, data):
    return long(rows) + sized(data) + MARKER


def container(schema, *blocks, codec="null"):
    return header(schema, codec) + b"".join(block(*each) for each in blocks)


def reader(data):
    return FORMAT.reader(Input("test", pa.BufferReader(data), len(data), CODECS["none"]), None)


def read(data, **query):
    table = reader(data).read(Query(**query))
    table.validate(full=True)
    return table


def write(table, **options):
    sink = io.BytesIO()
    fl.write(table, sink, format="avro", **options)
    return sink.getvalue()


def their_file(schema, records, **options):
    sink = io.BytesIO()
    fastavro.writer(sink, schema, records, **options)
    return sink.getvalue()


def their_rows(data, reader_schema=None):
    return list(fastavro.reader(io.BytesIO(data), reader_schema))


def rows(table):
    return table.to_pylist(maps_as_pydicts="strict")
