"""The peak memory of `formatlab convert` between every two formats, on 310 MB and 3.1 GB of CSV. Linux only.

usage: python benchmarks/convert_memory.py        (needs about 25 GB of disk)
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import tables

SUFFIXES = (".csv", ".jsonl", ".seq", ".avro", ".parquet", ".orc")


def peak_megabytes(source, dest):
    process = subprocess.Popen([sys.executable, "-m", "formatlab", "convert", source, dest], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"converting {source} to {dest} failed")
    return usage.ru_maxrss * 1024 / 1e6


def from_one_format(times, suffix, folder):
    """By destination, the peaks of converting flights, `times` over, out of one format."""
    source, peaks = tables.repeated_csv(times), {}
    if suffix != ".csv":
        peak_megabytes(source, source := folder / f"source{suffix}")
    for other in SUFFIXES:
        if other != suffix:
            peaks[other] = peak_megabytes(source, dest := folder / f"dest{other}")
            dest.unlink()
    if suffix != ".csv":
        source.unlink()
    return peaks


def main(suffixes):
    print("MB at 310 MB / at 3.1 GB", *(f"{suffix:>12}" for suffix in SUFFIXES))
    for suffix in suffixes or SUFFIXES:
        tables.repeated_csv(10)
        with tempfile.TemporaryDirectory(dir=tables.DATA) as folder:
            small, large = (from_one_format(times, suffix, Path(folder)) for times in (10, 100))
        cells = (f"{small[other]:.0f} / {large[other]:.0f}" if other in small else "" for other in SUFFIXES)
        print(f"{'from ' + suffix:24}", *(f"{cell:>12}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
