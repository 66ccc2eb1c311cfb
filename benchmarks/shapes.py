"""Looks for cliffs: each function and command on tables of awkward shapes, and how time grows with the rows.

usage: python benchmarks/shapes.py [SHAPE...]

Each time is followed by its ratio to pyarrow's Parquet writer or reader on the same table.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from decimal import Decimal
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import tables

import formatlab as fl

SUFFIXES = (".csv", ".jsonl", ".seq", ".avro", ".parquet", ".orc")
RANDOM = np.random.default_rng(0)


def flights(rows):
    table = tables.flights().combine_chunks()
    return pa.concat_tables([table] * (rows // len(table) + 1)).slice(0, rows)


def strings(rows, length, type_):
    letters = RANDOM.integers(97, 123, rows * length, np.uint8)
    offsets = np.arange(rows + 1, dtype=np.int32) * length
    return pa.Array.from_buffers(type_, rows, [None, pa.py_buffer(offsets), pa.py_buffer(letters)])


def nested(rows, depth):
    array = pa.array(RANDOM.integers(0, 1000, rows))
    for _ in range(depth):
        array = pa.ListArray.from_arrays(np.arange(rows + 1), pa.StructArray.from_arrays([array], ["in"]))
    return array


def with_ids(**columns):
    return pa.table({"id": np.arange(len(next(iter(columns.values())))), **columns})


SHAPES = {
    "100 rows": lambda: flights(100),
    "1M rows": lambda: flights(10**6),
    "10M rows": lambda: flights(10**7),
    "2,000 columns": lambda: with_ids(**{f"c{i}": RANDOM.integers(0, 1000, 5_000) for i in range(2_000)}),
    "long strings": lambda: with_ids(text=strings(10_000, 10_000, pa.string())),
    "blobs": lambda: with_ids(blob=strings(20, 5_000_000, pa.binary())),
    "mostly null": lambda: with_ids(
        **{f"c{i}": pa.array(RANDOM.random(200_000), mask=RANDOM.random(200_000) < 0.99) for i in range(50)}
    ),
    "doubles": lambda: with_ids(**{f"c{i}": RANDOM.random(500_000) for i in range(10)}),
    "decimals": lambda: with_ids(
        **{
            f"c{i}": pa.compute.multiply(pa.array(RANDOM.integers(0, 10**9, 500_000)), Decimal("0.01"))
            for i in range(10)
        }
    ),
    "deeply nested": lambda: with_ids(deep=nested(200_000, 8)),
    "pandas": lambda: flights(10**6).to_pandas(),
    "Polars": lambda: pl.from_arrow(flights(10**6)),
}


def seconds(work):
    """The best of a few rounds, or one if it is long."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments):
    subprocess.run([sys.executable, "-m", "formatlab", *arguments], check=True, capture_output=True)


def reading_work(path, first):
    return {
        "read": partial(fl.read, path),
        "scan": lambda: sum(map(len, fl.scan(path))),
        "column": partial(fl.read, path, columns=[first]),
        "filter": partial(fl.read, path, filter=[(first, "<", 5)]),
        "splits": partial(fl.splits, path, 8 << 20),
        "inspect": partial(fl.inspect, path),
        "cat --head": partial(command, "cat", path, "--head", "5"),
    }


def show(label, work, writing, reading):
    times = {name: seconds(each) for name, each in work.items()}
    ratios = {name: taken / (writing if name == "write" else reading) for name, taken in times.items()}
    print(f"{label:24}", *(f"{name} {times[name] * 1000:.0f} ({ratios[name]:.1f})" for name in work), flush=True)


def one_file(shape, folder):
    data = SHAPES[shape]()
    table, yardstick = pa.table(data), folder / "yardstick.parquet"
    writing, reading = seconds(partial(pq.write_table, table, yardstick)), seconds(partial(pq.read_table, yardstick))
    for suffix in SUFFIXES:
        path = folder / f"table{suffix}"
        work = reading_work(path, table.column_names[0]) if isinstance(data, pa.Table) else {}
        show(f"{shape} {suffix}", {"write": partial(fl.write, data, path), **work}, writing, reading)
        path.unlink()


def many_files(folder):
    table = flights(300_000)
    for suffix in reversed(SUFFIXES):
        (folder / suffix[1:]).mkdir()
        for part in range(1_000):
            with (folder / suffix[1:] / f"part-{part}{suffix}").open("wb") as file:
                fl.write(table.slice(300 * part, 300), file)
    reading = seconds(partial(pq.read_table, folder / "parquet"))
    for suffix in SUFFIXES:
        show(f"1,000 files {suffix}", reading_work(folder / suffix[1:], "dep_delay"), 0, reading)


def main(shapes):
    warnings.simplefilter("ignore", fl.Note)
    print(f"milliseconds; formatlab --help {seconds(partial(command, '--help')) * 1000:.0f}")
    for shape in shapes or (*SHAPES, "1,000 files"):
        with tempfile.TemporaryDirectory() as folder:
            many_files(Path(folder)) if shape == "1,000 files" else one_file(shape, Path(folder))


if __name__ == "__main__":
    main(sys.argv[1:])
