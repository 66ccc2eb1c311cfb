"""The order of a run's stages, and the share of the remaining time that each gets."""

from collections.abc import Callable
from dataclasses import dataclass, field

from formatlab.codecs import CODECS
from formatlab.errors import FormatlabError
from formatlab.experiments import meters, tuning
from formatlab.experiments.bench import Bench
from formatlab.experiments.damage import try_damage
from formatlab.experiments.evolution import try_changes
from formatlab.experiments.experiment import Experiment
from formatlab.experiments.matrix import make_cell
from formatlab.experiments.operations import Ask
from formatlab.experiments.privacy import without_values
from formatlab.experiments.readers import check_readers
from formatlab.experiments.results import Cell, Evolution, StockReader, Tuning
from formatlab.experiments.shuffling import shuffle_cells
from formatlab.experiments.sizing import Sizer, pilot_cells
from formatlab.experiments.timing import FULL_ROUNDS, MOST_ROUNDS, ROUNDS, Timer
from formatlab.formats import FORMATS
from formatlab.io.plan import Plan

_TUNING, _SIZING, _SHUFFLING, _TIMING = 0.12, 0.34, 0.05, 0.7
_LEAST_TUNING_SECONDS, _FULL_TUNING_SECONDS = 0.3, 20.0


@dataclass
class Stages:
    """Whatever has been found stays here and on the bench if a stage is interrupted."""

    bench: Bench
    experiment: Experiment
    projections: list[Ask]
    filters: list[Ask]
    evolution: list[Evolution] = field(default_factory=list)
    stock_readers: list[StockReader] = field(default_factory=list)
    tuning: Tuning | None = None
    reordering: Tuning | None = None

    def run(self) -> None:
        bench = self.bench
        pilot_cells(bench, bench.working())
        if self.experiment.tune and any(entry.cell.format == Plan.format for entry in bench.working()):
            self._tune()
        Sizer(bench, _SIZING).run()
        shuffle_cells(bench, _SHUFFLING)
        self._time_and_try()

    def _tune(self) -> None:
        bench, experiment = self.bench, self.experiment
        seconds = _FULL_TUNING_SECONDS if experiment.full else _TUNING * bench.budget.left()
        if seconds < _LEAST_TUNING_SECONDS:
            bench.skipped.append("tuning: the budget was too short")
            return
        bench.progress.stage("Tuning")
        try:
            self.tuning = tuning.search(bench.sample, seconds, readers=experiment.readers)
            if experiment.full:
                where = next(iter(experiment.filters), ())
                self.reordering = tuning.search(
                    bench.sample, seconds, reorder=True, filter=where, readers=experiment.readers
                )
        except FormatlabError as error:
            bench.skipped.append(f"tuning: {without_values(error)}")
        if self.tuning:
            plan = Plan.from_dict(self.tuning.plan)
            entry = bench.add(
                make_cell(FORMATS[plan.format], CODECS[plan.compression], plan.compression_level, plan.options)
            )
            entry.update(tuned=True)
            pilot_cells(bench, [entry])

    def _time_and_try(self) -> None:
        """The other experiments go between the rounds, which so sample more of the machine's moods."""
        bench, experiment, budget = self.bench, self.experiment, self.bench.budget
        timer = Timer(bench, self.projections, self.filters, self._cold())
        rounds = experiment.runs or (FULL_ROUNDS if experiment.full else ROUNDS)
        timer.plan(_TIMING * budget.left() / (rounds + 0.7))  # counting costs most of a round
        others = self._others()
        for index, (other, weight) in enumerate(others):
            if timer.rounds < rounds and self._round_fits(timer):
                self._round(timer, rounds)
            kept = min((rounds - timer.rounds) * timer.round_seconds / max(budget.left(), 1e-9), 0.55)
            other(budget.deadline((1 - kept) * weight / sum(each for _, each in others[index:])))
        most = rounds if experiment.runs or experiment.full else MOST_ROUNDS
        while timer.rounds < most and self._round_fits(timer):
            self._round(timer, rounds)
        if timer.rounds < min(rounds, FULL_ROUNDS) or timer.rounds < (experiment.runs or 0):
            bench.warnings.append(f"the budget allowed only {timer.rounds} of {rounds} rounds; give a longer --budget")

    def _cold(self) -> bool:
        if self.experiment.cold and (why_not := meters.why_not_cold(self.bench.folder)):
            self.bench.skipped.append(f"cold timings: {why_not}")
            return False
        return self.experiment.cold

    def _others(self) -> list[tuple[Callable[[float | None], None], float]]:
        """The experiments between the rounds, each with its weight in the time that the rounds leave."""
        experiment = self.experiment
        others = [(self._check_readers, 2.5 if experiment.readers else 1.5)]
        others += [(self._try_changes, 2.5)] * experiment.evolution
        others += [(self._try_damage, 1.0)] * (experiment.full if experiment.damage is None else experiment.damage)
        return list(others)

    def _round_fits(self, timer: Timer) -> bool:
        """The first always does, and one that the user asked for needs only to start in time."""
        return not timer.rounds or self.bench.budget.left() > (0 if self.experiment.runs else 1.1 * timer.round_seconds)

    def _round(self, timer: Timer, rounds: int) -> None:
        self.bench.progress.stage("Timing", min(timer.rounds, rounds), rounds)
        timer.round()

    def _cells(self) -> list[Cell]:
        return [entry.cell for entry in self.bench.entries]

    def _keep(self, cells: list[Cell], skipped: list[str]) -> None:
        for entry, cell in zip(self.bench.entries, cells, strict=True):
            entry.cell = cell
        self.bench.skipped += skipped

    def _check_readers(self, deadline: float | None) -> None:
        bench = self.bench
        bench.progress.stage("Trying other readers")
        cells, self.stock_readers, skipped = check_readers(
            bench.sample.table, self._cells(), bench.workers, bench.folder, deadline, self.experiment.readers
        )
        self._keep(cells, skipped)

    def _try_changes(self, deadline: float | None) -> None:
        bench = self.bench
        bench.progress.stage("Changing the schema")
        formats = [entry.cell.format for entry in bench.working()]
        self.evolution, skipped = try_changes(
            bench.spread.schema, formats, bench.workers, bench.folder, deadline, self.experiment.readers
        )
        bench.skipped += skipped

    def _try_damage(self, deadline: float | None) -> None:
        bench = self.bench
        bench.progress.stage("Damaging files")
        self._keep(*try_damage(bench.sample.table, self._cells(), bench.workers, bench.folder, deadline))
