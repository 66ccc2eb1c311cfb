"""ORC, through pyarrow."""

import pyarrow as pa
from pyarrow import types as is_

from formatlab.formats.base import Format
from formatlab.formats.orc.reader import OrcReader
from formatlab.formats.orc.writer import WriteOptions, open_writer
from formatlab.schema.mapping import Storage

_FLAT = {
    *(pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64(), pa.float32(), pa.float64()),
    *(pa.string(), pa.binary(), pa.date32(), pa.timestamp("ns"), pa.timestamp("ns", "UTC")),
}


def _holds(type_: pa.DataType) -> bool:
    if is_.is_decimal128(type_):
        return bool(0 <= type_.scale <= type_.precision)
    if is_.is_map(type_):
        return not type_.keys_sorted
    if is_.is_struct(type_):
        return bool(type_.num_fields)
    return is_.is_list(type_) or (not isinstance(type_, pa.BaseExtensionType) and type_ in _FLAT)


FORMAT = Format(
    name="orc",
    title="ORC",
    suffixes=(".orc",),
    libraries=("pyarrow",),
    reader=OrcReader,
    storage=lambda options: Storage(_holds, keeps_required=False),
    writer=open_writer,
    write_options=WriteOptions,
    magic=(b"ORC",),
    codecs=("none", "snappy", "gzip", "zstd", "lz4", "deflate"),
    default_codec="zstd",
    fixed_levels=True,
    columnar=True,
)
