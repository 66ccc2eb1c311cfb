"""The table of main figures, which the screen and the reports share, and the values that other tables repeat."""

from collections.abc import Sequence

from formatlab.reports import words
from formatlab.reports.document import Table, Value
from formatlab.reports.entries import Entry, Work
from formatlab.reports.findings import Findings

# Okabe and Ito's colours, then three of Paul Tol's: both sets are made for colour-blind readers.
_COLOURS = (
    *("#6b7280", "#e69f00", "#cc79a7", "#d55e00", "#0072b2", "#009e73", "#56b4e9"),
    *("#332288", "#999933", "#882255"),
)
ABSENT = Value(words.ABSENT, tone="quiet")


def colours(findings: Findings) -> dict[str, str]:
    return {format: _COLOURS[i % len(_COLOURS)] for i, format in enumerate(findings.formats)}


def name_value(findings: Findings, entry: Entry) -> Value:
    badge = findings.standing(entry).replace("barred", "cannot win")
    return Value(entry.label, colour=colours(findings)[entry.cell.format], badge=badge)


def time_value(work: Work | None) -> Value:
    return Value(work.time_text, work.time.median) if work else ABSENT


def bytes_value(work: Work | None) -> Value:
    return Value(work.bytes_text, work.bytes) if work and work.bytes is not None else ABSENT


def memory_value(entry: Entry, *works: Work | None) -> Value:
    """The highest peak. `>` marks one that was reached on far fewer rows than other cells had."""
    peaks = [peak for work in works if work and (peak := work.measure.peak_memory_bytes) is not None]
    return Value(">" * entry.few_rows + words.size(max(peaks)), max(peaks)) if peaks else ABSENT


def score_value(findings: Findings, entry: Entry) -> Value:
    score = findings.decision.ranking.scores.get(entry)
    return Value(words.number(score.median), score.median) if score else ABSENT


def overview(findings: Findings, entries: Sequence[Entry]) -> Table:
    source = findings.results.dataset.source_bytes
    rows = [
        [
            name_value(findings, entry),
            Value(entry.size_text, entry.size),
            Value(words.percent(entry.size / source), entry.size) if source else ABSENT,
            time_value(entry.write),
            time_value(entry.read),
            bytes_value(entry.projection),
            memory_value(entry, entry.write, entry.read),
            score_value(findings, entry),
        ]
        for entry in entries
    ]
    return Table(["Cell", "Size", "Of input", "Write", "Read", "Projection reads", "Peak memory", "Score"], rows)
