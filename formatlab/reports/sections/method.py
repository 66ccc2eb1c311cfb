"""How the figures were made, and how to make them again."""

from formatlab.reports import words
from formatlab.reports.document import Block, Bullets, Code, Details, Section, Text, text_table
from formatlab.reports.entries import option_text
from formatlab.reports.findings import Findings
from formatlab.units import counted


def method(findings: Findings) -> Section:
    results = findings.results
    run, machine, dataset = results.method, results.environment, results.dataset
    cache = "cold: each file left the page cache before a read" if run.cold else "warm: files were in the page cache"
    budget = f"with a budget of {words.duration(run.budget_seconds)}" if run.budget_seconds else "measuring every row"
    facts = [
        f"Each cell ran on {counted(run.threads, 'thread')}, in a worker process, after a warm-up.",
        f"Timings are {cache}.",
        f"The run took {words.duration(run.elapsed_seconds)}, {budget}.",
        *findings.estimates,
        *map(words.sentence, dataset.notes),
    ]
    memory = f", {words.size(machine.memory_bytes)} of memory" if machine.memory_bytes else ""
    environment = [
        ["Machine", f"{machine.processor}, {counted(machine.cores, 'core')}{memory}"],
        ["System", f"{machine.system}, Python {machine.python}, formatlab {machine.formatlab}"],
        ["Libraries", ", ".join(f"{name} {version}" for name, version in machine.libraries.items())],
        ["Time", machine.created],
        ["Input's fingerprint", dataset.fingerprint],
    ]
    blocks: list[Block] = [Bullets(facts), text_table(["Environment", ""], environment)]
    settings = [
        [
            entry.label,
            words.ABSENT if entry.cell.level is None else str(entry.cell.level),
            f"{entry.cell.rows_measured:,}",
            ", ".join(entry.cell.libraries),
            words.shortened(", ".join(option_text(*pair) for pair in entry.cell.settings.items()), 400),
        ]
        for entry in findings.entries
    ]
    if settings:
        table = text_table(["Cell", "Level", "Rows measured", "Libraries", "Settings"], settings)
        blocks.append(Details("Each cell's libraries and settings", [table]))
    blocks += [Text("To repeat the run", "heading"), Code([run.command])]
    return Section("Method", "Method and environment", blocks)
