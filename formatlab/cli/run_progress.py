"""A run's progress, on stderr."""

from typing import Self

from rich import progress as bars

from formatlab.cli.console import console, printable, say
from formatlab.experiments.progress import Progress
from formatlab.experiments.results import Cell, Dataset
from formatlab.units import counted

_SHOWN_COLUMNS = 40


class Display(Progress):
    """A bar on a terminal, and otherwise a line a stage. Nothing redraws by itself, as that would disturb timings."""

    def __init__(self) -> None:
        screen = console(stderr=True)
        columns = (bars.TextColumn("{task.description}"), bars.BarColumn(), bars.TimeElapsedColumn())
        self._bar = bars.Progress(*columns, console=screen, transient=True, auto_refresh=False, redirect_stdout=False)
        self._live = screen.is_terminal
        self._task = self._bar.add_task("")
        self._seen: set[str] = set()

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._bar.stop()

    def loaded(self, dataset: Dataset) -> None:
        about = "about " if dataset.rows_estimated else ""
        say(f"{dataset.name}: {about}{counted(dataset.rows, 'row')}, {counted(len(dataset.columns), 'column')}")
        shown = [f"{printable(column.name)}: {column.type}" for column in dataset.columns[:_SHOWN_COLUMNS]]
        say("  " + ", ".join(shown) + (", ..." if dataset.columns[_SHOWN_COLUMNS:] else ""))

    def stage(self, name: str, done: int = 0, total: int | None = None) -> None:
        if self._live:
            self._bar.update(self._task, description=name, completed=done, total=(total or 0) + 1, refresh=True)
        elif name not in self._seen:
            self._seen.add(name)
            say(f"{name}...")

    def failed(self, cell: Cell, message: str) -> None:
        say(f"{cell.format} with {cell.codec} failed: {message}")
