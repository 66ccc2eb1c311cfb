"""What each column takes in a columnar file."""

from formatlab.reports.entries import Entry
from formatlab.reports.findings import Findings


def stored_bytes(entry: Entry) -> dict[str, float]:
    """Each column's share of the cell's size for the whole input."""
    counted = entry.cell.column_bytes or {}
    total = sum(counted.values())
    if not total:
        return {}
    growth = entry.size / total if entry.size_estimated else 1.0
    return {name: count * growth for name, count in counted.items()}


def column_bits(findings: Findings) -> tuple[Entry | None, dict[str, float]]:
    """The best-placed cell that states its columns' sizes, and the bits that a value takes in each."""
    rows = findings.results.dataset.rows
    for entry in findings.entries if rows else ():
        if stored := stored_bytes(entry):
            return entry, {name: 8 * count / rows for name, count in stored.items()}
    return None, {}
