"""The rule: the lowest weighted geometric mean of a cell's ratios to the best cell. Size breaks a close tie."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from formatlab.experiments.statistics import Estimate, clearly_less
from formatlab.reports.entries import Entry
from formatlab.reports.goals import GOALS, Criterion

TIE = 1.05
CLOSE = 1.2
"""Noise can tie anything, so only a score within this factor of the best can win on size."""


@dataclass(frozen=True)
class Ranking:
    weights: dict[Criterion, float]
    """Of the goal's criteria that were measured. They add up to 1."""
    scores: dict[Entry, Estimate]
    """The winner first, then by score. A cell that is best at everything scores 1."""

    @property
    def winner(self) -> Entry | None:
        return next(iter(self.scores), None)

    @property
    def won_on_size(self) -> bool:
        """Whether the winner's smaller file broke a tie with a lower score."""
        medians = [score.median for score in self.scores.values()]
        return bool(medians) and medians[0] > min(medians)

    @property
    def ties(self) -> list[Entry]:
        """The other cells whose score cannot be told from the lowest."""
        scores = list(self.scores.items())
        lowest = min((score for _, score in scores), default=None)
        return [entry for entry, score in scores[1:] if lowest and not clearly_better(lowest, score)]


def clearly_better(a: Estimate, b: Estimate) -> bool:
    """Less by more than the noise, and by more than 5%."""
    return a.median * TIE < b.median and clearly_less(a, b)


def rank(entries: Sequence[Entry], goal: str) -> Ranking:
    """A criterion counts if at least half of the cells have it, so that a run cut short still compares them."""
    costs: dict[Criterion, dict[Entry, Estimate]] = {}
    for criterion in GOALS[goal]:
        known = {entry: cost for entry in entries if (cost := criterion.cost(entry)) is not None}
        if known and 2 * len(known) >= len(entries):
            costs[criterion], entries = known, list(known)
    total = sum(GOALS[goal][criterion] for criterion in costs)
    weights = {criterion: GOALS[goal][criterion] / total for criterion in costs}
    best = {criterion: min(costs[criterion][entry].median for entry in entries) for criterion in costs}
    scores = {entry: _score({c: costs[c][entry] for c in costs}, best, weights) for entry in entries}
    by_score = Ranking(weights, dict(sorted(scores.items(), key=lambda pair: pair[1].median)))
    if (lowest := by_score.winner) is None:
        return by_score
    # Sizes repeat from run to run and timings do not, so size breaks a tie.
    close = [entry for entry in by_score.ties if scores[entry].median <= CLOSE * scores[lowest].median]
    smaller = [entry for entry in close if entry.size * TIE < lowest.size]
    winner = min(smaller, key=lambda entry: entry.size, default=lowest)
    return Ranking(weights, {winner: scores[winner]} | by_score.scores)


def _score(
    costs: Mapping[Criterion, Estimate], best: Mapping[Criterion, float], weights: Mapping[Criterion, float]
) -> Estimate:
    score = math.prod((cost.median / best[c]) ** weights[c] for c, cost in costs.items())
    # The criteria are measured apart, so their errors add as independent ones do.
    below = math.hypot(*(weights[c] * math.log(cost.median / cost.low) for c, cost in costs.items()))
    above = math.hypot(*(weights[c] * math.log(cost.high / cost.median) for c, cost in costs.items()))
    return Estimate(score, score / math.exp(below), score * math.exp(above))
