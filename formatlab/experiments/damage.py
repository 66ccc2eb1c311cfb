"""What becomes of a damaged file: bits are flipped in a small file of each cell, and its end is cut off."""

import random
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import pyarrow as pa

from formatlab.experiments.readers.batches import Crash, Opener, is_past, run_lanes
from formatlab.experiments.readers.excerpt import leading
from formatlab.experiments.readers.own import as_written
from formatlab.experiments.readers.stored import write_like
from formatlab.experiments.results import Cell, Damage
from formatlab.experiments.workers import Workers, core_count
from formatlab.io.reading import read
from formatlab.schema.compare import difference

Kind = Literal["bit flip", "cut"]
TRIES: dict[Kind, int] = {"bit flip": 40, "cut": 10}
_VALUES = 20_000


class _Job(NamedTuple):
    cell: int
    format: str
    path: Path
    kind: Kind
    place: int
    """The bit to flip, or the bytes to keep."""


def try_damage(
    table: pa.Table, cells: Sequence[Cell], workers: Workers, folder: Path, deadline: float | None
) -> tuple[list[Cell], list[str]]:
    """The cells with what formatlab's reader made of their damaged files, and what was skipped."""
    ok = [
        index for index, cell in enumerate(cells) if cell.status == "ok" and cell.lossless is not False and len(table)
    ]
    small = leading(table, _VALUES)
    lanes: list[list[_Job]] = [[] for _ in range(min(core_count(), len(ok)))]
    outcomes: dict[int, Counter[tuple[Kind, str]]] = defaultdict(Counter)
    with TemporaryDirectory(prefix="damage-", dir=folder, ignore_cleanup_errors=True) as scratch:
        for number, index in enumerate(ok):
            if not is_past(deadline):
                path = write_like(cells[index], small, Path(scratch, str(index)))
                lanes[number % len(lanes)] += _jobs(index, cells[index].format, path)
        results, why_not = run_lanes(partial(_reader, small.schema), lanes, workers, Path(scratch), deadline)
    for job, outcome in results:
        outcomes[job.cell][job.kind, "detected" if isinstance(outcome, Crash) else outcome] += 1
    done = {index: counts for index, counts in outcomes.items() if counts.total() == sum(TRIES.values())}
    damaged = [replace(cell, damage=_tally(done[at])) if at in done else cell for at, cell in enumerate(cells)]
    late = len(ok) - len(done)
    return damaged, [f"damage to the files of {late} of {len(ok)} cells: {why_not}"] if late else []


def _jobs(cell: int, format_: str, path: Path) -> Iterator[_Job]:
    """The same seed for every cell, so that all are hit at the same shares of their length."""
    size, chance = path.stat().st_size, random.Random(0)
    for kind, count in TRIES.items():
        places = size * 8 if kind == "bit flip" else size
        yield from (_Job(cell, format_, path, kind, int(chance.random() * places)) for _ in range(count))


def _tally(counts: Counter[tuple[Kind, str]]) -> list[Damage]:
    outcomes = ("detected", "harmless", "silent")
    return [Damage(kind=kind, **{outcome: counts[kind, outcome] for outcome in outcomes}) for kind in TRIES]


def _reader(schema: pa.Schema, opener: Opener) -> Callable[[_Job], str]:
    warnings.simplefilter("ignore")

    @cache
    def intact(path: Path, format_: str) -> pa.Table:
        return read(path, schema=schema, **as_written(format_))

    def outcome(job: _Job) -> str:
        whole = intact(job.path, job.format)
        data = bytearray(job.path.read_bytes())
        if job.kind == "cut":
            del data[job.place :]
        else:
            data[job.place // 8] ^= 1 << job.place % 8
        (damaged := job.path.with_name(f"damaged-{job.path.name}")).write_bytes(data)
        try:
            found = read(damaged, schema=schema, **as_written(job.format))
        except Exception:
            return "detected"
        try:
            found.validate(full=True)  # comparing broken buffers could crash, which would count as detected
        except pa.ArrowException:
            return "silent"
        return "silent" if difference(whole, found) else "harmless"

    return outcome
