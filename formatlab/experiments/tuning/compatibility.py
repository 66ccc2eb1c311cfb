"""Trying encodings on the libraries that the user reads with, in the versions that are installed."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from formatlab.experiments.tuning.layout import LARGE_PAGES
from formatlab.experiments.tuning.leaves import Banned, Leaf, alternatives, find_leaves, with_encodings
from formatlab.experiments.tuning.trials import encode
from formatlab.formats.parquet.writer import WriteOptions

_ROWS = 500

_Probe = tuple[Leaf, str]


def can_read(table: pa.Table, options: WriteOptions, readers: Sequence[str]) -> bool:
    """Whether all `readers` get the right values from the first rows, written with `options`."""
    from formatlab.experiments.readers import readable

    with tempfile.TemporaryDirectory(prefix="formatlab-tune-") as folder:
        path = Path(folder, "probe.parquet")
        path.write_bytes(encode(table[:_ROWS], options))
        return readable(path, table[:_ROWS], readers)


def unreadable_encodings(table: pa.Table, readers: Sequence[str], banned: Banned) -> set[tuple[str, str]]:
    """The pairs of a family and an encoding that a reader fails on. Where none does, one read tells."""
    examples = {leaf.values.type: leaf for leaf in find_leaves(table) if leaf.values.null_count < len(leaf.values)}
    probes = [(leaf, encoding) for leaf in examples.values() for encoding in alternatives(leaf.family, banned)]
    return {(leaf.family, encoding) for leaf, encoding in _failing(probes, readers)}


def _failing(probes: list[_Probe], readers: Sequence[str]) -> list[_Probe]:
    if not probes or _all_read(probes, readers):
        return []
    if len(probes) == 1:
        return probes
    # Readers lack whole encodings more often than single pairs, so those are told apart first.
    encodings = list(dict.fromkeys(encoding for _, encoding in probes))
    by_encoding = [[probe for probe in probes if probe[1] == encoding] for encoding in encodings]
    parts = by_encoding if len(encodings) > 1 else [probes[::2], probes[1::2]]
    return [probe for part in parts for probe in _failing(part, readers)]


def _all_read(probes: list[_Probe], readers: Sequence[str]) -> bool:
    columns, encodings = {}, {}
    for number, (leaf, encoding) in enumerate(probes):
        values = leaf.values.drop_null()[: _ROWS - 1]
        columns[f"c{number}"] = pa.chunked_array([*values.chunks, pa.nulls(_ROWS - len(values), values.type)])
        encodings[f"c{number}"] = encoding
    return can_read(pa.table(columns), with_encodings(WriteOptions(**LARGE_PAGES), encodings), readers)
