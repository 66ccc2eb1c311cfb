"""Sampling a table, or a stream that can be read only once."""

import pyarrow as pa

from formatlab.experiments.sampling.sample import Sample, run_count
from formatlab.experiments.sampling.widths import Widths


def sample_table(table: pa.Table, max_bytes: int, stretch_bytes: int) -> Sample:
    rows, size = table.num_rows, table.nbytes
    if size <= max_bytes + stretch_bytes or rows < 2:
        return Sample(table=table, runs=[rows], rows=rows, source_bytes=size)
    wanted = max(rows * max_bytes // size, 1)
    count = min(run_count(max_bytes), wanted)
    widths = Widths.of(table)
    starts, length = widths.runs(count, wanted // count)
    (first,), unbroken = widths.runs(1, max(rows * stretch_bytes // size, 1)) if stretch_bytes else ([0], 0)
    return Sample(
        table=pa.concat_tables(table.slice(start, length) for start in starts),
        runs=[length] * len(starts),
        rows=rows,
        source_bytes=size,
        stretch=table.slice(first, unbroken) if stretch_bytes else None,
    )


def sample_stream(stream: pa.RecordBatchReader, max_bytes: int, stretch_bytes: int) -> Sample:
    """Keeps every run at first, and every second one, every fourth and so on as the stream proves longer."""
    start: list[pa.RecordBatch] = []
    runs: dict[int, list[pa.RecordBatch]] = {}
    rows = size = length = 0
    step, count = 1, run_count(max_bytes)
    for batch in (batch for batch in stream if batch.num_rows):
        if size <= max_bytes + stretch_bytes:
            start.append(batch)
        length = length or max(batch.num_rows * max_bytes // count // max(batch.nbytes, 1), 1)
        for index in range(rows // length, (rows + batch.num_rows - 1) // length + 1):
            if index % step == 0:
                first = max(index * length - rows, 0)
                part = batch.slice(first, (index + 1) * length - rows - first)
                runs.setdefault(index, []).append(pa.concat_batches([part]))  # a copy, so that the batch can go
            if len(runs) > count:
                step *= 2
                runs = {kept: parts for kept, parts in runs.items() if kept % step == 0}
        rows, size = rows + batch.num_rows, size + batch.nbytes
    first_rows = pa.Table.from_batches(start, stream.schema)
    if size <= max_bytes + stretch_bytes:
        return Sample(table=first_rows, runs=[rows], rows=rows, source_bytes=size)
    table = pa.Table.from_batches([part for parts in runs.values() for part in parts], stream.schema)
    return Sample(
        table=table,
        runs=[sum(map(len, parts)) for parts in runs.values()],
        rows=rows,
        rows_margin=abs(size / rows / (max(table.nbytes, 1) / table.num_rows) - 1),
        source_bytes=size,
        stretch=first_rows.slice(0, max(rows * stretch_bytes // size, 1)) if stretch_bytes else None,
    )
