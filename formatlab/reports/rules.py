"""Rules of thumb, each put to the measured cells."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from formatlab.experiments.statistics import Estimate
from formatlab.reports import words
from formatlab.reports.columns import column_bits
from formatlab.reports.entries import Entry, codec_text, title_of
from formatlab.reports.findings import Findings
from formatlab.reports.goals import MEMORY, READ, SIZE, WRITE, Criterion, time_cost
from formatlab.reports.ranking import clearly_better

Verdict = Literal["held", "did not hold", "too close", "not tested"]
Cost = Callable[[Entry], Estimate | None]
ABOUT_AS_FAST = 1.5
SLOW = 2.0


@dataclass(frozen=True)
class Rule:
    claim: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class Pair:
    """Two costs that a rule compares: that of its subject, and that of what it is compared with."""

    name: str
    own: Estimate
    other: Estimate

    @property
    def ratio(self) -> float:
        return self.own.median / self.other.median

    def verdict(self, factor: float, claims_less: bool) -> Verdict:
        """Whether `own` is clearly on the claimed side of `factor` times `other`."""
        bar = Estimate(self.other.median * factor, self.other.low * factor, self.other.high * factor)
        if clearly_better(self.own, bar):
            return "held" if claims_less else "did not hold"
        if clearly_better(bar, self.own):
            return "did not hold" if claims_less else "held"
        return "too close"


def rules_of_thumb(findings: Findings) -> list[Rule]:
    # One cell for each format and codec, in the run's order: the one with the fewest options.
    plain: dict[tuple[str, str], Entry] = {}
    place = {id(cell): i for i, cell in enumerate(findings.results.cells)}
    for entry in sorted(findings.entries, key=lambda entry: (len(entry.cell.options), place[id(entry.cell)])):
        if not entry.cell.tuned and findings.results.dataset.rows:
            plain.setdefault((entry.cell.format, entry.cell.codec), entry)
    cold = findings.results.method.cold

    def from_disk(entry: Entry) -> Estimate | None:
        time = time_cost(entry.read)
        if cold or time is None:
            return time
        wait = entry.size / (findings.choices.assume.disk_mb_per_s * 1e6)  # in one pass, so with no seeks
        return Estimate(time.median + wait, time.low + wait, time.high + wait)

    def codecs(own: str, other: str, cost: Cost) -> list[Pair]:
        pairs = ((f, plain.get((f, own)), plain.get((f, other))) for f in findings.formats)
        return [Pair(title_of(f), x, y) for f, a, b in pairs if a and b and (x := cost(a)) and (y := cost(b))]

    def layouts(criterion: Criterion) -> list[Pair]:
        return list(_columnar_against_rows(list(plain.values()), criterion))

    disk = "Cold read time," if cold else "Time to read in one pass from a modelled spinning disk,"
    typical = "of the median columnar format against the median row format"
    memory = _judged("Columnar files take more memory to write", layouts(MEMORY), f"Peak memory {typical}", less=False)
    if memory.verdict == "too close" and any(entry.few_rows for entry in plain.values()):
        memory = replace(memory, evidence=f"{memory.evidence} Some peaks are from far fewer rows, and may grow.")
    return [
        _judged("Snappy is faster than no compression", codecs("snappy", "none", from_disk), f"{disk} against none"),
        _judged("gzip writes slower", codecs("gzip", "snappy", WRITE.cost), "Write time against Snappy", less=False),
        _judged(
            "gzip reads about as fast",
            codecs("gzip", "snappy", READ.cost),
            f"Read time against Snappy (up to {ABOUT_AS_FAST:g}× counts)",
            ABOUT_AS_FAST,
        ),
        _judged(
            "bzip2 is slow",
            codecs("bzip2", "gzip", _round_trip),
            f"Time to write and read against gzip (from {SLOW:g}× counts)",
            SLOW,
            less=False,
        ),
        _judged("Columnar files are smaller", layouts(SIZE), f"Size {typical}"),
        _judged("Columnar files take longer to write", layouts(WRITE), f"Write time {typical}", less=False),
        memory,
        Rule("Projection saves I/O only in columnar files", *_projection(findings)),
        Rule("Sorted columns nearly vanish", *_sorted_columns(findings)),
        Rule("A container makes any codec splittable", *_containers(findings.entries)),
    ]


def _judged(claim: str, pairs: list[Pair], what: str, factor: float = 1.0, *, less: bool = True) -> Rule:
    if not pairs:
        return Rule(claim, "not tested", "The run lacks the cells or figures to compare.")
    verdicts = Counter(pair.verdict(factor, less) for pair in pairs)
    ratios = ", ".join(f"{pair.name} {words.number(pair.ratio, 2)}×" for pair in pairs)
    counts = words.listed(f"{n} {each}" for each, n in verdicts.most_common())
    evidence = f"{what}: {ratios}. Verdicts: {counts}."
    return Rule(claim, _overall(verdicts), evidence)


def _overall(verdicts: Counter[Verdict]) -> Verdict:
    """The verdict of at least half of the comparisons, unless as many say the opposite."""
    held, failed = verdicts["held"], verdicts["did not hold"]
    if held == failed or 2 * max(held, failed) < verdicts.total():
        return "too close"
    return "held" if held > failed else "did not hold"


def _round_trip(entry: Entry) -> Estimate | None:
    write, read = WRITE.cost(entry), READ.cost(entry)
    return (
        Estimate(write.median + read.median, write.low + read.low, write.high + read.high) if write and read else None
    )


def _columnar_against_rows(entries: list[Entry], criterion: Criterion) -> Iterator[Pair]:
    for codec in dict.fromkeys(entry.cell.codec for entry in entries):
        sides: dict[bool, list[Estimate]] = {True: [], False: []}
        for entry in entries:
            if entry.cell.codec == codec and (cost := criterion.cost(entry)):
                sides[entry.cell.columnar].append(cost)
        if all(sides.values()):
            middles = (sorted(side, key=lambda cost: cost.median)[(len(side) - 1) // 2] for side in sides.values())
            yield Pair(codec_text(codec), *middles)


def _projection(findings: Findings) -> tuple[Verdict, str]:
    shares: dict[bool, list[float]] = {True: [], False: []}
    for entry in findings.entries:
        if entry.projection and entry.projection.bytes is not None and entry.size:
            shares[entry.cell.columnar].append(entry.projection.bytes / entry.size)
    columns, projections = findings.results.dataset.columns, findings.results.method.projections
    if not all(shares.values()) or not projections or len(projections[0]) >= len(columns):
        return "not tested", "It takes a projection of some columns, in columnar and row formats."
    columnar, rows = statistics.median(shares[True]), statistics.median(shares[False])
    evidence = (
        f"For {len(projections[0])} of {len(columns):,} columns, the median cell read {words.percent(columnar)} "
        f"of a columnar file and {words.percent(rows)} of a row file."
    )
    return ("held" if columnar < 0.95 <= rows else "did not hold"), evidence


def _sorted_columns(findings: Findings) -> tuple[Verdict, str]:
    """Against the entropy, which is the least that the same values could take in a random order."""
    entry, bits = column_bits(findings)
    columns = findings.results.dataset.columns
    cases = [
        (c.name, bits[c.name], c.entropy_bits) for c in columns if c.is_sorted and c.entropy_bits and c.name in bits
    ]
    if entry is None or not cases:
        evidence = "It takes a sorted column with more than one value, and its size in a columnar file."
        for each in findings.entries:
            if shuffled := each.size and each.cell.shuffled_size_bytes:
                change = words.against(shuffled / each.size, "smaller", "larger")
                return "not tested", f"{evidence} Shuffling the rows makes {each.label} {change}."
        return "not tested", evidence
    shares = [stored / entropy for _, stored, entropy in cases]
    examples = (f"{name} takes {words.number(stored, 2)} against {entropy:.1f}" for name, stored, entropy in cases)
    evidence = (
        f"Bits a value in {entry.label}, against the entropy (under a tenth counts): {words.listed(examples, 4)}."
    )
    verdicts: list[Verdict] = ["held" if s < 0.1 else "too close" if s < 0.2 else "did not hold" for s in shares]
    return _overall(Counter(verdicts)), evidence


def _containers(entries: list[Entry]) -> tuple[Verdict, str]:
    known_to_hadoop = {entry.cell.format for entry in entries if entry.cell.splittable}
    cells = [entry.cell for entry in entries if entry.cell.codec != "none" and entry.cell.splittable is not None]
    inside = [cell for cell in cells if cell.container and cell.format in known_to_hadoop]
    if not inside:
        return "not tested", "It takes a compressed container that Hadoop reads."
    split = sum(bool(cell.splittable) for cell in inside)
    evidence = f"Hadoop can split {split} of {len(inside)} compressed container cells"
    if whole := [cell for cell in cells if not cell.container]:
        able = [cell.codec for cell in whole if cell.splittable]
        evidence += f", and {len(able)} of {len(whole)} compressed as a whole file"
        evidence += f" ({words.listed(able)})" if able else ""
    evidence += f". formatlab read {sum((cell.pieces_read or 0) > 1 for cell in inside)} of the containers in pieces."
    if unknown := [title_of(cell.format) for cell in cells if cell.container and cell.format not in known_to_hadoop]:
        evidence += f" Hadoop does not read {words.listed(unknown, word='or')}."
    return ("held" if split == len(inside) else "did not hold"), evidence
