"""The adapters beside their peers: what each side does, and how its values are checked."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import duckdb
import fastavro
import jetliner
import numpy as np
import polars as pl
import polars_avro
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet as pq
import rugo.avro
import tables

import formatlab as fl
from formatlab.experiments.built_in import events

AVRO_CODECS = {"none": "null", "snappy": "snappy", "zstd": "zstandard"}
TEXT_SUFFIXES = {"none": "", "zstd": ".zst", "gzip": ".gz"}


@dataclass(frozen=True)
class Contest:
    """Each side returns what it read, or writes `output`. Either must give the values of `table`."""

    name: str
    target: float | None
    """How many times faster than the fastest peer we aim to be."""
    table: pa.Table
    ours: Callable[[], object]
    peers: dict[str, Callable[[], object]]
    output: Path | None = None
    reported: dict[str, float] = field(default_factory=dict)
    """The seconds of peers that time themselves."""
    rounds: int = 7


def _flights() -> pa.Table:
    """With its time in microseconds, which every peer knows."""
    table = tables.flights().combine_chunks()
    return table.set_column(18, "time_hour", table["time_hour"].cast(pa.timestamp("us", "UTC")))


def _lineitem() -> pa.Table:
    table = pq.read_table(tables.lineitem_parquet())
    plain = [field.with_type(pa.string()) if field.type == pa.string_view() else field for field in table.schema]
    return table.cast(pa.schema(plain))


def _events() -> pa.Table:
    """Nested, in the shapes that the peers know: no maps."""
    table = events(300_000).combine_chunks()
    for index, column in enumerate(table.schema):
        if pa.types.is_map(column.type):
            pairs = pa.list_(pa.struct([("key", column.type.key_type), ("value", column.type.item_type)]))
            table = table.set_column(index, column.name, table.column(index).cast(pairs))
    return table


def _rugo_read(path: Path, columns: list[str] | None = None) -> list[object]:
    with rugo.avro.read_avro(str(path), columns=columns, max_threads=pa.cpu_count()) as reader:
        return list(reader)


def _rugo_write(morsels: list[object], path: Path, codec: str) -> None:
    with (
        path.open("wb") as file,
        rugo.avro.open_avro_writer(file.write, codec=codec, max_threads=pa.cpu_count()) as out,
    ):
        for morsel in morsels:
            out.write_batch(morsel)


def _avro_read(name: str, table: pa.Table, path: Path, columns: list[str] | None = None) -> Contest:
    libraries = {"Polars": pl, "polars-avro": polars_avro, "jetliner": jetliner}
    peers = {peer: partial(library.read_avro, str(path), columns=columns) for peer, library in libraries.items()}
    peers["rugo"] = partial(_rugo_read, path, columns)
    return Contest(name, 2, table.select(columns or table.column_names), partial(fl.read, path, columns=columns), peers)


def _avro_write(name: str, target: float, table: pa.Table, source: Path, codec: str) -> Contest:
    out = source.with_name("out.avro")
    frame = pl.from_arrow(table).with_columns(pl.col(pl.Datetime).dt.replace_time_zone(None))  # Polars writes no zone
    morsels = cache(partial(_rugo_read, source))
    peers = {
        "rugo": lambda: _rugo_write(morsels(), out, AVRO_CODECS[codec]),
        "Polars": partial(frame.write_avro, out, compression="uncompressed" if codec == "none" else codec, name="row"),
        "polars-avro": partial(
            polars_avro.write_avro, frame, out, codec=getattr(polars_avro.Codec, AVRO_CODECS[codec].title(), None)
        ),
    }
    return Contest(name, target, table, partial(fl.write, table, out, compression=codec), peers, out)


def avro(folder: Path) -> Iterator[Contest]:
    path, flights = folder / "in.avro", _flights()
    for codec in AVRO_CODECS:
        for blocks, size in {"16 KB": 16_000, "64 KB": 64_000, "1 MiB": 1 << 20}.items():
            fl.write(flights, path, compression=codec, block_size=size)
            yield _avro_read(f"Avro read, {codec}, {blocks} blocks", flights, path)
        yield _avro_write(f"Avro write, {codec}", 3, flights, path, codec)
    for name, table, columns in (
        ("flights", flights, ["dep_delay", "carrier"]),
        ("lineitem", _lineitem(), ["l_quantity", "l_shipmode"]),
        ("nested", _events(), None),
    ):
        fl.write(table, path, compression="none")
        if table is not flights:
            yield _avro_read(f"Avro read, {name}", table, path)
            yield _avro_write(f"Avro write, {name}", 3 if columns else 2, table, path, "none")
        if columns:
            yield _avro_read(f"Avro read, two columns of {name}", table, path, columns)


def avro_in_python(folder: Path) -> Iterator[Contest]:
    """fastavro gets and gives its own Python rows, so no conversion is charged to it."""
    table, path, out = _flights(), folder / "in.avro", folder / "out.avro"
    fl.write(table, path, compression="none")

    def read() -> list[object]:
        with path.open("rb") as file:
            return list(fastavro.reader(file))

    def write(schema: object, rows: list[object]) -> None:
        with out.open("wb") as file:
            fastavro.writer(file, schema, rows)

    with path.open("rb") as file:
        peer = partial(write, fastavro.reader(file).writer_schema, read())
    yield Contest("Avro read, against fastavro", 100, table, partial(fl.read, path), {"fastavro": read}, rounds=2)
    ours = partial(fl.write, table, out, compression="none")
    yield Contest("Avro write, against fastavro", 100, table, ours, {"fastavro": peer}, out, rounds=2)


def sequencefile(folder: Path) -> Iterator[Contest]:
    lines = tables.flights_csv().read_text().splitlines()
    table, path = pa.table({"key": np.arange(len(lines)), "value": lines}), folder / "ours.seq"
    jars = Path(importlib.util.find_spec("pyspark").origin).with_name("jars") / "*"
    program = Path(__file__).with_name("SeqSpeed.java")
    subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", folder, program], check=True, capture_output=True)
    for codec in ("none", "snappy"):
        command = ["java", "-cp", f"{jars}:{folder}", "SeqSpeed", tables.flights_csv(), folder / "java.seq", codec]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        seconds = {work: {"Hadoop": float(value)} for work, value in re.findall(r"(write|read)=(\S+)", printed)}
        write = partial(fl.write, table, path, compression=codec, key="key", value="value")
        yield Contest(f"SequenceFile write, {codec}", 2, table, write, {}, path, seconds["write"], 8)
        read = partial(fl.read, folder / "java.seq")
        yield Contest(f"SequenceFile read, {codec}", 2, table, read, {}, None, seconds["read"], 8)


def columnar(folder: Path) -> Iterator[Contest]:
    table, path = _flights(), folder / "t.parquet"
    peer = partial(pq.write_table, table, path, compression="zstd", compression_level=3, write_page_checksum=True)
    yield Contest("Parquet write", 1 / 1.1, table, partial(fl.write, table, path), {"pyarrow": peer}, path)
    peer = partial(pq.read_table, path, page_checksum_verification=True)
    yield Contest("Parquet read", 1 / 1.1, table, partial(fl.read, path), {"pyarrow": peer}, rounds=15)
    path = folder / "t.orc"
    settings = {"compression_strategy": "compression", "dictionary_key_size_threshold": 0.8}
    peer = partial(pa.orc.write_table, table, path, compression="zstd", compression_block_size=1 << 18, **settings)
    yield Contest("ORC write", 1 / 1.1, table, partial(fl.write, table, path), {"pyarrow": peer}, path)
    peers = {"pyarrow": partial(pa.orc.read_table, path)}
    yield Contest("ORC read", 1 / 1.1, table, partial(fl.read, path), peers, rounds=15)
    fl.write(table := pa.concat_tables([table] * 4), path, stripe_size=8 << 20)
    yield Contest("ORC read, several stripes", 1.6, table, partial(fl.read, path), peers)


def text(folder: Path) -> Iterator[Contest]:
    table = _flights()
    frame, database = pl.from_arrow(table), duckdb.connect(config={"threads": pa.cpu_count()})
    database.from_arrow(table).create("flights")

    def arrow_write(path: Path) -> None:
        with pa.output_stream(path) as stream:
            pa.csv.write_csv(table, stream)

    nulls = pa.csv.ConvertOptions(strings_can_be_null=True)
    for title, kind, suffix in (("CSV", "csv", ".csv"), ("JSON Lines", "json", ".jsonl")):
        for codec, more in TEXT_SUFFIXES.items():
            path = folder / f"t{suffix}{more}"
            polars_write = frame.write_csv if kind == "csv" else frame.write_ndjson
            peers = {
                "Polars": partial(polars_write, path, compression="uncompressed" if codec == "none" else codec),
                "DuckDB": partial(database.execute, f"COPY flights TO '{path}' (FORMAT {kind})"),
                **({"pyarrow": partial(arrow_write, path)} if kind == "csv" else {}),
            }
            ours = partial(fl.write, table, path)
            target = 0.8 if codec != "gzip" else 2 if kind == "json" else None
            yield Contest(f"{title} write, {codec}", target, table, ours, peers, path, rounds=3)
            if target is None:  # on CSV, libdeflate's level 4 gives the size of the peers' level 6
                ours = partial(ours, compression_level=4)
                yield Contest(f"{title} write, gzip at the peer's size", 2, table, ours, peers, path, rounds=3)
            elif codec != "gzip":
                ours()
                peers = {
                    "Polars": partial(pl.read_csv, path, try_parse_dates=True)
                    if kind == "csv"
                    else partial(pl.read_ndjson, path, schema=frame.schema),
                    "DuckDB": lambda query=f"FROM read_{kind}('{path}')": database.sql(query).to_arrow_table(),
                    "pyarrow": partial(pa.csv.read_csv, path, convert_options=nulls)
                    if kind == "csv"
                    else partial(pa.json.read_json, path),
                }
                yield Contest(f"{title} read, {codec}", 0.8, table, partial(fl.read, path), peers, rounds=5)
    peers = {"pyarrow": partial(pa.csv.read_csv, tables.flights_csv(), convert_options=nulls)}
    ours = partial(fl.read, tables.flights_csv())
    yield Contest("Loading flights.csv as published", 0.5, tables.flights().drop_columns("tailnum"), ours, peers)


def convert(folder: Path) -> Iterator[Contest]:
    source, path = tables.repeated_csv(10), folder / "t.parquet"
    table = pa.concat_tables([tables.flights().drop_columns("tailnum")] * 10)
    query = f"SET threads={pa.cpu_count()}; COPY (FROM read_csv('{source}', nullstr='NA')) TO '{path}'"
    peer = [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", query]
    ours = [sys.executable, "-m", "formatlab", "convert", source, path, "--codec", "snappy", "--overwrite"]
    run = partial(subprocess.run, check=True, capture_output=True)
    name = "`formatlab convert`, 310 MB of CSV to Parquet"
    yield Contest(name, 1, table, partial(run, ours), {"DuckDB": partial(run, peer)}, path, rounds=3)


GROUPS = {group.__name__: group for group in (avro, avro_in_python, sequencefile, columnar, text, convert)}
