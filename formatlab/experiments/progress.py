"""What a run tells while it works."""

from formatlab.experiments.results import Cell, Dataset


class Progress:
    """Says nothing. The command line overrides it."""

    def loaded(self, dataset: Dataset) -> None:
        pass

    def stage(self, name: str, done: int = 0, total: int | None = None) -> None:
        pass

    def failed(self, cell: Cell, message: str) -> None:
        """`message` is the library's own, which the results leave out because it may quote the data."""
