"""How much of a format's compression it owes to the order of the rows."""

from formatlab.experiments import probes
from formatlab.experiments.bench import Bench, Entry
from formatlab.experiments.sizing import PILOT_BYTES, proxy_of, seconds_per_row
from formatlab.experiments.workers import WorkerFailed
from formatlab.formats import FORMATS

_SHUFFLE_BYTES = 16 << 20


def shuffle_cells(bench: Bench, share: float) -> None:
    """For one cell of each format with typed blocks, its size with the sample's rows in a random order."""
    deadline = bench.budget.deadline(share)
    chosen = {
        entry.cell.format: entry
        for entry in sorted(bench.working(), key=lambda entry: entry.cell.codec == proxy_of(entry.cell).codec != "none")
        if entry.sized and entry.cell.container and not entry.cell.tuned
    }

    def work(entry: Entry) -> None:
        assert entry.sized
        assert entry.cell.size_bytes
        seconds = 60 if deadline is None else (deadline - bench.budget.clock()) / 4
        most = entry.sized.rows_in(_SHUFFLE_BYTES * (8 if deadline is None else 1))
        rows = entry.sized.spread(max(min(most, int(seconds / seconds_per_row(entry))), 1), 8)
        try:
            if len(rows) < entry.sized.rows_in(PILOT_BYTES):
                raise WorkerFailed("the budget was too short")
            ratio = bench.call(seconds, probes.shuffling_ratio, entry.cell, rows)
            entry.update(shuffled_size_bytes=round(ratio * entry.cell.size_bytes))
        except WorkerFailed as error:
            bench.skipped.append(f"the shuffled size of {FORMATS[entry.cell.format].title}: {error.cause}")

    bench.for_each("Shuffling", work, chosen.values())
