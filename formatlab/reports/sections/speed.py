"""Size, time, I/O and memory: the charts and the full matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from formatlab.experiments.results import Filter, Measure
from formatlab.reports import charts, words
from formatlab.reports.document import Block, Chart, Charts, Details, Section, Table, Text, Value, text_table
from formatlab.reports.entries import Entry, Work, label_of, scaled_work, title_of
from formatlab.reports.findings import Findings
from formatlab.reports.goals import LEAST_SECONDS
from formatlab.reports.overview import ABSENT, bytes_value, colours, memory_value, name_value, score_value, time_value
from formatlab.reports.scatter import Point
from formatlab.units import counted

WorkOf = Callable[[Entry], Work | None]


def trade_offs(findings: Findings) -> Section | None:
    drawn = [_against_size(findings, "read", lambda e: e.read), _against_size(findings, "write", lambda e: e.write)]
    if not any(drawn):
        return None
    text = (
        "Each point is a cell, and lower left is better. The dashed line is the Pareto front: "
        "no other cell is both smaller and faster than one on it. The ring marks the decision."
    )
    text += " Faint cells cannot win." if findings.decision.excluded else ""
    return Section("Size and speed", "Size against speed", [Text(text), Charts([chart for chart in drawn if chart])])


def queries(findings: Findings) -> Section | None:
    method = findings.results.method
    drawn = [
        _bytes_chart(
            findings, "projection", "What the projection reads", "Bytes read", lambda e: bytes_value(e.projection)
        ),
        _bytes_chart(findings, "filter", "What the filter reads", "Bytes read", lambda e: bytes_value(e.filter)),
    ]
    asked = []
    if method.projections and any(entry.projection for entry in findings.entries):
        chooser = ", which formatlab chose" if method.projection_chosen else ""
        asked.append(f"The projection reads {words.listed(method.projections[0])}{chooser}.")
    if method.filters and any(entry.filter for entry in findings.entries):
        asked.append(f"The filter is {_filter_text(method.filters[0])}.")
        shares = [e.filter.bytes / e.size for e in findings.entries if e.filter and e.filter.bytes and e.size]
        if shares and min(shares) >= 0.95:
            asked.append("Every cell still read its whole file: skipping takes large files, sorted by that column.")
    if not asked:
        return None
    blocks: list[Block] = [Text(" ".join([*asked, "Bytes are counted at the file."]))]
    blocks += [Charts([chart for chart in drawn if chart])] if any(drawn) else []
    for i, columns in enumerate(method.projections[1:]):
        measures = [entry.cell.other_projections[i : i + 1] for entry in findings.shortlist]
        blocks += [Text(f"Projection of {words.listed(columns)}", "heading"), _query_table(findings, measures)]
    for i, filter in enumerate(method.filters[1:]):
        measures = [entry.cell.other_filters[i : i + 1] for entry in findings.shortlist]
        blocks += [Text(f"Filter {_filter_text(filter)}", "heading"), _query_table(findings, measures)]
    return Section("Queries", "Projection and filter I/O", blocks)


def memory(findings: Findings) -> Section | None:
    drawn = [
        _bytes_chart(findings, "write-memory", "Memory to write", "Peak memory", lambda e: memory_value(e, e.write)),
        _bytes_chart(findings, "read-memory", "Memory to read", "Peak memory", lambda e: memory_value(e, e.read)),
    ]
    if not any(drawn):
        return None
    counts = [entry.cell.rows_measured for entry in findings.shortlist]
    text = f"Peak memory, native allocations included, on {words.span(counts)} rows. It is not scaled."
    if any(entry.few_rows for entry in findings.shortlist):
        text += " A figure with > is from far fewer rows than the others, and may be higher on as many."
    return Section("Memory", "Memory", [Text(text), Charts([chart for chart in drawn if chart])])


def matrix(findings: Findings) -> Section | None:
    blocks: list[Block] = []
    if findings.entries:
        headings = ["Cell", "Score", "Size", "Write", "Read", "Projection", "Filter", "Projection reads"]
        headings += ["Filter reads", "Write memory", "Read memory", "Hadoop splits"]
        text = "Times are medians for the whole input, with their intervals below. ~ marks an estimate. "
        text += "Pieces are those that formatlab's own reader cut the file into."
        blocks += [Text(text), Table(headings, [_matrix_row(findings, e) for e in findings.entries], sortable=True)]
    if barred := findings.decision.excluded:
        rows = [
            [entry.label, why + (f": {entry.cell.reason}" if entry.cell.reason else "")]
            for entry, why in barred.items()
        ]
        blocks.append(Details(f"{counted(len(rows), 'cell')} that cannot win", [text_table(["Cell", "Why"], rows)]))
    for status in ("failed", "unsupported"):
        if rows := [[label_of(cell), cell.reason or ""] for cell in findings.results.cells if cell.status == status]:
            title, table = counted(len(rows), f"{status} cell"), text_table(["Cell", "Why"], rows)
            blocks += [Text(title, "heading"), table] if status == "failed" else [Details(title, [table])]
    return Section("All cells", "All cells", blocks) if blocks else None


def _against_size(findings: Findings, verb: str, work_of: WorkOf) -> Chart | None:
    measured = [(entry, work) for entry in findings.entries if (work := work_of(entry)) and entry.size]
    if len(measured) < 2 or not findings.results.dataset.rows:
        return None
    unit, length = words.size_unit(min(entry.size for entry, _ in measured))
    time_unit, second = ("ms", 1000) if min(work.time.median for _, work in measured) < 0.1 else ("s", 1)
    points = [
        Point(
            x=max(work.time.median, LEAST_SECONDS / 10) * second,
            y=entry.size / length,
            group=title_of(entry.cell.format),
            label=entry.label,
            about=f"{entry.label}: {entry.size_text}, {verb} {work.time_text}",
            eligible=entry not in findings.decision.excluded,
            chosen=entry is findings.decision.ranking.winner,
        )
        for entry, work in measured
    ]
    shown = {entry.cell.format for entry, _ in measured}
    palette = {title_of(format): colour for format, colour in colours(findings).items() if format in shown}
    spec = charts.scatter(points, palette, f"Time to {verb} all rows ({time_unit})", f"Size ({unit})")
    title = f"Size against {verb} time"
    ring = "".join(f" Ring: {point.label}." for point in points if point.chosen)
    return Chart(f"size-{verb}", title, charts.draw(title, spec, f"Dashed: the Pareto front.{ring}"))


def _bytes_chart(
    findings: Findings, name: str, title: str, axis: str, value_of: Callable[[Entry], Value]
) -> Chart | None:
    values = [(value.order, value.text, e) for e in findings.shortlist if (value := value_of(e)).order is not None]
    if not values:
        return None
    values.sort(key=lambda each: each[0])
    unit, length = words.size_unit(values[-1][0])
    palette = colours(findings)
    bars = [charts.Bar(entry.label, count / length, text, palette[entry.cell.format]) for count, text, entry in values]
    return Chart(name, title, charts.draw(title, charts.bars(bars, f"{axis} ({unit})")))


def _filter_text(filter: Filter) -> str:
    what = filter.text or f"one that formatlab chose on {words.listed(filter.columns)}"
    return f"{what}, which keeps {words.percent(filter.selectivity)} of the rows"


def _query_table(findings: Findings, measures: Sequence[Sequence[Measure]]) -> Table:
    rows = []
    for entry, measured in zip(findings.shortlist, measures, strict=True):
        work = scaled_work(next(iter(measured), None), entry.size, findings.results.dataset.rows)
        rows.append([name_value(findings, entry), _with_interval(work), _with_calls(work)])
    return Table(["Cell", "Time", "Bytes read"], rows)


def _with_interval(work: Work | None) -> Value:
    if work is None:
        return ABSENT
    low, high = words.duration(work.time.low), words.duration(work.time.high)
    low = low.removesuffix(f" {high.split()[-1]}")
    return replace(time_value(work), note=f"{low}–{high}" if len(work.measure.seconds) > 1 else "one timing")


def _with_calls(work: Work | None) -> Value:
    calls = counted(round(work.calls), "call") if work and work.calls is not None else ""
    return replace(bytes_value(work), note=calls)


def _matrix_row(findings: Findings, entry: Entry) -> list[Value]:
    cell = entry.cell
    pieces = counted(cell.pieces_read, "piece") if cell.pieces_read else ""
    return [
        name_value(findings, entry),
        score_value(findings, entry),
        Value(entry.size_text, entry.size, f"±{words.percent(cell.size_margin)}" if cell.size_margin else ""),
        *map(_with_interval, (entry.write, entry.read, entry.projection, entry.filter)),
        *map(_with_calls, (entry.projection, entry.filter)),
        *(memory_value(entry, work) for work in (entry.write, entry.read)),
        ABSENT if cell.splittable is None else Value("yes" if cell.splittable else "no", int(cell.splittable), pieces),
    ]
