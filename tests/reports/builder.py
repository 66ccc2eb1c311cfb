"""Made-up results with the shape of a real run's."""

from dataclasses import replace

from formatlab.experiments import results as r

ROWS = 300_000
MB = 1_000_000
# Uncompressed: size in MB, then seconds to write and to read.
FORMATS = {
    "csv": (31, 0.20, 0.16),
    "jsonl": (100, 0.35, 0.55),
    "sequencefile": (36, 0.26, 0.24),
    "avro": (24, 0.04, 0.04),
    "parquet": (5.8, 0.15, 0.03),
    "orc": (8.5, 0.22, 0.07),
    "arrow": (50, 0.03, 0.015),
}
# The size of a row file, then seconds for each uncompressed MB to write and to read.
CODECS = {
    "none": (1, 0, 0),
    "snappy": (0.42, 0.003, 0.001),
    "gzip": (0.26, 0.014, 0.002),
    "bzip2": (0.16, 0.08, 0.03),
    "zstd": (0.25, 0.004, 0.001),
}


def measure(seconds, size, *, rows=ROWS, spread=0.01, share=1.0, memory=40 * MB, calls=4, **changes):
    """`seconds` and `size` are for the whole table."""
    raw = [seconds * rows / ROWS * factor for factor in (1 - spread, 1, 1, 1, 1, 1 + spread)]
    file_bytes = round(size * rows / ROWS)
    counts = {"peak_memory_bytes": memory, "bytes_read": round(file_bytes * share), "read_calls": calls}
    return r.Measure(seconds=raw, cpu_seconds=raw, rows=rows, file_bytes=file_bytes, **counts | changes)


def cell(format="parquet", codec="zstd", *, size=5 * MB, seconds=0.1, rows=ROWS, spread=0.01, **changes):
    """Every operation takes `seconds`."""
    work = measure(seconds, size, rows=rows, spread=spread)
    fields = {"status": "ok", "lossless": True, "size_bytes": size, "rows_measured": rows, "suffix": f".{format}"}
    fields |= dict.fromkeys(("write", "read", "projection", "filter"), work)
    return r.Cell(format=format, codec=codec, **fields | changes)


def checks(**outcomes):
    return [r.ReaderCheck(reader=reader, outcome=outcome) for reader, outcome in outcomes.items()]


def columns(names):
    return [
        r.Column(name=name, type="int64", null_fraction=0.01 * (i % 3), distinct=12 + i, entropy_bits=3.5 + i % 7,
                 is_sorted=i == 0)
        for i, name in enumerate(names)
    ]  # fmt: skip


def results(cells, *, names=("month", "carrier", "origin", "dest", "distance"), dataset=(), method=(), **changes):
    table = r.Dataset(
        name="trips.csv", rows=ROWS, rows_sampled=ROWS, source_bytes=31 * MB, files=1, memory_bytes=50 * MB,
        fingerprint="0123abcd", columns=columns(names), sources=["trips.csv"],
    )  # fmt: skip
    machine = r.Environment(
        created="2025-03-01T12:00:00Z", formatlab="0.1.0", python="3.11.9", system="Linux", processor="x86_64",
        cores=4, memory_bytes=16_000 * MB, disk_free_bytes=200_000 * MB, libraries={"pyarrow": "20.0"},
    )  # fmt: skip
    run = r.Method(
        command="formatlab run trips.csv", threads=1, cold=False, budget_seconds=30, elapsed_seconds=28,
        projections=[list(names[:2])], filters=[r.Filter(columns=list(names[:1]), selectivity=0.08)],
    )  # fmt: skip
    table, run = replace(table, **dict(dataset)), replace(run, **dict(method))
    return r.Results(dataset=table, environment=machine, method=run, cells=cells, **changes)


def _typical_cell(format, codec, names):
    (plain, write, read), (shrink, packing, unpacking) = FORMATS[format], CODECS[codec]
    columnar, text = format in ("parquet", "orc", "arrow"), format in ("csv", "jsonl")
    if columnar and codec == "bzip2":
        return r.Cell(format=format, codec=codec, status="unsupported", reason="no such codec")
    size = round(plain * MB * (shrink**0.07 if format in ("parquet", "orc") else shrink))
    write, read = write + plain * packing, read + plain * unpacking
    rows, share = (50_000 if codec == "bzip2" else ROWS), (0.1 if columnar else 1)
    return cell(
        format, codec, size=size, rows=rows, size_margin=0.03 * (rows < ROWS), columnar=columnar, container=not text,
        splittable=format != "arrow" and (not text or codec in ("none", "bzip2")), pieces_read=4,
        write=measure(write, size, rows=rows, memory=(60 if columnar else 20) * MB),
        read=measure(read, size, rows=rows, memory=70 * MB),
        projection=measure(read * (0.15 if columnar else 0.7), size, rows=rows, share=share),
        filter=measure(read * 1.1, size, rows=rows),
        column_bytes={name: size // len(names) if i else 100 for i, name in enumerate(names)} if columnar else None,
        shuffled_size_bytes=round(size * 1.3) if codec == "zstd" and not text else None,
        readers=checks(pyarrow="cannot" if format in ("avro", "sequencefile") else "correct",
                       duckdb="correct" if format in ("csv", "parquet") and codec != "bzip2" else "cannot"),
        damage=[r.Damage(kind="bit flip", detected=8, harmless=1, silent=0 if codec == "gzip" else 11)],
    )  # fmt: skip


def typical(names=("month", "carrier", "origin", "dest", "distance"), **changes):
    """A whole run, with every optional part."""
    evolution = [
        r.Evolution(format=format, reader=reader, change=change, direction="old files, new schema",
                    outcome=outcome if reader != "formatlab" else "correct",
                    detail=f"{names[0]}: expected 30.7, got 31", remedy="union_by_name=true")
        for format in ("csv", "parquet")
        for reader in ("formatlab", "duckdb", "pyarrow")
        for change, outcome in (("add a column", "correct"), ("rename", "silent"), ("narrow", "error"))
    ]  # fmt: skip
    steps = [
        r.TuningStep(name="plain zstd", size_bytes=5 * MB, write_seconds=0.1, read_seconds=0.03),
        r.TuningStep(name=f"encode {names[0]}", size_bytes=4 * MB, write_seconds=0.12, read_seconds=0.03),
    ]
    parts = {
        "evolution": evolution,
        "tuning": r.Tuning(
            plan={"version": 1, "columns": dict.fromkeys(names, "integer")}, rows=ROWS, steps=steps, confirmed=True
        ),
        "stock_readers": [r.StockReader(name="duckdb", version="1.2", calls={"csv": "read_csv(path)"})],
    }
    cells = [_typical_cell(format, codec, names) for format in FORMATS for codec in CODECS]
    return results(cells, names=names, **parts | changes)
