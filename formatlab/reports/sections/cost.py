"""Cost at the user's scale, and the cluster verdict."""

from dataclasses import asdict

from formatlab.reports import words
from formatlab.reports.costs import media, monthly_price, request_price, scale_of, seconds_on
from formatlab.reports.document import Block, Bullets, Section, Table, Text, Value
from formatlab.reports.entries import Entry
from formatlab.reports.findings import Findings
from formatlab.reports.overview import ABSENT, name_value


def cost(findings: Findings) -> Section | None:
    if not findings.shortlist or not findings.results.dataset.rows:
        return None
    assume, scale = findings.choices.assume, scale_of(findings.results, findings.choices)
    text = f"These figures are modelled, for {scale.text} of input."
    text += " Give --total-size or --daily-size for your own volume." if scale.factor == 1 else ""
    text += " Times and requests are for a full scan, with those for the projection below."
    headings = [
        "Cell",
        "Stored",
        "Storage a month",
        *(medium.name for medium in media(assume)),
        "Requests, 1,000 scans",
    ]
    table = Table(headings, [_row(findings, entry, scale.factor) for entry in findings.shortlist])
    values = ", ".join(f"{name}={value:g}" for name, value in asdict(assume).items())
    model = (
        "A time is the measured decoding, plus the latency of each counted read call, plus the counted bytes over "
        "the bandwidth. Nothing overlaps. Counts from a sample grow in calls of at least 1 MB, and a larger volume is "
        "taken to be many files like the measured one. "
        "Prices are for object storage, in dollars. "
        f"Change these assumptions with --assume: {values}."
    )
    blocks: list[Block] = [Text(text), table, Text(model, "note")]
    if cluster := findings.cluster:
        blocks += [Text(f"Do you need a cluster? {cluster.verdict}", "heading"), Bullets(cluster.reasons)]
    return Section("Cost", "What it costs at your scale", blocks)


def _row(findings: Findings, entry: Entry, factor: float) -> list[Value]:
    assume, stored = findings.choices.assume, entry.size * factor
    row = [
        name_value(findings, entry),
        Value(words.marked(words.size(stored), factor != 1 or entry.size_estimated), stored),
        Value(words.dollars(monthly_price(stored, assume)), stored),
    ]
    works = (entry.read, entry.projection)
    for medium in media(assume):
        scan, projection = (None if (time := seconds_on(medium, work)) is None else time * factor for work in works)
        texts = [words.marked(words.duration(time), True) for time in (scan, projection)]
        row.append(Value(texts[0], scan, "" if projection is None else texts[1]))
    prices = [request_price(1000 * work.calls * factor, assume) for work in works if work and work.calls is not None]
    if entry.read is None or entry.read.calls is None:
        return [*row, ABSENT]
    return [*row, Value(words.dollars(prices[0]), prices[0], "".join(map(words.dollars, prices[1:])))]
