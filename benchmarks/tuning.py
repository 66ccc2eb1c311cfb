"""The tuner beside other writers' best defaults: `python benchmarks/tuning.py`. Exits with 1 if a target is missed."""

import sys
import time
from pathlib import Path
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from tables import flights_csv, lineitem_parquet, other_tables

import formatlab as fl
from formatlab.schema.compare import difference

SORTED_FLIGHTS_BYTES = 2_800_000
BUDGET_SECONDS = 30
SIZE_RATIO, READ_RATIO = 0.9, 1.5


def peer_sizes(table: pa.Table, path: Path) -> dict[str, int]:
    writers = {
        "pyarrow": lambda: pq.write_table(table, path, compression="zstd"),
        "Polars": lambda: pl.from_arrow(table).write_parquet(path),
        "DuckDB": lambda: duckdb.execute(
            "COPY source TO ? (FORMAT parquet, COMPRESSION zstd, PARQUET_VERSION v2)", [str(path)]
        ),
    }
    duckdb.register("source", table)
    sizes = {}
    for name, write in writers.items():
        write()
        sizes[name] = path.stat().st_size
    return sizes


def read_ratio(tuned: Path, default: Path) -> float:
    """How much longer pyarrow takes to read the tuned file, from interleaved runs."""

    def seconds(path: Path) -> float:
        start = time.perf_counter()
        pq.read_table(path)
        return time.perf_counter() - start

    rounds = max(9, min(int(1 / (seconds(tuned) + seconds(default))), 200))
    return median(seconds(tuned) / seconds(default) for _ in range(rounds))


def order_kept(name: str, source: Path, folder: Path) -> tuple[float, float]:
    """Print a row, and return its ratios of size and of read time."""
    table, tuned, default = fl.read(source), folder / "tuned.parquet", folder / "default.parquet"
    size = fl.write(table, tuned, plan=fl.tune(source)).bytes
    assert difference(table, fl.read(tuned)) is None
    pq.write_table(pq.read_table(tuned), default)  # so that both files are read into the same types
    peer, best = min(peer_sizes(table, folder / "peer.parquet").items(), key=lambda each: each[1])
    slower = read_ratio(tuned, default)
    print(f"| {name} | {table.num_rows:,} | {size:,} | {best:,} ({peer}) | {size / best:.3f} | {slower:.2f} |")
    return size / best, slower


def reordered(folder: Path) -> tuple[int, float]:
    start = time.perf_counter()
    plan = fl.tune(flights_csv(), reorder=True)
    seconds = time.perf_counter() - start
    size = fl.convert(flights_csv(), path := folder / "sorted.parquet", plan=plan).bytes
    expected = fl.read(flights_csv()).sort_by([(key, "ascending") for key in plan.sort_by])
    assert difference(expected, fl.read(path)) is None
    print(f"\nflights, sorted by {', '.join(plan.sort_by)}: {size:,} bytes, tuned in {seconds:.1f} s\n")
    return size, seconds


def main() -> None:
    sources = {"flights": flights_csv(), "lineitem": lineitem_parquet(), **other_tables()}
    print("| Table | Rows | Tuned, bytes | Best other writer | Size ratio | Read time over pyarrow's default file |")
    print("|---|--:|--:|--:|--:|--:|")
    with TemporaryDirectory() as folder:
        sizes, reads = zip(*(order_kept(name, source, Path(folder)) for name, source in sources.items()), strict=True)
        sorted_bytes, seconds = reordered(Path(folder))
    targets = [
        ("size ratio, geometric mean", geometric_mean(sizes), SIZE_RATIO),
        ("size ratio, worst", max(sizes), 1),
        ("read time ratio, worst", max(reads), READ_RATIO),
        ("sorted flights, MB", sorted_bytes / 1e6, SORTED_FLIGHTS_BYTES / 1e6),
        ("seconds to tune it", seconds, BUDGET_SECONDS),
    ]
    for name, value, limit in targets:
        print(f"{'met' if value <= limit else 'MISSED':7}{name}: {value:.3f}, at most {limit}")
    sys.exit(any(value > limit for _, value, limit in targets))


if __name__ == "__main__":
    main()
