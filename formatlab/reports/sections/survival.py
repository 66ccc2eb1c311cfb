"""What survives a schema change, another library's reader, and damage."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from formatlab.experiments.results import Damage, Evolution, ReaderCheck
from formatlab.reports import words
from formatlab.reports.document import Block, Details, Section, Table, Text, Value, text_table
from formatlab.reports.entries import OWN_READER, Entry, checked_readers, codec_text, stock_reads, title_of, variant_of
from formatlab.reports.findings import Findings
from formatlab.reports.overview import ABSENT, colours, name_value
from formatlab.units import counted

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def evolution(findings: Findings) -> Section | None:
    results = findings.results
    if not results.evolution:
        return None
    reads = stock_reads(results)
    own = [read for read in results.evolution if read.reader == OWN_READER]
    text = "Each change was really made, on made-up values, and read back in each direction. "
    text += f"Of {len(reads):,} reads by stock readers, {_silent(reads):,} gave wrong data and no error."
    text += f" formatlab's own reader did so in {_silent(own):,} of {len(own):,}." if own else ""
    if unread := {read.format for read in own} - {read.format for read in reads}:
        text += f" No stock reader tried {words.listed(sorted(map(title_of, unread)), word='or')}."
    blocks: list[Block] = [Text(text)]
    if reads:
        formats = list(dict.fromkeys(read.format for read in reads))
        grid = _grouped(reads, lambda read: (read.change, read.format))
        rows = [
            [Value(change), *(_outcome(grid.get((change, format), [])) for format in formats)]
            for change in dict.fromkeys(read.change for read in reads)
        ]
        blocks.append(Table(["Change", *map(title_of, formats)], rows))
    for format, tried in _grouped(results.evolution, lambda read: read.format).items():
        if not (cases := [read for read in tried if read.outcome == "silent"]):
            continue
        table = text_table(
            ["Reader", "Change", "Direction", "Example", "Remedy that worked"],
            [
                [reader, change, "; ".join(read.direction for read in same), same[0].detail or "", remedy or "none"]
                for (reader, change, remedy), same in _grouped(cases, lambda r: (r.reader, r.change, r.remedy)).items()
            ],
        )
        blocks.append(Details(f"{title_of(format)}: {counted(len(cases), 'silent read')}, with examples", [table]))
    return Section("Schema changes", "When the schema changes", blocks)


def readers(findings: Findings) -> Section | None:
    results, names = findings.results, checked_readers(findings.results)
    checks = [(entry, check) for entry in findings.entries for check in entry.cell.readers if check.reader in names]
    blocks: list[Block] = []
    if checks:
        grid = _grouped(checks, lambda pair: (pair[0].cell.format, pair[1].reader))
        rows = [
            [Value(title_of(format), colour=colour), *(_support(grid.get((format, name), [])) for name in names)]
            for format, colour in colours(findings).items()
            if any((format, name) in grid for name in names)
        ]
        blocks += [Text("Each stock reader opened a small file of each cell."), Table(["Format", *names], rows)]
    if timed := [(entry, check) for entry, check in checks if any(check.seconds.values())]:
        blocks += [Text("How fast they are", "heading"), _timings(findings, timed)]
    troubles = _grouped(
        (pair for pair in checks if pair[1].outcome != "correct"),
        lambda pair: (pair[1].reader, pair[1].outcome, pair[1].reason or ""),
    )
    if troubles:
        reasons = [[*key, words.listed(entry.label for entry, _ in pairs)] for key, pairs in troubles.items()]
        blocks.append(Details("Why a reader failed", [text_table(["Reader", "Outcome", "Reason", "Cells"], reasons)]))
    calls = [
        [f"{reader.name} {reader.version}", title_of(format), call]
        for reader in results.stock_readers
        for format, call in reader.calls.items()
    ]
    blocks += (
        [Details("How each reader was called", [text_table(["Reader", "Format", "Call"], calls)])] if calls else []
    )
    blocks += [
        Text(f"{reader.name} took {words.duration(reader.startup_seconds)} to start, which no time includes.", "note")
        for reader in results.stock_readers
        if reader.startup_seconds
    ]
    return Section("Readers", "Who can read it", blocks) if blocks else None


def damage(findings: Findings) -> Section | None:
    trials = [(cell, trial) for cell in findings.results.cells for trial in cell.damage]
    if not trials:
        return None
    text = (
        "A small file of each cell was damaged and read again. A figure is the share of reads that gave wrong data "
        "and no error. Below it are the counts: silent / detected / harmless."
    )
    blocks: list[Block] = [Text(text)]
    palette, codecs = colours(findings), list(dict.fromkeys(cell.codec for cell, _ in trials))
    for kind, of_kind in _grouped(trials, lambda pair: pair[1].kind).items():
        rows = [
            [
                Value(" ".join([title_of(format), *variant]), colour=palette[format]),
                *(_damage([trial for cell, trial in pairs if cell.codec == codec]) for codec in codecs),
            ]
            for (format, variant), pairs in _grouped(
                of_kind, lambda pair: (pair[0].format, variant_of(pair[0]))
            ).items()
        ]
        blocks += [Text(f"After a {kind}", "heading"), Table(["Format", *map(codec_text, codecs)], rows)]
    return Section("Damage", "When a file is damaged", blocks)


def _grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def _silent(reads: Iterable[Evolution]) -> int:
    return sum(read.outcome == "silent" for read in reads)


def _outcome(reads: list[Evolution]) -> Value:
    counts = Counter(read.outcome for read in reads)
    if counts["silent"]:
        culprits = ", ".join(dict.fromkeys(read.reader for read in reads if read.outcome == "silent"))
        return Value(f"{counts['silent']} of {len(reads)} silent", note=culprits, tone="bad")
    if counts["error"]:
        return Value(f"{counts['error']} of {len(reads)} raise", tone="unsure")
    return Value("correct", tone="good") if reads else ABSENT


def _support(checks: list[tuple[Entry, ReaderCheck]]) -> Value:
    codecs = {
        outcome: [" ".join([codec_text(entry.cell.codec), *variant_of(entry.cell)]) for entry, _ in pairs]
        for outcome, pairs in _grouped(checks, lambda pair: pair[1].outcome).items()
    }
    if "wrong" in codecs:
        return Value("wrong values", note=words.listed(codecs["wrong"], 3) if "correct" in codecs else "", tone="bad")
    if "correct" not in codecs:
        return Value("cannot", tone="quiet") if checks else ABSENT
    if "cannot" in codecs:
        note = f"not {words.listed(codecs['cannot'], 4, 'or')}"
        return Value(f"{len(codecs['correct'])} of {len(checks)} cells", note=note, tone="unsure")
    return Value("correct", tone="good")


def _timings(findings: Findings, timed: list[tuple[Entry, ReaderCheck]]) -> Table:
    tasks = list(dict.fromkeys(task for _, check in timed for task in check.seconds))
    agreement = {True: Value("agree", tone="good"), False: Value("differ", tone="bad"), None: ABSENT}
    rows = []
    for entry, check in timed:
        medians = {task: statistics.median(seconds) for task, seconds in check.seconds.items() if seconds}
        times = [Value(words.duration(medians[task]), medians[task]) if task in medians else ABSENT for task in tasks]
        reader = [Value(check.reader), Value(f"{check.rows:,}", check.rows)]
        rows.append([name_value(findings, entry), *reader, *times, agreement[check.answers_agree]])
    headings = ["Cell", "Reader", "Rows", *(task.replace("_", " ").capitalize() for task in tasks), "Answers"]
    return Table(headings, rows, sortable=True)


def _damage(trials: list[Damage]) -> Value:
    counts = [sum(each) for each in zip(*((t.silent, t.detected, t.harmless) for t in trials), strict=True)]
    if not sum(counts):
        return ABSENT
    share = counts[0] / sum(counts)
    return Value(words.percent(share), share, " / ".join(map(str, counts)), "bad" if share else "good")
