"""The facts that every report states, worked out once."""

from collections import defaultdict
from dataclasses import dataclass

from formatlab.experiments.results import Results
from formatlab.reports import words
from formatlab.reports.choices import Choices
from formatlab.reports.costs import Cluster, cluster_verdict
from formatlab.reports.decision import Recommendation, decide
from formatlab.reports.entries import Entry, entries_of, label_of, stock_reads, title_of
from formatlab.units import counted

SHORTLIST = 8


@dataclass(frozen=True)
class Findings:
    results: Results
    choices: Choices
    decision: Recommendation
    entries: list[Entry]
    """Best first, then those that cannot win."""
    shortlist: list[Entry]
    """The winner, the runner-up and the best of each format."""
    subject: str
    """The measured table in a line."""
    survival: str
    hazards: list[str]
    cluster: Cluster | None
    estimates: list[str]
    gaps: list[str]
    """What went wrong or was skipped."""

    @property
    def formats(self) -> list[str]:
        return list(dict.fromkeys(cell.format for cell in self.results.cells))

    def standing(self, entry: Entry) -> str:
        """`best`, `tie`, `lossy`, `barred` or nothing."""
        ranking = self.decision.ranking
        if entry in self.decision.excluded:
            return "lossy" if entry.cell.lossless is False else "barred"
        return "best" if entry is ranking.winner else "tie" if entry in ranking.ties else ""


def find(results: Results, choices: Choices) -> Findings:
    entries = entries_of(results)
    decision = decide(results, entries, choices)
    scores = decision.ranking.scores
    entries = [*scores, *sorted((entry for entry in entries if entry not in scores), key=lambda entry: entry.size)]
    dataset = results.dataset
    rows = words.marked(counted(dataset.rows, "row"), dataset.rows_estimated)
    return Findings(
        results=results,
        choices=choices,
        decision=decision,
        entries=entries,
        shortlist=_shortlist(entries),
        subject=f"{rows}, {counted(len(dataset.columns), 'column')}, {words.size(dataset.source_bytes)}",
        survival=_survival(entries, dataset.rows),
        hazards=_hazards(results, decision.ranking.winner),
        cluster=cluster_verdict(results, decision.ranking.winner, choices),
        estimates=_estimates(results, entries),
        gaps=_gaps(results),
    )


def _shortlist(entries: list[Entry]) -> list[Entry]:
    best_of_format = {entry.cell.format: entry for entry in reversed(entries)}
    chosen = {*entries[:2], *best_of_format.values()}
    chosen.update([entry for entry in entries if entry not in chosen][: max(0, SHORTLIST - len(chosen))])
    return [entry for entry in entries if entry in chosen]


def _survival(entries: list[Entry], rows: int) -> str:
    checked = [entry for entry in entries if entry.cell.lossless is not None]
    lossy = [entry for entry in checked if not entry.cell.lossless]
    if not checked:
        return "No file was read back and compared."
    if not lossy:
        cells = f"all {len(checked)} cells" if len(checked) > 1 else "the one cell"
        rest = f" {len(entries) - len(checked)} more went unchecked." if len(checked) < len(entries) else ""
        what = "All sampled data" if any(entry.cell.rows_measured < rows for entry in checked) else "All data"
        return f"{what} survived: {cells} kept every value, type and the order.{rest}"
    why = f" {lossy[0].label}: {words.sentence(words.shortened(why, 160))}" if (why := lossy[0].cell.reason) else ""
    names = words.listed((entry.label for entry in lossy), 3)
    return f"Data changed in {len(lossy)} of {counted(len(checked), 'cell')}, which cannot win: {names}.{why}"


def _hazards(results: Results, winner: Entry | None) -> list[str]:
    """A sentence on the winner's format, or on all if there is no winner, then one for each harmful change."""
    reads = [read for read in stock_reads(results) if winner is None or read.format == winner.cell.format]
    subject = f"stock reads{f' of {title_of(winner.cell.format)}' if winner else ''} after a schema change"
    if not reads:
        return [f"No {subject} were tried."]
    silent = [read for read in reads if read.outcome == "silent"]
    if not silent:
        return [f"None of {len(reads)} {subject} was silently wrong."]
    changes = defaultdict(list)
    for read in silent:
        changes[read.change].append(read)
    lines = [f"{len(silent)} of {len(reads)} {subject} were silently wrong:"]
    for change, cases in changes.items():
        example = f": {cases[0].detail}" if cases[0].detail else ""
        lines.append(f"{change} ({', '.join(dict.fromkeys(read.reader for read in cases))}){example}")
    return lines


def _estimates(results: Results, entries: list[Entry]) -> list[str]:
    lines = ["The row count is estimated from a sample."] if results.dataset.rows_estimated else []
    sampled = [work.measure.rows for entry in entries for work in (entry.write, entry.read) if work and work.scaled]
    parts = []
    if sampled:
        parts.append(f"times are scaled up from samples of {words.span(sampled)} rows")
    if margin := max((entry.cell.size_margin for entry in entries), default=0):
        parts.append(f"sizes have margins of up to {words.percent(margin)}")
    lines += [f"~ marks an estimate: {', and '.join(parts)}."] if parts else []
    return lines + (["> marks a memory peak from far fewer rows."] if any(entry.few_rows for entry in entries) else [])


def _gaps(results: Results) -> list[str]:
    lines = ["The run was interrupted, so this is only what it had measured."] if results.method.interrupted else []
    if failed := [label_of(cell) for cell in results.cells if cell.status == "failed"]:
        lines.append(f"{counted(len(failed), 'cell')} failed: {words.listed(failed, 3)}.")
    skipped = (text if "skipped" in text.lower() else f"Skipped: {text}" for text in results.skipped)
    return [*lines, *map(words.sentence, [*(f"Warning: {text}" for text in results.warnings), *skipped])]
