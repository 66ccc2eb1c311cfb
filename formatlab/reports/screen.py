"""The terminal's screen, as lines of at most 80 columns."""

import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from formatlab.reports import words
from formatlab.reports.command import apply_command, wrapped
from formatlab.reports.entries import label_of
from formatlab.reports.findings import Findings
from formatlab.reports.overview import overview

WIDTH = 80
_MARKS = {"best": "*", "tie": "=", "lossy": "!", "barred": "x"}
_KEY = {"best": "best", "tie": "tied", "lossy": "changed data", "barred": "cannot win"}


class Line(NamedTuple):
    text: str
    style: str = ""
    """As Rich names them."""


def screen(findings: Findings, folder: Path, *, every_cell: bool = False) -> list[Line]:
    decision, cluster = findings.decision, findings.cluster
    most = None if every_cell else 3
    lossy = any(entry.cell.lossless is False for entry in findings.entries)
    blocks = [
        [
            *_prose(f"{findings.results.dataset.name}: {findings.subject}", "dim"),
            *_prose(f"{decision.headline} (goal: {decision.goal})", "bold green" if decision.cell else "bold red"),
            *_prose(f"{decision.reason} {decision.comparison}"),
            *_items(decision.would_change, most),
        ],
        [*_prose(findings.survival, "yellow" if lossy else ""), *_table(findings, every_cell)],
        _hazards(findings, every_cell),
        [
            *(_prose(f"Do you need a cluster? {cluster.verdict} {' '.join(cluster.in_brief)}") if cluster else []),
            *_prose(" ".join(findings.estimates), "dim"),
            *_items([*decision.caveats, *findings.gaps], most, "yellow"),
        ],
        [Line(words.visible(line), "bold") for line in wrapped(apply_command(findings, folder), WIDTH)],
    ]
    return [line for block in blocks if block for line in (Line(""), *block)][1:]


def _prose(text: str, style: str = "", first: str = "") -> list[Line]:
    lines = textwrap.wrap(
        words.visible(text), WIDTH, initial_indent=first, subsequent_indent=" " * len(first), break_on_hyphens=False
    )
    return [Line(line, style) for line in lines]


def _items(texts: list[str], most: int | None, style: str = "") -> list[Line]:
    if most is not None:
        rest = len(texts) - most
        texts = [words.shortened(text, 2 * WIDTH - 10) for text in texts]
        texts = [*texts[:most], f"{rest} more in the report."] if rest > 1 else texts
    return [line for text in texts for line in _prose(text, style, "- ")]


def _hazards(findings: Findings, every_cell: bool) -> list[Line]:
    heading, *changes = findings.hazards
    shown = changes if every_cell else changes[:3]
    if len(shown) < len(changes):
        heading = f"{heading.removesuffix(':')}. Of the {len(changes)} changes at fault (--all shows each):"
    return [*_prose(heading, "yellow" if changes else ""), *_items(shown, None if every_cell else len(shown))]


def _table(findings: Findings, every_cell: bool) -> list[Line]:
    entries = findings.entries if every_cell else findings.shortlist
    shown = {entry.cell.format for entry in entries}
    table = overview(findings, entries)
    rows = [["", "Size", "Of input", "Write", "Read", "Projection", "Memory"]]
    rows += [[words.visible(value.text) for value in row[:7]] for row in table.rows]
    longest, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    if longest > WIDTH - 2 - sum(widths) - len(widths):  # these two headings are wider than their figures
        rows[0][2], rows[0][5] = "%", "Project"
        longest, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    room = min(WIDTH - 2 - sum(widths) - len(widths), longest + 1)
    gap = " " * min(2, (WIDTH - 2 - room - sum(widths)) // len(widths))

    standings = [findings.standing(entry) for entry in entries]
    lines = []
    for (label, *figures), standing in zip(rows, ["heading", *standings], strict=True) if entries else ():
        style = {"heading": "dim", "best": "bold", "lossy": "yellow"}.get(standing, "")
        mark = _MARKS.get(standing, " ")
        if len(label) > room:  # variants differ at the end of their labels, so none is cut
            lines += _prose(label, style, f"{mark} ")
            mark, label = " ", ""
        aligned = (figure.rjust(width) for figure, width in zip(figures, widths, strict=True))
        lines.append(Line(gap.join([f"{mark} {label.ljust(room)}", *aligned]), style))
    lines += _unmeasured(findings, shown, every_cell)
    if entries:
        key = [f"{mark} {_KEY[standing]}" for standing, mark in _MARKS.items() if standing in standings]
        key += [f"{len(findings.entries) - len(entries)} more with --all"] if entries != findings.entries else []
        key += ["% is of the input"] if "%" in rows[0] else []
        lines += _prose(", ".join([*key, "projection is bytes read"]), "dim", "  ")
    return lines


def _unmeasured(findings: Findings, shown: Iterable[str], every_cell: bool) -> Iterator[Line]:
    """Cells without figures: all of them, or one for each format that would otherwise be missing."""
    seen = set(shown)
    cells = [cell for cell in findings.results.cells if cell.status != "ok" or cell.size_bytes is None]
    for cell in sorted(cells, key=lambda cell: cell.status != "failed"):
        if every_cell or cell.format not in seen:
            seen.add(cell.format)
            text = f"{label_of(cell)} {'not measured' if cell.status == 'ok' else cell.status}"
            text = words.visible(f"{text}: {cell.reason}" if cell.reason else text)
            yield from _prose(text if every_cell else words.shortened(text, WIDTH - 2), "dim", "x ")
