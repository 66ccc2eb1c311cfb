"""The header of a SequenceFile, version 6.

'SEQ' 06 | Text key class | Text value class | byte compressed | byte in blocks | Text codec class, if compressed
| i32 n | n x (Text name, Text value) | 16-byte marker
"""

from collections.abc import Mapping
from dataclasses import dataclass

from formatlab.codecs import CODECS, Codec
from formatlab.errors import DataError, LimitError
from formatlab.formats.base import Input
from formatlab.formats.sequencefile.cursor import Cursor, damaged, vint
from formatlab.limits import MAX_COLUMNS

MAGIC = b"SEQ\x06"

_HADOOP = "org.apache.hadoop.io.compress."
CODEC_CLASSES = {
    "snappy": _HADOOP + "SnappyCodec",
    "gzip": _HADOOP + "GzipCodec",
    "bzip2": _HADOOP + "BZip2Codec",
    "zstd": _HADOOP + "ZStandardCodec",
    "lz4": _HADOOP + "Lz4Codec",
    "lzo": "com.hadoop.compression.lzo.LzoCodec",
    "deflate": _HADOOP + "DefaultCodec",
}
# By simple name, because aircompressor and others have the same codecs in packages of their own.
_CODEC_NAMES = {
    **{class_name.rpartition(".")[2]: name for name, class_name in CODEC_CLASSES.items()},
    "DeflateCodec": "deflate",
    "ZstdCodec": "zstd",
    "JdkGzipCodec": "gzip",
}


@dataclass(frozen=True)
class Header:
    key_class: str
    value_class: str
    codec_class: str | None
    in_blocks: bool
    metadata: Mapping[str, str]
    marker: bytes

    @property
    def sync(self) -> bytes:
        """What stands before each block, and now and then between records."""
        return b"\xff\xff\xff\xff" + self.marker

    @property
    def codec(self) -> Codec:
        if self.codec_class is None:
            return CODECS["none"]
        if name := _CODEC_NAMES.get(self.codec_class.rpartition(".")[2]):
            return CODECS[name]
        raise DataError(
            f"the header, at byte 0, names the unknown codec {self.codec_class[:200]!r};"
            f" write the file with one of {', '.join(CODEC_CLASSES)}"
        )

    def encode(self) -> bytes:
        parts = [MAGIC, _text(self.key_class), _text(self.value_class)]
        parts.append(bytes([self.codec_class is not None, self.in_blocks]))
        if self.codec_class is not None:
            parts.append(_text(self.codec_class))
        parts.append(len(self.metadata).to_bytes(4, "big"))
        parts += (_text(name) + _text(value) for name, value in sorted(self.metadata.items()))
        return b"".join((*parts, self.marker))


def _text(text: str) -> bytes:
    data = text.encode()
    return vint(len(data)) + data


def read_header(source: Input) -> tuple[Header, int]:
    """The header, and the offset at which it ends."""
    cursor = Cursor(source, 0, source.size)
    magic = bytes(cursor.take(4))
    if magic[:3] != MAGIC[:3]:
        raise DataError("not a SequenceFile: 'SEQ' is missing at byte 0; check the file's format")
    if magic != MAGIC:
        raise DataError(f"byte 3 says SequenceFile version {magic[3]}, and only 6 is read; rewrite it with Hadoop")
    key_class, value_class = cursor.text(), cursor.text()
    compressed, in_blocks = cursor.take(2)
    if not in_blocks <= compressed <= 1:
        raise damaged(cursor.at - 2, "the compression flags are invalid")
    codec_class = cursor.text() if compressed else None
    entries = int.from_bytes(cursor.take(4), "big")
    if entries > MAX_COLUMNS:
        raise LimitError(
            f"at byte {cursor.at - 4}: {entries:,} metadata entries are past the limit of {MAX_COLUMNS:,};"
            " check that the file is intact"
        )
    metadata = {cursor.text(): cursor.text() for _ in range(entries)}
    return Header(key_class, value_class, codec_class, bool(in_blocks), metadata, bytes(cursor.take(16))), cursor.at
