"""Results as flat rows, for pandas and `results.csv`."""

import json
from typing import Any

from formatlab.experiments.results import Cell, Measure, Results
from formatlab.experiments.statistics import estimate

_FACTS = ("tuned", "status", "reason", "lossless", "splittable", "pieces_read", "rows_measured")
_SIZES = ("size_bytes", "size_margin", "shuffled_size_bytes")
_FIGURES = ("seconds", "seconds_low", "seconds_high", "rows_timed", "cache")
_EXTRAS = {
    "write": ("peak_memory_bytes",),
    "read": ("peak_memory_bytes", "file_bytes", "bytes_read", "read_calls"),
    "projection": ("file_bytes", "bytes_read", "read_calls"),
    "filter": ("file_bytes", "bytes_read", "read_calls"),
}


def cell_rows(results: Results) -> list[dict[str, Any]]:
    """One row a cell, all with the same keys. Sizes and seconds are for the whole input, counts for the timed file."""
    return [_row(cell, results) for cell in results.cells]


def _row(cell: Cell, results: Results) -> dict[str, Any]:
    row: dict[str, Any] = {"format": cell.format, "codec": cell.codec, "level": cell.level}
    row["options"] = json.dumps(cell.options, ensure_ascii=False) if cell.options else ""
    row |= {name: getattr(cell, name) for name in (*_FACTS, *_SIZES)}
    for operation, extras in _EXTRAS.items():
        row |= _figures(operation, getattr(cell, operation), extras, results.dataset.rows)
    for operation, asked, others in (
        ("projection", results.method.projections, cell.other_projections),
        ("filter", results.method.filters, cell.other_filters),
    ):
        for index in range(len(asked) - 1):
            measure = others[index] if index < len(others) else None
            row |= _figures(f"{operation}{index + 2}", measure, _EXTRAS[operation], results.dataset.rows)
    return row


def _figures(prefix: str, measure: Measure | None, extras: tuple[str, ...], rows: int) -> dict[str, Any]:
    names = [f"{prefix}_{name}" for name in (*_FIGURES, *extras)]
    if measure is None:
        return dict.fromkeys(names)
    values = (*estimate(measure, rows), measure.rows, measure.cache, *(getattr(measure, name) for name in extras))
    return dict(zip(names, values, strict=True))
