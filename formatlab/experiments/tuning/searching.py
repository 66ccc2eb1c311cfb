"""The search from end to end: choose on most rows, confirm on the rest, and measure each step on all."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import pyarrow as pa

from formatlab.experiments.sampling import Sample
from formatlab.experiments.tuning import layout
from formatlab.experiments.tuning.advice import on_files
from formatlab.experiments.tuning.columns import ColumnSearch
from formatlab.experiments.tuning.compatibility import can_read, unreadable_encodings
from formatlab.experiments.tuning.leaves import ENCODINGS, Banned
from formatlab.experiments.tuning.ordering import Order, find_order
from formatlab.experiments.tuning.request import Request
from formatlab.experiments.tuning.trials import PLAIN_ZSTD, Cost, Prices, measure, stored
from formatlab.formats.parquet import WriteOptions
from formatlab.io.plan import Plan, TuningStep, plan_columns
from formatlab.io.sorting import sort_table
from formatlab.schema.filters import Condition
from formatlab.threads import ordered_map, thread_count

_BYTES_PER_CORE_SECOND = 8 << 20
"""So much data can be written about fifty times, which is what a search takes."""

_LEAST_BYTES, _MOST_BYTES = 4 << 20, 256 << 20
_BLOCKS, _HELD_OUT = 10, (2, 7)
_CLOSING_PASSES = 12
"""Confirming and measuring the steps takes about as long as so many trials of plain zstd."""

_ORDER_SHARE = 0.65

_STEPS = {
    "pages": ("data_page_size", "max_rows_per_page", "data_page_version"),
    "row groups": ("row_group_size",),
    "encodings": ("column_encoding", "dictionary_pagesize_limit", "store_decimal_as_integer"),
    "codec levels": ("column_compression",),
    "footer": ("store_schema", "write_statistics"),
}
"""The options that each step sets, in the order in which the steps are shown."""


class _Stage(NamedTuple):
    name: str
    options: WriteOptions
    order: Order = ()


@dataclass(frozen=True)
class _Rows:
    """In stored types."""

    all: pa.Table
    choosing: pa.Table
    held_out: pa.Table
    share: float
    """Of the input's rows, in `all`."""


def working_bytes(seconds: float) -> int:
    """How much Arrow memory a search of this length works on."""
    return max(_LEAST_BYTES, min(int(_BYTES_PER_CORE_SECOND * min(thread_count(), 4) * seconds), _MOST_BYTES))


def find_plan(sample: Sample, request: Request, deadline: float, max_bytes: int | None = None) -> Plan:
    rows = _split(sample, max_bytes)
    filter = request.bound_filter(sample.table.schema, rows.all.schema)
    plain = _Stage("plain zstd", layout.plain_options(rows.all))
    advice = on_files(sample)
    banned = {(family, encoding) for family in ENCODINGS for encoding in request.avoid}
    if readers := request.readers:
        unreadable = unreadable_encodings(rows.all, readers, banned)
        advice += [f"{code} is not used for {kind}: a named reader failed on it." for kind, code in sorted(unreadable)]
        banned |= unreadable
        if not can_read(rows.all, plain.options, readers):
            advice.append(
                "A named reader cannot read these columns from plain Parquet either, so the plan was not tried on it."
            )
            readers = ()

    stages = [plain]
    if rows.held_out.num_rows:
        stages = _stages(plain, _choose(rows, plain.options, banned, filter, request.reorder, deadline))
    costs = _measure_stages(rows.all, stages, filter)
    del stages[min(range(len(costs)), key=lambda index: costs[index].burden) + 1 :]
    if doubt := _doubt(rows, stages, filter, readers):
        stages = [plain]
        advice.append(f"{doubt}, so the plan is plain zstd.")

    options = stages[-1].options if doubt else layout.with_byte_limit(stages[-1].options)
    return Plan(
        columns=plan_columns(rows.all.schema),
        sort_by=list(stages[-1].order),
        compression=PLAIN_ZSTD.codec.name,
        compression_level=PLAIN_ZSTD.level,
        options={name: value for name, value in vars(options).items() if value != getattr(WriteOptions(), name)},
        views=[each.name for each in sample.table.schema if each.type in (pa.string_view(), pa.binary_view())],
        rows=rows.all.num_rows,
        steps=[_step(stage, cost) for stage, cost in zip(stages, costs, strict=False)],
        confirmed=not doubt,
        advice=advice,
    )


def _split(sample: Sample, max_bytes: int | None) -> _Rows:
    """Long blocks, so that both parts keep the input's runs of similar rows."""
    table = sample.table
    kept = min(max_bytes / max(table.nbytes, 1), 1) if max_bytes else 1
    edges = [table.num_rows * number // _BLOCKS for number in range(_BLOCKS + 1)]
    if kept < 1:
        blocks = [
            table.slice(start, min(int((stop - start) * kept) + 1, stop - start)) for start, stop in pairwise(edges)
        ]
        table = pa.concat_tables(blocks)
        edges = [table.num_rows * number // _BLOCKS for number in range(_BLOCKS + 1)]
    table = stored(table)
    blocks = [table[start:stop] for start, stop in pairwise(edges)]
    return _Rows(
        table,
        pa.concat_tables(block for number, block in enumerate(blocks) if number not in _HELD_OUT),
        pa.concat_tables(blocks[number] for number in _HELD_OUT),
        table.num_rows / max(sample.rows, 1),
    )


def _choose(
    rows: _Rows, plain: WriteOptions, banned: Banned, filter: Sequence[Condition], reorder: bool, deadline: float
) -> _Stage:
    table = rows.choosing
    first, second = ordered_map(lambda _: measure(table, plain), range(2))
    usual = first.quickest(second)
    prices = Prices.of(usual, rows.share * table.num_rows / rows.all.num_rows)
    deadline -= _CLOSING_PASSES * (usual.write + usual.read) / min(thread_count(), 4)

    def after(share: float) -> float:
        return deadline - (deadline - time.monotonic()) * (1 - share)

    options = replace(plain, **layout.LARGE_PAGES)
    order = find_order(table, options, banned, filter, after(_ORDER_SHARE)) if reorder else ()
    table = sort_table(table, order)
    columns = ColumnSearch(table, prices)
    columns.try_encodings(options, banned, deadline)
    options = columns.applied(options)
    changes = layout.layout_changes(table, options, bool(filter))
    options = layout.improve(table, options, changes, filter, prices, after(0.4))
    if rows.share == 1:
        changes = layout.footer_changes(rows.all, options, usual.size, [*order, *(each.column for each in filter)])
        options = layout.improve(table, options, changes, filter, prices, after(0.4))
    columns.try_compressions(options, deadline)
    return _Stage("tuned", columns.applied(options), order)


def _stages(plain: _Stage, tuned: _Stage) -> list[_Stage]:
    """From the one to the other, a step at a time."""
    stages = [plain, _Stage("sorted rows", plain.options, tuned.order)] if tuned.order else [plain]
    for name, names in _STEPS.items():
        options = replace(stages[-1].options, **{each: getattr(tuned.options, each) for each in names})
        if options != stages[-1].options:
            stages.append(_Stage(name, options, tuned.order))
    return stages


def _measure_stages(table: pa.Table, stages: Sequence[_Stage], filter: Sequence[Condition]) -> list[Cost]:
    start = time.thread_time()
    in_order = sort_table(table, stages[-1].order)
    sorting = time.thread_time() - start

    def cost(stage: _Stage) -> Cost:
        measured = measure(in_order if stage.order else table, stage.options, filter)
        return replace(measured, write=measured.write + sorting * bool(stage.order))

    return list(ordered_map(cost, reversed(stages)))[::-1]  # the slowest first


def _doubt(rows: _Rows, stages: Sequence[_Stage], filter: Sequence[Condition], readers: Sequence[str]) -> str | None:
    """Why the last stage is not to be trusted, if it is not."""
    if not rows.held_out.num_rows:
        return "There are too few rows to tune on"
    if len(stages) == 1:
        return "Nothing that was tried gave a smaller file"
    plain, tuned = _measure_stages(rows.held_out, [stages[0], stages[-1]], filter)
    if tuned.burden >= plain.burden:
        return "The tuned settings did not win on the rows that were held out"
    if readers and not can_read(rows.all, stages[-1].options, readers):
        return "A named reader failed on the tuned file"
    return None


def _step(stage: _Stage, cost: Cost) -> TuningStep:
    return TuningStep(
        name=stage.name,
        size_bytes=cost.size,
        write_seconds=cost.write,
        read_seconds=cost.read,
        filter_share=cost.filter_share,
    )
