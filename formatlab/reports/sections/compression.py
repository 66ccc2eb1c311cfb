"""Why the data compresses as it does, and what tuning gained."""

from formatlab.experiments.results import Column, Tuning
from formatlab.io.plan import Plan
from formatlab.reports import charts, words
from formatlab.reports.columns import column_bits, stored_bytes
from formatlab.reports.document import Block, Bullets, Chart, Charts, Code, Details, Section, Table, Text, Value
from formatlab.reports.entries import Entry
from formatlab.reports.findings import Findings
from formatlab.reports.overview import ABSENT, colours, name_value
from formatlab.units import counted

CHARTED_COLUMNS = 20
_STEPS = "Each step includes those before it, and its percentages are against the first. Times are rough."


def columns(findings: Findings) -> Section | None:
    described = findings.results.dataset.columns
    entry, bits = column_bits(findings)
    blocks: list[Block] = []
    if entry and (sized := sorted((c for c in described if c.name in bits), key=lambda c: -bits[c.name])):
        colour, shown = colours(findings)[entry.cell.format], sized[:CHARTED_COLUMNS]
        bars = [
            charts.Bar(c.name, bits[c.name], _bits(bits[c.name], c.entropy_bits), colour, c.entropy_bits) for c in shown
        ]
        title = "Stored bits (bar) vs entropy (tick)"
        which = "each column" if shown == sized else f"the {len(shown)} largest of {len(sized):,} columns"
        text = (
            f"The chart shows {which} in {entry.label}. "
            "Entropy is what a value needs if order tells nothing, judged from the sampled rows. "
            "A bar short of its tick gains from the row order. A bar far past it has room left."
        )
        blocks += [Text(text), Charts([Chart("columns", title, charts.draw(title, charts.bars(bars, "Bits a value")))])]
    if shuffled := [entry for entry in findings.entries if entry.cell.shuffled_size_bytes and entry.size]:
        rows = [_shuffled_row(findings, entry) for entry in shuffled]
        blocks += [Text("What the row order is worth", "heading"), Table(["Cell", "Size", "Shuffled", "Change"], rows)]
    if described:
        sizes = {each.label: stored for each in findings.shortlist if (stored := stored_bytes(each))}
        sizes = dict(list(sizes.items())[:4])
        headings = ["Column", "Type", "Nulls", "Distinct in sample", "Entropy, bits", "Sorted", *sizes]
        table = Table(headings, [_column_row(column, sizes) for column in described], sortable=True)
        blocks.append(Details(f"Figures for {counted(len(described), 'column')}", [table]))
    return Section("Columns", "Size per column", blocks) if blocks else None


def tuning(findings: Findings) -> Section | None:
    results = findings.results
    searches = [("Row order kept", results.tuning), ("Rows reordered", results.reordering)]
    blocks: list[Block] = []
    for title, search in searches:
        if search and search.steps:
            text = f"{_STEPS} The steps ran on {counted(search.rows, 'row')}. " + (
                "The plan also won on rows that did not choose it."
                if search.confirmed
                else "No gain was confirmed on other rows, so the plan is the first step."
            )
            blocks += [Text(title, "heading"), Text(text), _steps(search)]
            blocks += [Bullets(search.advice)] if search.advice else []
            code = Code(Plan.from_dict(search.plan).code().split("\n"))
            blocks.append(Details("The same file with pyarrow alone", [code]))
    return Section("Tuning", "What the tuner gained", blocks) if blocks else None


def _bits(stored: float, entropy: float | None) -> str:
    text = "<0.1" if stored < 0.05 else f"{stored:,.1f}"
    return text if entropy is None else f"{text} vs {entropy:.1f}"


def _change(value: float, base: float) -> str:
    return f"{value / base - 1:+.0%}".replace("-", "−") if base else ""


def _shuffled_row(findings: Findings, entry: Entry) -> list[Value]:
    shuffled = entry.cell.shuffled_size_bytes or 0
    return [
        name_value(findings, entry),
        Value(entry.size_text, entry.size),
        Value(words.marked(words.size(shuffled), entry.size_estimated), shuffled),
        Value(_change(shuffled, entry.size), shuffled / entry.size),
    ]


def _column_row(column: Column, sizes: dict[str, dict[str, float]]) -> list[Value]:
    name, nulls, distinct, entropy = column.name, column.null_fraction, column.distinct, column.entropy_bits
    return [
        Value(name),
        Value(words.shortened(column.type, 80)),
        ABSENT if nulls is None else Value(words.percent(nulls), nulls),
        ABSENT if distinct is None else Value(f"{distinct:,}", distinct),
        ABSENT if entropy is None else Value(f"{entropy:.1f}", entropy),
        ABSENT if column.is_sorted is None else Value("yes" if column.is_sorted else "no"),
        *(Value(words.size(stored[name]), stored[name]) if name in stored else ABSENT for stored in sizes.values()),
    ]


def _steps(search: Tuning) -> Table:
    first, filtered = search.steps[0], any(step.filter_share is not None for step in search.steps)
    rows = []
    for step in search.steps:
        figures = [
            (words.size(step.size_bytes), step.size_bytes, first.size_bytes),
            (words.duration(step.write_seconds), step.write_seconds, first.write_seconds),
            (words.duration(step.read_seconds), step.read_seconds, first.read_seconds),
        ]
        values = [Value(text, own, "" if step is first else _change(own, base)) for text, own, base in figures]
        if filtered:
            values.append(ABSENT if (share := step.filter_share) is None else Value(words.percent(share), share))
        rows.append([Value(step.name), *values])
    return Table(["Step", "Size", "CPU to write", "CPU to read", *["Rows that the filter reads"] * filtered], rows)
