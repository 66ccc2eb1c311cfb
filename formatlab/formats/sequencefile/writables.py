"""Hadoop's Writable classes: how each lays out its bytes, and the Arrow type that holds it."""

from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Writable:
    type: pa.DataType
    width: int | None = None
    """The size of a big-endian value of fixed size."""
    prefix: int | None = None
    """For a run of bytes, the size of the length in front of it: 0, 4 or `VINT`. With neither, the value is a vint."""


VINT = -1

LONG = Writable(pa.int64(), width=8)
TEXT = Writable(pa.string(), prefix=VINT)
NULL = Writable(pa.null(), width=0)
OPAQUE = Writable(pa.binary(), prefix=0)
"""Any other class: the bytes that it wrote."""

_HADOOP = "org.apache.hadoop.io."
_HIVE = "org.apache.hadoop.hive.serde2.io."

_WRITTEN = {
    _HADOOP + "NullWritable": NULL,
    _HADOOP + "BooleanWritable": Writable(pa.bool_(), width=1),
    _HADOOP + "ByteWritable": Writable(pa.int8(), width=1),
    _HADOOP + "ShortWritable": Writable(pa.int16(), width=2),
    _HADOOP + "IntWritable": Writable(pa.int32(), width=4),
    _HADOOP + "LongWritable": LONG,
    _HADOOP + "FloatWritable": Writable(pa.float32(), width=4),
    _HADOOP + "DoubleWritable": Writable(pa.float64(), width=8),
    _HADOOP + "Text": TEXT,
    _HADOOP + "BytesWritable": Writable(pa.binary(), prefix=4),
}
_READ = {
    **_WRITTEN,
    _HADOOP + "VIntWritable": Writable(pa.int32()),
    _HADOOP + "VLongWritable": Writable(pa.int64()),
    **{_HIVE + name: _WRITTEN[_HADOOP + name] for name in ("ByteWritable", "ShortWritable", "DoubleWritable")},
    "org.apache.hadoop.hbase.io.ImmutableBytesWritable": _WRITTEN[_HADOOP + "BytesWritable"],
}


def class_of(kind: pa.DataType) -> str:
    """The class to write a type as, or nothing. Dates, times and durations are written as counts of their units."""
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        kind = pa.int32() if kind.bit_width == 32 else pa.int64()
    return next((name for name, writable in _WRITTEN.items() if writable.type == kind), "")


def writable_of(class_name: str) -> Writable:
    return _READ.get(class_name, OPAQUE)
