"""The adapters' speed as ratios to the fastest peer, on all cores and on one. Linux only.

usage: python benchmarks/speed.py [GROUP...]        (the groups are in contests.py)

Sides take turns, and each one's best round counts. A peer that fails or gives other values is left out. Files lie
in memory (/dev/shm), so that our sync, which no peer does, is not a measurement of the disk.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pyarrow as pa

import formatlab as fl
from formatlab.schema.compare import difference
from formatlab.schema.resolver import Resolver


def as_table(result):
    if not isinstance(result, list):
        return pa.table(result)
    if isinstance(result[0], dict):
        return pa.Table.from_pylist(result)
    return pa.concat_tables([morsel.to_arrow() for morsel in result], promote_options="default")


def stamped(field):
    """JSON gives times back as text."""
    is_text = field.name == "time_hour" and field.type in (pa.string(), pa.string_view(), pa.large_string())
    return field.with_type(pa.timestamp("us", "UTC")) if is_text else field


def without_zones(table):
    """Peers differ in whether they keep the label UTC."""
    fields = [f.with_type(pa.timestamp(f.type.unit)) if pa.types.is_timestamp(f.type) else f for f in table.schema]
    return table.cast(pa.schema(fields))


def fault(contest, side):
    """Why this side's result does not count, or None."""
    try:
        result = side()
        found = fl.read(contest.output) if contest.output else as_table(result)
        found = Resolver().resolve(found, pa.schema(stamped(field) for field in found.schema))
        expected = without_zones(contest.table)
        return difference(expected, Resolver().resolve(without_zones(found), expected.schema))
    except BaseException as error:  # a Rust panic is no Exception
        if isinstance(error, KeyboardInterrupt):
            raise
        return repr(error)[:100]


def measure(contest):
    if problem := fault(contest, contest.ours):
        raise SystemExit(f"{contest.name}: {problem}")
    sides, sizes = {"formatlab": contest.ours}, {"formatlab": contest.output and contest.output.stat().st_size}
    for name, peer in contest.peers.items():
        if problem := fault(contest, peer):
            print(f"{contest.name}: {name} is left out: {problem}", file=sys.stderr)
        else:
            sides[name], sizes[name] = peer, contest.output and contest.output.stat().st_size
    best = dict.fromkeys(sides, float("inf"))
    for _ in range(contest.rounds):
        for name, side in list(sides.items()):
            if contest.output:
                contest.output.unlink(missing_ok=True)
            start = time.perf_counter()
            result = side()
            best[name] = min(best[name], time.perf_counter() - start)
            del result
        fastest = min((best[name] for name in sides if name != "formatlab"), default=0)
        sides = {name: side for name, side in sides.items() if name == "formatlab" or best[name] < 2 * fastest}
    ours = best.pop("formatlab")
    peer, seconds = min((best | contest.reported).items(), key=lambda pair: pair[1])
    size = sizes["formatlab"] / sizes[peer] if sizes.get(peer) else None
    return {
        "name": contest.name,
        "target": contest.target,
        "peer": peer,
        "ratio": seconds / ours,
        "ours": ours,
        "size": size,
    }


def work(groups):
    from contests import GROUPS

    warnings.simplefilter("ignore")
    for group in groups or GROUPS:
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            for contest in GROUPS[group](Path(folder)):
                print(json.dumps(measure(contest)), flush=True)


def on_cores(cores, groups):
    """In a process of its own, since the libraries size their pools as they start."""
    counts = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"), str(len(cores)))
    done = subprocess.run(
        [sys.executable, __file__, "--work", *groups],
        env=os.environ | counts,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
        stdout=subprocess.PIPE,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def main(groups):
    cores = sorted(os.sched_getaffinity(0))
    print(f"| Work | Fastest peer | Target | {len(cores)} cores | 1 core | Our ms | Our size |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for every, one in zip(on_cores(cores, groups), on_cores(cores[:1], groups), strict=True):
        short = " (short)" if every["ratio"] < (every["target"] or 0) else ""
        target = f"{every['target']:.3g}" if every["target"] else ""
        size = f"{every['size']:.2f}" if every["size"] else ""
        figures = f"{every['ratio']:.2f}{short} | {one['ratio']:.2f} | {every['ours'] * 1000:.0f} | {size}"
        print(f"| {every['name']} | {every['peer']} | {target} | {figures} |")


if __name__ == "__main__":
    work(sys.argv[2:]) if sys.argv[1:2] == ["--work"] else main(sys.argv[1:])
