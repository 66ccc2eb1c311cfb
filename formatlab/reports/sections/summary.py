"""The decision, and the rules of thumb."""

from pathlib import Path

from formatlab.reports import words
from formatlab.reports.command import apply_command, wrapped
from formatlab.reports.document import Block, Bullets, Code, Figures, Section, Table, Text, Tone, Value
from formatlab.reports.findings import Findings
from formatlab.reports.overview import overview
from formatlab.reports.rules import rules_of_thumb

_TONES: dict[str, Tone] = {"held": "good", "did not hold": "bad", "too close": "unsure", "not tested": "quiet"}


def decision(findings: Findings, folder: Path) -> Section:
    decided, cluster = findings.decision, findings.cluster
    readers = f", and {words.listed(decided.readers)} must read it" if decided.readers else ""
    blocks: list[Block] = [Text(f"{decided.reason} {decided.comparison}".strip(), "lead")]
    if winner := decided.ranking.winner:
        works = {"to write": winner.write, "to read": winner.read}
        figures = [Value(winner.size_text, note=f"stored, from {words.size(findings.results.dataset.source_bytes)}")]
        figures += [Value(work.time_text, note=what) for what, work in works.items() if work]
        if winner.projection and winner.projection.bytes is not None:
            figures.append(Value(winner.projection.bytes_text, note="read for a projection"))
        blocks += [Figures(figures), Code(wrapped(apply_command(findings, folder), 100))]
    if findings.shortlist:
        rule = f"The goal is {decided.goal}{readers}. {decided.rule}" if winner else ""
        cell = "A cell is one format with one codec and its settings."
        blocks += [overview(findings, findings.shortlist), Text(" ".join([cell, rule, *findings.estimates]), "note")]
    if decided.would_change:
        blocks += [Text("What would change the answer", "heading"), Bullets(decided.would_change)]
    hazard, *changes = findings.hazards
    if changes:
        examples = [*changes[:3], *([f"{len(changes) - 3} more, under Schema changes."] if changes[3:] else [])]
        blocks += [Text("Silent hazards", "heading"), Text(hazard), Bullets(examples)]
    checks = [findings.survival, *([] if changes else [hazard])]
    checks += [f"Do you need a cluster? {cluster.verdict} {cluster.reasons[0]}"] if cluster else []
    blocks += [Text("Before you commit", "heading"), Bullets([*checks, *decided.caveats, *findings.gaps])]
    return Section("Decision", decided.headline, blocks)


def rules(findings: Findings) -> Section | None:
    tried = rules_of_thumb(findings)
    if all(rule.verdict == "not tested" for rule in tried):
        return None
    rows = [[Value(rule.claim), Value(rule.verdict, tone=_TONES[rule.verdict]), Value(rule.evidence)] for rule in tried]
    note = "A rule gets the verdict of at least half of its comparisons. One within the noise is too close to count."
    table = Table(["Rule", "Verdict", "Figures"], rows)
    return Section("Rules of thumb", "Rules of thumb, on your data", [table, Text(note, "note")])
