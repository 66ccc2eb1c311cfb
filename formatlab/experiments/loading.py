"""From what the user named to a sample, its spooled rows and a description."""

import hashlib
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import pyarrow as pa

from formatlab.errors import DataError, Note, note
from formatlab.experiments import built_in
from formatlab.experiments.columns import describe
from formatlab.experiments.command import loading_flags, without_secrets
from formatlab.experiments.experiment import DEFAULT_BUDGET, Experiment
from formatlab.experiments.results import Dataset
from formatlab.experiments.sampling import Sample, check_read_options, is_in_memory, take_sample
from formatlab.experiments.sampling.widths import Widths
from formatlab.experiments.spool import Rows, spool, without_views
from formatlab.formats import FORMATS
from formatlab.formats.parquet.writer import ROW_GROUP_BYTES
from formatlab.io.reading import scan
from formatlab.io.sources import find_pieces
from formatlab.io.tables import as_arrow
from formatlab.schema.types import check_schema
from formatlab.threads import ordered_map

_SAMPLE_BYTES = 48 << 20
_FINGERPRINT_ROWS = 100
_NARROWING = ("head", "filter", "columns")
"""Options of `read` after which the files' size is no longer that of what is measured."""


class Loaded(NamedTuple):
    dataset: Dataset
    sample: Sample
    spread: Rows
    stretch: Rows


def load(data: Any, experiment: Experiment, folder: Path) -> Loaded:
    given = data if isinstance(data, list | tuple) else [data]
    sources = [without_secrets(os.fspath(each)) for each in given if isinstance(each, str | os.PathLike)]
    name = _name(sources)
    if len(sources) == 1 and sources[0].startswith(built_in.PREFIX):
        data, sources = built_in.built_in(sources[0]), []
    check_read_options(data, experiment.reading)
    with _notes() as notes:
        sample, spread, stretch = (_everything if experiment.full else _sampled)(data, experiment, folder)
        if _types_are_guessed(sample, experiment):
            note("the types were inferred from the sampled rows; --full judges every row")
    table = sample.table
    if not table.num_rows or not table.num_columns:
        raise DataError(f"{name}: there are no rows to measure; give a table that has some")
    check_schema(table.schema)
    plain, memory_bytes = without_views(table), round(spread.row_bytes * sample.rows)
    if any(experiment.reading.get(option) is not None for option in _NARROWING):
        sample = replace(sample, source_bytes=memory_bytes, source_format=None)
        notes.append("only part of the input was loaded, so sizes are compared with that part's size in memory")
    dataset = Dataset(
        name=name,
        rows=sample.rows,
        rows_estimated=sample.rows_estimated,
        rows_sampled=table.num_rows,
        source_bytes=sample.source_bytes,
        source_format=sample.source_format,
        files=sample.files,
        memory_bytes=memory_bytes,
        fingerprint=_fingerprint(sample),
        columns=list(
            ordered_map(lambda name: describe(name, plain[name], table.schema.field(name).type), table.column_names)
        ),
        notes=notes,
        sources=sources,
        loading_flags=loading_flags(experiment.reading),
    )
    return Loaded(dataset, sample, spread, stretch)


def _types_are_guessed(sample: Sample, experiment: Experiment) -> bool:
    untyped = sample.source_format is not None and not FORMATS[sample.source_format].has_schema
    return untyped and sample.rows_estimated and "schema" not in experiment.reading


def _name(sources: list[str]) -> str:
    if not sources:
        return "table"
    first = "standard input" if sources[0] == "-" else PurePath(sources[0]).name or sources[0]
    return first + (f" and {len(sources) - 1} more" if sources[1:] else "")


def _sampled(data: Any, experiment: Experiment, folder: Path) -> tuple[Sample, Rows, Rows]:
    """The stretch is one whole row group, the longest block of any format, unless the budget is too short for it."""
    scale = (experiment.seconds or DEFAULT_BUDGET) / DEFAULT_BUDGET
    size, unbroken = int(_SAMPLE_BYTES * min(max(scale, 0.1), 4)), int(ROW_GROUP_BYTES * min(max(scale, 0.1), 1))
    sample = take_sample(data, size, stretch_bytes=unbroken, **experiment.reading)
    stretch = spread = spool(folder / "sample", sample.table.schema, [sample.table], Widths.of(sample.table))
    if sample.stretch is not None:
        stretch = spool(folder / "stretch", sample.stretch.schema, [sample.stretch], Widths.of(sample.stretch))
    return replace(sample, stretch=None), spread, stretch


def _everything(data: Any, experiment: Experiment, folder: Path) -> tuple[Sample, Rows, Rows]:
    if not is_in_memory(data):
        data = find_pieces(data, experiment.reading.get("storage_options"))  # a pipe can be read only once
    arrow = as_arrow(data) if is_in_memory(data) else scan(data, **experiment.reading)
    tables = [arrow] if isinstance(arrow, pa.Table) else (pa.Table.from_batches([batch]) for batch in arrow)
    rows = spool(folder / "rows", arrow.schema, tables)
    batches = (batch for table in rows.tables() for batch in table.to_batches())
    sample = take_sample(pa.RecordBatchReader.from_batches(rows.schema, batches), 2 * _SAMPLE_BYTES)
    if not is_in_memory(data):
        files = take_sample(data, 1 << 16, **{**experiment.reading, "head": 0})
        sample = replace(sample, source_bytes=files.source_bytes, files=files.files, source_format=files.source_format)
    return sample, rows, rows


@contextmanager
def _notes() -> Iterator[list[str]]:
    """Gathers the text of each note, and passes each warning on once."""
    texts: list[str] = []
    caught: list[warnings.WarningMessage] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", Note)
            yield texts
    finally:
        for each in {getattr(each.message, "text", str(each.message)): each for each in caught}.values():
            texts += [each.message.text] if isinstance(each.message, Note) else []
            warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)


def _fingerprint(sample: Sample) -> str:
    """Of the size, the columns and the first rows, so that it does not depend on the budget."""
    digest = hashlib.sha256(f"{sample.source_bytes} {sample.table.schema.remove_metadata()}".encode())
    for column in sample.table.slice(0, min(_FINGERPRINT_ROWS, sample.runs[0])).columns:
        digest.update(column.combine_chunks().to_string(window=_FINGERPRINT_ROWS).encode(errors="replace"))
    return digest.hexdigest()[:16]
