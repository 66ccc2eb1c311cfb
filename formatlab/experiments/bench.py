"""What the stages of a run share: the workers, the rows, the budget and each cell's figures so far."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from formatlab.experiments.budget import Budget
from formatlab.experiments.probes import Pilot
from formatlab.experiments.progress import Progress
from formatlab.experiments.results import Cell
from formatlab.experiments.sampling import Sample
from formatlab.experiments.spool import Rows
from formatlab.experiments.workers import WorkerFailed, Workers, core_count

T = TypeVar("T")


@dataclass
class Entry:
    """A cell, and what only the run needs to know of it."""

    cell: Cell
    folder: Path
    pilot: Pilot | None = None
    sized: Rows | None = None
    """The rows in the file at `path("size")`."""
    write_memory: int | None = None
    read_memory: int | None = None

    def path(self, purpose: str) -> Path:
        self.folder.mkdir(exist_ok=True)
        return self.folder / f"{purpose}{self.cell.suffix}"

    def update(self, **changes: Any) -> None:
        self.cell = replace(self.cell, **changes)

    def fail(self, reason: str) -> None:
        self.update(status="failed", reason=reason)

    def compared(self, difference: str | None) -> None:
        if self.cell.lossless is not False:
            self.update(lossless=difference is None, reason=difference)


@dataclass
class Bench:
    workers: Workers
    budget: Budget
    progress: Progress
    folder: Path
    sample: Sample
    spread: Rows
    """The sample's runs or, in a full run, every row."""
    stretch: Rows
    entries: list[Entry] = field(default_factory=list)
    paces: list[float] = field(default_factory=list)
    """Wall time over CPU time, of each cell so far: above 1 on a busy machine."""
    warnings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def lanes(self) -> int:
        """How many untimed calls run at once. Each can hold a row group, so memory bounds them too."""
        return min(max(core_count() // self.workers.threads, 1), 4)

    def add(self, cell: Cell) -> Entry:
        self.entries.append(Entry(cell, self.folder / f"cell-{len(self.entries)}"))
        return self.entries[-1]

    def working(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.cell.status == "ok"]

    def call(self, expected_seconds: float, function: Callable[..., T], *args: Any) -> T:
        return self.workers.call(function, *args, timeout=self.budget.timeout(expected_seconds))

    def for_each(self, stage: str, work: Callable[[Entry], object], entries: Iterable[Entry]) -> None:
        """Untimed work, on all cores. A worker that fails takes only its own cell with it."""
        with ThreadPoolExecutor(self.lanes) as pool:
            try:
                jobs = {pool.submit(work, entry): entry for entry in entries}
                self.progress.stage(stage, 0, len(jobs))
                for done, job in enumerate(as_completed(jobs), 1):
                    try:
                        job.result()
                    except WorkerFailed as error:
                        jobs[job].fail(error.cause)
                        self.progress.failed(jobs[job].cell, str(error))
                    self.progress.stage(stage, done, len(jobs))
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                self.workers.close()
                raise
