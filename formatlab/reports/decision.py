"""One format, codec and settings, with the reason, the runner-up and what would change the answer."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from formatlab.errors import UsageError, unknown
from formatlab.experiments.results import Cell, Results
from formatlab.reports import words
from formatlab.reports.choices import Choices
from formatlab.reports.entries import Entry, checked_readers
from formatlab.reports.goals import GOALS, READ, SIZE, WRITE, Criterion
from formatlab.reports.ranking import CLOSE, Ranking, clearly_better, rank
from formatlab.units import counted


@dataclass(frozen=True, kw_only=True)
class Recommendation:
    """The decision. Where no cell can win, `cell` is None and `reason` says why."""

    goal: str
    readers: tuple[str, ...]
    """Those that the winner had to satisfy."""
    headline: str
    reason: str
    comparison: str = ""
    """The runner-up against the winner, in a sentence."""
    would_change: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    ranking: Ranking = field(repr=False)
    excluded: dict[Entry, str] = field(repr=False)
    """Why each cell outside the ranking cannot win."""
    plan: dict[str, Any] | None = field(default=None, repr=False)
    """Where the tuned cell won, its plan as `plan.json` holds it."""

    @property
    def cell(self) -> Cell | None:
        return self.ranking.winner.cell if self.ranking.winner else None

    @property
    def runner_up(self) -> Cell | None:
        return next((entry.cell for entry in list(self.ranking.scores)[1:]), None)

    @property
    def ties(self) -> list[Cell]:
        return [entry.cell for entry in self.ranking.ties]

    @property
    def rule(self) -> str:
        weights = words.listed((f"{c.name} {weight:.0%}" for c, weight in self.ranking.weights.items()), most=9)
        return (
            f"A cell's score is the weighted geometric mean of its ratios to the best cell: {weights}. "
            "Scores within the noise, or within 5%, tie. The lowest score wins, unless a tied cell that scores "
            f"within {CLOSE - 1:.0%} of it has a file over 5% smaller: then the smallest of those does."
        )

    def __str__(self) -> str:
        lines = [self.headline, self.reason, self.comparison, *self.would_change, *self.caveats]
        return "\n".join(words.visible(line) for line in lines if line)


def decide(results: Results, entries: Sequence[Entry], choices: Choices) -> Recommendation:
    readers, caveats = _required_readers(results, choices)
    excluded = {entry: why for entry in entries if (why := _obstacle(entry.cell, readers))}
    eligible = [entry for entry in entries if entry not in excluded] if results.dataset.rows else []
    ranking = rank(eligible, choices.goal)
    if results.method.interrupted and list(ranking.weights) == [SIZE]:  # size alone misleads
        ranking = rank([], choices.goal)
    excluded |= {entry: "it was not fully measured" for entry in eligible if entry not in ranking.scores}
    shared: dict[str, Any] = {"goal": choices.goal, "readers": readers, "ranking": ranking, "excluded": excluded}
    if (winner := ranking.winner) is None:
        return Recommendation(headline="No decision", reason=_why_none(results, excluded), caveats=caveats, **shared)
    if missing := [criterion.name for criterion in GOALS[choices.goal] if criterion not in ranking.weights]:
        caveats.append(f"The score leaves out what was not measured: {words.listed(missing)}.")
    return Recommendation(
        headline=f"Use {winner.label}",
        reason=_reason(results, winner),
        comparison=_comparison(winner, ranking),
        would_change=[
            *_other_goals(eligible, winner, choices.goal),
            *_other_readers(eligible, winner, choices.goal),
            *_barred_winner(entries, excluded, choices.goal),
            *_reordering(results),
        ],
        caveats=caveats,
        plan=results.tuning.plan if results.tuning and winner.cell.tuned else None,
        **shared,
    )


def contrast(entry: Entry, other: Entry, criteria: Iterable[Criterion]) -> str:
    """How `entry` differs most from `other`, for better and for worse: `is 12% larger but reads 9% faster`."""
    better, worse = [], []
    for criterion in dict.fromkeys(criteria):
        own, others = criterion.cost(entry), criterion.cost(other)
        if own is None or others is None:
            continue
        ratio = own.median / others.median
        gap, text = abs(math.log(ratio)), words.against(ratio, criterion.less, criterion.more)
        order = (criterion is SIZE, gap)  # size is the figure that people ask for first
        if clearly_better(own, others):
            better.append((order, criterion.better.format(text)))
        elif clearly_better(others, own):
            worse.append((order, criterion.worse.format(text)))
    sides = [sorted(side, reverse=True)[: 1 if better and worse else 2] for side in (better, worse) if side]
    return " but ".join(" and ".join(text for _, text in side) for side in sides)


def _required_readers(results: Results, choices: Choices) -> tuple[tuple[str, ...], list[str]]:
    checked = checked_readers(results)
    asked = results.method.readers if choices.readers is None else choices.readers
    unchecked = [name for name in asked if name not in checked]
    for name in set(unchecked) - set(results.method.readers):
        problem = unknown("reader", name, checked).removesuffix("?")
        raise UsageError(f"{problem} (these results hold no check of it; `formatlab run --readers` makes one)")
    caveat = f"No file was checked with {words.listed(unchecked, word='or')}, so the decision does not allow for it."
    return tuple(name for name in asked if name in checked), [caveat] if unchecked else []


def _obstacle(cell: Cell, readers: Iterable[str]) -> str | None:
    if not cell.lossless:
        return "it changed the data" if cell.lossless is False else "its data was not checked"
    outcomes = {check.reader: check.outcome for check in cell.readers}
    for name in readers:
        if name not in outcomes:
            return f"it was not checked with {name}"
        if outcomes[name] != "correct":
            return f"{name} cannot read it" if outcomes[name] == "cannot" else f"{name} reads wrong values from it"
    return None


def _why_none(results: Results, excluded: dict[Entry, str]) -> str:
    if not results.dataset.rows:
        return "The input has no rows, so there is nothing to compare."
    if excluded:
        return f"No cell can win. For each, {words.listed(excluded.values(), 3, 'or')}."
    if reasons := [cell.reason for cell in results.cells if cell.status == "failed" and cell.reason]:
        return f"No cell could be measured. The first failure: {words.sentence(words.shortened(reasons[0], 200))}"
    return "The run stopped before it measured a cell." if results.method.interrupted else "No cell could be measured."


def _reason(results: Results, winner: Entry) -> str:
    dataset = results.dataset
    text = f"It stores the data in {winner.size_text}"
    if dataset.source_bytes:
        source = "the original" if dataset.files else "the table in memory"
        text += f", {words.percent(winner.size / dataset.source_bytes)} of {source}"
    speeds = [
        f"{verb} in {work.time_text}" for verb, work in (("writes", winner.write), ("reads", winner.read)) if work
    ]
    if winner.projection and winner.projection.bytes is not None and results.method.projections:
        columns = counted(len(results.method.projections[0]), "column")
        speeds.append(f"fetches {winner.projection.bytes_text} for {columns}")
    return f"{text}. It {words.listed(speeds)}." if speeds else f"{text}."


def _comparison(winner: Entry, ranking: Ranking) -> str:
    if len(ranking.scores) == 1:
        return "It is the only cell that can win, so nothing was compared."
    second, ties = list(ranking.scores)[1], ranking.ties
    difference = contrast(second, winner, [*ranking.weights, WRITE])
    tie = "a tie" if len(ties) == 1 else f"a tie of {len(ties) + 1}"
    standing = f" ({tie}{', broken by size' * ranking.won_on_size})" if second in ties else ""
    text = f"Runner-up{standing}: {second.label}"
    text += f", which {difference}." if difference else "."
    if any(ranking.scores[entry].median > 2 * ranking.scores[winner].median for entry in ties):
        return f"{text} This is a weak decision: rough figures leave {len(ties) + 1} cells tied. Measure for longer."
    return text


def _other_goals(eligible: Sequence[Entry], winner: Entry, goal: str) -> list[str]:
    """A tie within the winner's format is no other answer."""
    goals_of: dict[tuple[Entry, bool], list[str]] = defaultdict(list)
    compared = []
    for other in GOALS:
        ranking = rank(eligible, other)
        if other == goal or not ranking.winner or len(eligible) == 1 or list(ranking.weights) == [SIZE]:
            continue
        compared.append(other)
        tied = winner in (ranking.winner, *ranking.ties)
        if not tied or ranking.winner.cell.format != winner.cell.format:
            goals_of[ranking.winner, tied].append(other)
    lines = [] if goals_of or not compared else [f"For {words.listed(compared)}: the same answer, or a tie with it."]
    for (entry, tied), goals in goals_of.items():
        difference = contrast(entry, winner, [*GOALS[goals[0]], READ])
        answer = f"{entry.label}{' (a tie)' if tied else ''}{', which ' if difference else ''}{difference}"
        lines.append(f"For {words.listed(goals)}: {answer}.")
    return lines


def _other_readers(eligible: Sequence[Entry], winner: Entry, goal: str) -> list[str]:
    """Only for readers of the winner's format: that the others cannot open it surprises nobody."""
    lines = []
    for check in winner.cell.readers:
        able = [entry for entry in eligible if not _obstacle(entry.cell, [check.reader])]
        if check.outcome == "wrong" or (
            check.outcome == "cannot" and any(entry.cell.format == winner.cell.format for entry in able)
        ):
            other = rank(able, goal).winner
            advice = f"If you need it: {other.label}." if other else "It reads no cell correctly."
            lines.append(f"{_obstacle(winner.cell, [check.reader])}. {advice}")
    return lines


def _barred_winner(entries: Sequence[Entry], excluded: dict[Entry, str], goal: str) -> list[str]:
    best = rank(entries, goal).winner
    return [f"{best.label} would win, but {excluded[best]}."] if best is not None and best in excluded else []


def _reordering(results: Results) -> list[str]:
    kept, free = results.tuning, results.reordering
    if not (kept and free and free.confirmed and kept.steps and free.steps and kept.rows and free.rows):
        return []
    ratio = (free.steps[-1].size_bytes / free.rows) / (kept.steps[-1].size_bytes / kept.rows)
    if ratio > 0.95:
        return []
    gain = words.against(ratio, "smaller", "larger")
    return [f"If row order may change, formatlab tune --reorder makes the tuned file {gain}."]
