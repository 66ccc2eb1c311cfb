"""results.csv: one row a cell."""

import csv
import io
import json

from formatlab.experiments.summary import cell_rows
from formatlab.reports import words
from formatlab.reports.findings import Findings


def render(findings: Findings) -> str:
    scores = {id(entry.cell): score.median for entry, score in findings.decision.ranking.scores.items()}
    cells = zip(findings.results.cells, cell_rows(findings.results), strict=True)
    rows = [row | {"score": scores.get(id(cell))} for cell, row in cells]
    names = list(dict.fromkeys(name for row in rows for name in row)) or ["format", "codec"]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [names, *([_inert(row.get(name)) for name in names] for row in rows)]
    )
    return text.getvalue()


def _inert(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    text = words.visible(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
