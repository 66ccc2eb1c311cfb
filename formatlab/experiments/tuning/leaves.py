"""A table's leaves, which Parquet encodes one by one, and the encodings that each may have."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow as pa
from pyarrow import types as is_

from formatlab.formats.parquet.writer import WriteOptions, leaf_paths
from formatlab.io.plan import plan_columns
from formatlab.schema import arrays

DICTIONARY = "RLE_DICTIONARY"
_DELTA, _SPLIT, _PLAIN = "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT", "PLAIN"
_BYTES = ("DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", _PLAIN)

ENCODINGS: Mapping[str, tuple[str, ...]] = {
    **dict.fromkeys(("integer", "decimal", "date", "time", "timestamp", "duration"), (_DELTA, _SPLIT, _PLAIN)),
    **dict.fromkeys(("text", "binary"), _BYTES),
    **dict.fromkeys(("fixed binary", "wide decimal", "float16"), (_PLAIN,)),
    "unsigned": (_DELTA, _PLAIN),
    "float": (_SPLIT, _PLAIN),
    "boolean": ("RLE", _PLAIN),
}
"""By family, the alternatives to a dictionary that pyarrow, DuckDB, Polars and Spark all read, the likeliest first.

The tests try every pair on each reader. Spark fails on split unsigned integers, and DuckDB and Polars on split
fixed-length values, which is what a decimal is unless it is stored as an integer. A category keeps its dictionary,
which holds the order of its values.
"""

Banned = Collection[tuple[str, str]]
"""Pairs of a family and an encoding."""

_DICTIONARY_BYTES = 16 << 20


@dataclass(frozen=True, eq=False)
class Leaf:
    path: str
    family: str
    values: pa.ChunkedArray
    """Without the lists and structs around them, which cost the same under every encoding."""


def alternatives(family: str, banned: Banned) -> list[str]:
    return [encoding for encoding in ENCODINGS.get(family, ()) if (family, encoding) not in banned]


def find_leaves(table: pa.Table) -> list[Leaf]:
    """The leaves of a table in its stored schema. Those that share a path are left out."""
    families = plan_columns(table.schema)
    values = (
        pa.chunked_array(chunks)
        for column in table.columns
        for chunks in zip(*map(_flattened, column.chunks or [pa.nulls(0, column.type)]), strict=True)
    )
    leaves = (Leaf(path, families[path], each) for path, each in zip(leaf_paths(table.schema), values, strict=True))
    return [leaf for leaf in leaves if leaf.family != "ambiguous"]


def _flattened(array: pa.Array) -> Iterator[pa.Array]:
    if is_.is_nested(array.type):
        for child in array.flatten() if is_.is_struct(array.type) else [arrays.list_parts(array)[1]]:
            yield from _flattened(child)
    else:
        yield array


def with_encodings(options: WriteOptions, encodings: Mapping[str, str]) -> WriteOptions:
    """`options` with these encodings by path, and with the settings that all trials of encodings assume."""
    return replace(
        options,
        column_encoding={path: encoding for path, encoding in encodings.items() if encoding != DICTIONARY},
        dictionary_pagesize_limit=_DICTIONARY_BYTES,
        store_decimal_as_integer=True,
    )
