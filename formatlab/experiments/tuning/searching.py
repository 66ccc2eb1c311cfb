"""The search from end to end: choose on most rows, confirm on the rest, and measure each step on all."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial, reduce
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
from formatlab.formats.parquet.writer import WriteOptions
from formatlab.io.plan import Plan, TuningStep, is_awkward, plan_columns
from formatlab.io.sorting import sort_table
from formatlab.schema.filters import Condition
from formatlab.threads import ordered_map, thread_count

_BYTES_PER_CORE_SECOND = 8 << 20
"""So much data can be written about fifty times, which is what a search takes."""

_LEAST_BYTES, _MOST_BYTES = 4 << 20, 256 << 20
_BLOCKS, _HELD_OUT = 10, (2, 7)
_CLOSING_PASSES, _CLOSING_SHARE = 12, 0.35
"""Kept for confirming and for measuring the steps: as long as so many trials take, or at most this share."""

_GRACE_SECONDS = 0.25
"""If measuring each step would end later than this after the deadline, they are measured as one."""

_ORDER_SHARE = 0.75

_STEPS = {
    "encodings": ("column_encoding", "dictionary_pagesize_limit", "store_decimal_as_integer"),
    "pages": ("data_page_size", "max_rows_per_page", "data_page_version"),
    "row groups": ("row_group_size",),
    "codec levels": ("column_compression",),
    "footer": ("store_schema", "write_statistics"),
}
"""The options that each step sets, in the order in which the steps are shown."""


class _Stage(NamedTuple):
    name: str
    options: WriteOptions
    order: Order = ()


@dataclass(frozen=True)
class _Outcome:
    stages: list[_Stage]
    costs: list[Cost]
    doubt: str | None = None
    """Why there is only the first stage, plain zstd."""

    def rejected(self, doubt: str) -> "_Outcome":
        return _Outcome(self.stages[:1], self.costs[:1], doubt)

    def steps(self) -> list[TuningStep]:
        """The stages that made a difference."""
        return [
            TuningStep(
                name=stage.name,
                size_bytes=cost.size,
                write_seconds=cost.write,
                read_seconds=cost.read,
                filter_share=cost.filter_share,
            )
            for stage, cost, before in zip(self.stages, self.costs, [None, *self.costs], strict=False)
            if before is None or cost.burden != before.burden
        ]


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
    """Trying the plan on the user's readers comes after the `deadline`, as does a second search if one fails."""
    rows = _split(sample, max_bytes)
    advice = on_files(sample)
    banned = {(family, encoding) for family in ENCODINGS for encoding in request.avoid}
    search = partial(_search, rows, request.bound_filter(sample.table.schema, rows.all.schema), request.reorder)
    seconds = deadline - time.monotonic()
    outcome = search(banned, deadline)

    def is_read(stage: _Stage) -> bool:
        return not request.readers or can_read(rows.all, stage.options, request.readers)

    if not is_read(outcome.stages[-1]):
        who = " or ".join(request.readers)
        if unread := unreadable_encodings(rows.all, request.readers, banned):
            advice += [f"{code} is not used for {kind}: {who} failed on it." for kind, code in sorted(unread)]
            outcome = search(banned | unread, time.monotonic() + seconds)
        if not is_read(outcome.stages[0]):
            advice.append(f"Even in plain Parquet, {who} fails on these columns.")
        elif not is_read(outcome.stages[-1]):
            outcome = outcome.rejected(f"The tuned file failed in {who}")

    last = outcome.stages[-1]
    options = last.options if outcome.doubt else layout.with_byte_limit(last.options)
    defaults = asdict(WriteOptions())
    return Plan(
        columns=plan_columns(rows.all.schema),
        sort_by=list(last.order),
        compression=PLAIN_ZSTD.codec.name,
        compression_level=PLAIN_ZSTD.level,
        options={name: value for name, value in asdict(options).items() if value != defaults[name]},
        awkward=[each.name for each in sample.table.schema if last.order and is_awkward(each.type)],
        rows=rows.all.num_rows,
        steps=outcome.steps(),
        confirmed=not outcome.doubt,
        advice=advice + [f"{outcome.doubt}, so the plan is plain zstd."] * bool(outcome.doubt),
    )


def _search(rows: _Rows, filter: Sequence[Condition], reorder: bool, banned: Banned, deadline: float) -> _Outcome:
    plain = _Stage("plain zstd", layout.plain_options(rows.all))
    if not rows.held_out.num_rows:
        return _Outcome([plain], _measure_stages(rows.all, [plain], filter), "There are too few rows to tune on")
    stages = _stages(plain, _choose(rows, plain.options, banned, filter, reorder, deadline))
    before, after = _measure_stages(rows.held_out, [plain, stages[-1]], filter)
    if after.burden >= before.burden:
        doubt = "The tuned settings did not win on held-out rows"
        return _Outcome([plain], _measure_stages(rows.all, [plain], filter), doubt)
    one_step = (after.write + after.read) * rows.all.num_rows / rows.held_out.num_rows / thread_count()
    if time.monotonic() + one_step * len(stages) > deadline + _GRACE_SECONDS:
        stages = [plain, stages[-1]._replace(name="all settings")]
    costs = _measure_stages(rows.all, stages, filter)
    if time.monotonic() + one_step * len(stages) < deadline:  # one disturbed timing would pass for a step's cost
        costs = list(map(Cost.quickest, costs, _measure_stages(rows.all, stages, filter)))
    outcome = _Outcome(stages, costs)
    won = outcome.costs[-1].burden < outcome.costs[0].burden
    return outcome if won else outcome.rejected("Nothing that was tried gave a smaller file")


def _split(sample: Sample, max_bytes: int | None) -> _Rows:
    """Long blocks, so that both parts keep the input's runs of similar rows."""
    table = sample.table
    if max_bytes and table.nbytes > max_bytes:
        kept = max_bytes / table.nbytes
        table = pa.concat_tables(block[: int(block.num_rows * kept) + 1] for block in _blocks(table))
    blocks = _blocks(table := stored(table))
    return _Rows(
        table,
        pa.concat_tables(block for number, block in enumerate(blocks) if number not in _HELD_OUT),
        pa.concat_tables(blocks[number] for number in _HELD_OUT),
        table.num_rows / max(sample.rows, 1),
    )


def _blocks(table: pa.Table) -> list[pa.Table]:
    """A table of very few rows has its empty blocks last, so that some rows are still held out."""
    edges = (max(table.num_rows, _BLOCKS) * number // _BLOCKS for number in range(_BLOCKS + 1))
    return [table[start:stop] for start, stop in pairwise(edges)]


def _choose(
    rows: _Rows, plain: WriteOptions, banned: Banned, filter: Sequence[Condition], reorder: bool, deadline: float
) -> _Stage:
    table = rows.choosing
    some = table[: table.num_rows // 4 + 1]
    usual = reduce(Cost.quickest, ordered_map(lambda _: measure(some, plain), range(2)))
    prices = Prices.of(usual, rows.share * some.num_rows / rows.all.num_rows)
    scale = table.num_rows / some.num_rows
    closing = _CLOSING_PASSES * scale * (usual.write + usual.read) / min(thread_count(), 4)
    deadline -= min(closing, (deadline - time.monotonic()) * _CLOSING_SHARE)

    def after(share: float) -> float:
        return deadline - (deadline - time.monotonic()) * (1 - share)

    options = replace(plain, **layout.LARGE_PAGES)
    order = find_order(table, options, banned, filter, after(_ORDER_SHARE)) if reorder else ()
    table = sort_table(table, order)
    columns = ColumnSearch(table, prices, usual.size * scale)
    columns.try_encodings(options, banned, deadline)
    options = columns.applied(options)
    changes = layout.layout_changes(table, options, bool(filter))
    options = layout.improve(table, options, changes, filter, prices, after(0.4))
    if rows.share == 1:
        changes = layout.footer_changes(
            rows.all, options, usual.size * scale, [*order, *(each.column for each in filter)]
        )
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
