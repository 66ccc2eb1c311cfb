"""The report's sections, in order. One that has nothing to show is left out."""

from pathlib import Path

from formatlab.reports.document import Document
from formatlab.reports.findings import Findings
from formatlab.reports.sections import compression, cost, method, speed, summary, survival


def document(findings: Findings, folder: Path) -> Document:
    sections = [
        summary.decision(findings, folder),
        speed.trade_offs(findings),
        speed.queries(findings),
        speed.memory(findings),
        summary.rules(findings),
        speed.matrix(findings),
        compression.columns(findings),
        compression.tuning(findings),
        survival.evolution(findings),
        survival.readers(findings),
        survival.damage(findings),
        cost.cost(findings),
        method.method(findings),
    ]
    results = findings.results
    return Document(
        title=f"How to store {results.dataset.name}",
        subtitle=f"{findings.subject}. Measured on {results.environment.created[:10]} with formatlab.",
        sections=[section for section in sections if section],
    )
