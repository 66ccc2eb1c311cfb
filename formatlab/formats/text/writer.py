"""Writing CSV and JSON Lines: chunks are spelt and compressed on all cores."""

import re
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from formatlab.codecs import Bytes, Compression
from formatlab.codecs.streams import Compressor
from formatlab.errors import SchemaError
from formatlab.formats.base import NoOptions
from formatlab.formats.chunks import Chunker, ChunkWriter
from formatlab.formats.text.options import CsvWriteOptions, separator
from formatlab.formats.text.spelling import csv_rows, json_rows

_CHUNK_BYTES = 2 << 20
_COLUMN_BYTES = 16 << 10
"""Each column of a chunk costs a few Python calls, so a wide table gets larger chunks."""

_PLAIN_NAME = re.compile(r'(?!(?i:true|false|yes|no|nan|inf|infinity)\Z|.*\d{4})[^\W\d][^",;|\0-\x1f]*(?<!\s)')
"""A name that no reader takes for a value, trims or cuts. Any other is quoted."""


class _TextWriter(ChunkWriter):
    def __init__(
        self, file: pa.NativeFile, width: int, compression: Compression, top: bytes, spell: Callable[[pa.Table], Bytes]
    ) -> None:
        self._compressor = compressor = Compressor(compression, file)
        size = min(max(_CHUNK_BYTES, width * _COLUMN_BYTES), 16 * _CHUNK_BYTES)
        chunker = Chunker(size, rows=size // max(width, 1))  # nulls take no room until they are spelt
        super().__init__(compressor, chunker, lambda table, first_row: [compressor.pack(spell(table))])
        if top:
            compressor.write(compressor.pack(top))

    def close(self) -> None:
        super().close()
        self._compressor.close()


def csv_writer(
    file: pa.NativeFile, schema: pa.Schema, compression: Compression, options: CsvWriteOptions
) -> ChunkWriter:
    if not schema.names:
        raise SchemaError("CSV cannot hold a table without columns; choose another format")
    delimiter = separator(options.delimiter)
    header = chr(delimiter).join(_heading(name, chr(delimiter)) for name in schema.names) + "\n"
    return _TextWriter(file, len(schema), compression, header.encode(), partial(csv_rows, delimiter=delimiter))


def json_writer(file: pa.NativeFile, schema: pa.Schema, compression: Compression, options: NoOptions) -> ChunkWriter:
    return _TextWriter(file, len(schema), compression, b"", json_rows)


def _heading(name: str, delimiter: str) -> str:
    return name if _PLAIN_NAME.fullmatch(name) and delimiter not in name else '"' + name.replace('"', '""') + '"'
