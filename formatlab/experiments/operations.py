"""Writing, reading and checking one cell's file. All of it runs in a worker."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import pyarrow as pa

from formatlab.experiments.counting import CountingFile
from formatlab.experiments.results import Cell
from formatlab.experiments.spool import Rows
from formatlab.formats import FORMATS
from formatlab.io.reading import scan
from formatlab.io.sources import Piece
from formatlab.io.writing import open_writer
from formatlab.schema.compare import difference


@dataclass(frozen=True)
class Ask:
    """One way to read: everything, a projection or a filter."""

    columns: list[str] | None = None
    filter: Any = None


EVERYTHING = Ask()


def write_to(file: Any, cell: Cell, schema: pa.Schema, tables: Iterable[pa.Table]) -> int:
    settings = {"format": cell.format, "compression": cell.codec, "compression_level": cell.level, **cell.options}
    with open_writer(file, schema, **settings) as writer:
        for table in tables:
            writer.write(table)
    return writer.written.bytes


def write_file(path: Path, cell: Cell, schema: pa.Schema, tables: Iterable[pa.Table], *, sync: bool = False) -> int:
    with path.open("wb", buffering=0) as file:
        size = write_to(file, cell, schema, tables)
        if sync:
            os.fsync(file.fileno())
    return size


def size_of(cell: Cell, table: pa.Table) -> int:
    return write_to(pa.MockOutputStream(), cell, table.schema, [table])


def reading(cell: Cell, schema: pa.Schema) -> dict[str, Any]:
    """How to read a file of ours: with the schema if the file has none, and with no tidying."""
    format_ = FORMATS[cell.format]
    tidies = any(option.name == "clean" for option in fields(format_.read_options))
    return {"format": cell.format, "schema": None if format_.has_schema else schema} | (
        {"clean": False} if tidies else {}
    )


def read_through(source: Path | Piece, cell: Cell, schema: pa.Schema, ask: Ask) -> int:
    """Decode what `ask` wants, batch by batch, and count the rows."""
    return sum(map(len, scan(source, columns=ask.columns, filter=ask.filter, **reading(cell, schema))))


def count_reads(path: Path, cell: Cell, schema: pa.Schema, ask: Ask) -> tuple[int, int]:
    """The bytes that a read takes from the file, and in how many calls."""
    with path.open("rb", buffering=0) as raw:
        read_through(Piece(path.name, file=(file := CountingFile(raw))), cell, schema, ask)
    return file.bytes, file.calls


def first_difference(rows: Rows, batches: Iterable[pa.RecordBatch]) -> str | None:
    """Compares two streams that are cut at different places."""
    expected: Iterator[pa.Table] = rows.tables()
    want, seen = None, 0
    for batch in batches:
        have = pa.Table.from_batches([batch])
        seen += batch.num_rows
        while have.num_rows:
            if not want and (want := next(expected, None)) is None:
                return f"there are more than the {len(rows):,} rows that were written"
            count = min(want.num_rows, have.num_rows)
            if found := difference(want.slice(0, count), have.slice(0, count)):
                return found
            want, have = want.slice(count), have.slice(count)
    return None if seen == len(rows) else f"there are {seen:,} rows, not {len(rows):,}"
