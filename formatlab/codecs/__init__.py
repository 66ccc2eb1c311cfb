"""Bytes to bytes. Nothing here knows of tables."""

from formatlab.codecs.base import Bytes, Codec, Compression
from formatlab.errors import UsageError
from formatlab.registry import Registry

__all__ = ["CODECS", "Bytes", "Codec", "Compression", "parse_codec"]

CODECS: Registry[Codec] = Registry(
    "codec",
    {
        "none": "formatlab.codecs.none:CODEC",
        "snappy": "formatlab.codecs.snappy:CODEC",
        "gzip": "formatlab.codecs.gzip:CODEC",
        "bzip2": "formatlab.codecs.bzip2:CODEC",
        "zstd": "formatlab.codecs.zstd:CODEC",
        "lz4": "formatlab.codecs.lz4:CODEC",
        "lzo": "formatlab.codecs.lzo:CODEC",
        "deflate": "formatlab.codecs.deflate:CODEC",
        "xz": "formatlab.codecs.xz:CODEC",
        "brotli": "formatlab.codecs.brotli:CODEC",
    },
    aliases={
        "null": "none",
        "uncompressed": "none",
        "gz": "gzip",
        "bz2": "bzip2",
        "zstandard": "zstd",
        "zst": "zstd",
        "lz4_raw": "lz4",
        "zlib": "deflate",
        "lzma": "xz",
    },
)


def parse_codec(spelling: str) -> tuple[Codec, int | None]:
    """`zstd` or `zstd:9` as a codec and the level that was asked for."""
    name, colon, level = spelling.partition(":")
    try:
        asked = int(level) if colon else None
    except ValueError:
        raise UsageError(f"the level in {spelling!r} is not a whole number; write it as in zstd:9") from None
    return CODECS[name.strip()], asked
