"""When the input's real trouble is that it is cut into many small files or tiny row groups."""

import os
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from formatlab.experiments.sampling import Sample
from formatlab.experiments.tuning.trials import encode, stored
from formatlab.formats import FORMATS
from formatlab.formats.parquet.writer import WriteOptions
from formatlab.io.failures import naming
from formatlab.io.reading import make_request
from formatlab.io.recognise import open_piece
from formatlab.io.sources import find_pieces

_SMALL_ROWS = 50_000
_MEASURED_BYTES = 16 << 20
_MEASURED_PARTS = 16
_WORTH_SAYING = 0.1


def on_files(sample: Sample) -> list[str]:
    rows = sample.rows // max(sample.files, 1)
    if sample.files < 2 or (excess := _excess(sample.table, rows, files=True)) < _WORTH_SAYING:
        return []
    return [
        f"The input is {sample.files:,} files of about {rows:,} rows. As plain Parquet, files that small take "
        f"{excess:.0%} more space than the same rows together. Convert them into one file."
    ]


def on_row_groups(source: Any, sample: Sample, read_options: Mapping[str, Any]) -> list[str]:
    """Judged by the first file. A stream that has been read is not opened again."""
    first = source[0] if isinstance(source, list | tuple) else source
    if first == "-" or not isinstance(first, str | os.PathLike):
        return []
    options = dict(read_options)
    piece = find_pieces(first, options.pop("storage_options", None))[0]
    request = make_request(**options)
    with naming(piece.name), open_piece(piece, request.format, request.options) as opened:
        layout = opened.reader.layout() if opened.format is FORMATS["parquet"] else None
    if not layout or not layout.rows or not layout.blocks or layout.blocks < 2:
        return []
    rows = layout.rows // layout.blocks
    if (excess := _excess(sample.table, rows, files=False)) < _WORTH_SAYING:
        return []
    return [
        f"The input's row groups hold about {rows:,} rows. As plain Parquet, groups that small take "
        f"{excess:.0%} more space than large ones. Converting the input joins them."
    ]


def _excess(table: pa.Table, rows: int, files: bool) -> float:
    """How much larger the start of a table is in files or row groups of so many `rows` than in one piece."""
    table = table[: max(int(table.num_rows * _MEASURED_BYTES / max(table.nbytes, 1)), 2 * rows)]
    if not 0 < rows < min(_SMALL_ROWS, table.num_rows):
        return 0.0
    table, options = stored(table), WriteOptions()
    starts = range(0, table.num_rows - rows + 1, rows)
    parts = [table[start : start + rows] for start in starts[:: len(starts) // _MEASURED_PARTS + 1]]
    shared = 0 if files else encode(table[:0], options).size
    apart = sum(encode(part, options).size - shared for part in parts) / (len(parts) * rows)
    return float(apart / ((encode(table, options).size - shared) / table.num_rows) - 1)
