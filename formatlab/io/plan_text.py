"""A plan in words and as pyarrow code, both within 80 columns. Names appear only as Python literals."""

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import pyarrow.parquet as pq

from formatlab.codecs import CODECS
from formatlab.formats.parquet import FORMAT
from formatlab.formats.parquet.writer import WriteOptions, pyarrow_settings
from formatlab.io.plan import Plan
from formatlab.units import counted

_WIDTH = 80
_STAND_INS = {
    **dict.fromkeys(("category", "text", "binary", "fixed binary"), "pa.large_binary()"),
    "float16": "pa.float32()",
    "decimal": "pa.decimal128(38, 18)",
}
"""By family, the type that pyarrow sorts in place of an awkward one."""


def as_summary(plan: Plan) -> str:
    paragraphs = list(plan.advice)
    if plan.confirmed:
        paragraphs.insert(0, "The plan also won on a fifth of the rows that had no part in choosing it.")
    order = f"Rows are sorted by {', '.join(map(repr, plan.sort_by))}." if plan.sort_by else "Row order is kept."
    wrapped = [textwrap.fill(paragraph, _WIDTH) for paragraph in (order, *paragraphs)]
    return "\n".join([*_step_lines(plan), *wrapped])


def _step_lines(plan: Plan) -> Iterator[str]:
    if not plan.steps:
        return
    plain = plan.steps[0]
    filtered = plain.filter_share is not None
    yield f"On {counted(plan.rows, 'row')}. Each step includes those above it; times are CPU time."
    yield ""
    yield f"{'Step':<13}{'Bytes':>13}{'Change':>9}{'In all':>9}{'Write':>11}{'Read':>11}" + "  Filter reads" * filtered
    for before, step in zip([plain, *plan.steps], plan.steps, strict=False):
        changes = [(step.size_bytes - each.size_bytes) / plain.size_bytes for each in (before, plain)]
        yield (
            f"{step.name:<13}{step.size_bytes:>13,}"
            + "".join(" " * 9 if step is plain else f"{change:>+9.1%}" for change in changes)
            + "".join(f"{seconds * 1000:>8,.1f} ms" for seconds in (step.write_seconds, step.read_seconds))
            + (f"{step.filter_share:>14.0%}" if filtered else "")
        )
    yield ""


def as_code(plan: Plan) -> str:
    compression = FORMAT.compression(CODECS[plan.compression], plan.compression_level)
    settings = pyarrow_settings(compression, FORMAT.options(WriteOptions, plan.options), lambda: plan.columns)
    defaults = {name: each.default for name, each in inspect.signature(pq.write_table).parameters.items()}
    body = [
        *_sorting(plan),
        "pq.write_table(",
        "    table,",
        "    'data.parquet',",
        *(line for name, value in settings.items() if value != defaults[name] for line in _argument(name, value)),
        ")",
    ]
    imports = ["import pyarrow as pa", "import pyarrow.compute as pc"] if _needs_stand_ins(plan) else []
    return "\n".join([*imports, "import pyarrow.parquet as pq", "", *body])


def _needs_stand_ins(plan: Plan) -> bool:
    """pyarrow takes a name that starts with a dot for a path."""
    return bool(plan.sort_by and plan.awkward) or any(name.startswith(".") for name in plan.sort_by)


def _sorting(plan: Plan) -> Iterator[str]:
    if not plan.sort_by:
        return
    if any(plan.columns.get(name) in ("text", "binary") for name in plan.awkward):
        yield "plain = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}"
        yield "fields = [f.with_type(plain.get(f.type, f.type)) for f in table.schema]"
        yield "table = table.cast(pa.schema(fields, table.schema.metadata))"
    if not _needs_stand_ins(plan):
        yield from _filled("keys = [", list(map(repr, plan.sort_by)), "]")
        yield "table = table.sort_by([(key, 'ascending') for key in keys])"
        return
    casts = [name in plan.awkward and _STAND_INS.get(plan.columns.get(name, "")) for name in plan.sort_by]
    keys = [f"table[{name!r}]" + (f".cast({to})" if to else "") for name, to in zip(plan.sort_by, casts, strict=True)]
    yield from _filled("keys = [", keys, "]")
    yield "keys = pa.table(keys, [str(number) for number in range(len(keys))])"
    yield "order = [(name, 'ascending') for name in keys.column_names]"
    yield "table = table.take(pc.sort_indices(keys, order))"


def _argument(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from _filled(f"    {name}={{", [f"{key!r}: {each!r}" for key, each in value.items()], "},")
    elif isinstance(value, list):
        yield from _filled(f"    {name}=[", list(map(repr, value)), "],")
    else:
        yield f"    {name}={value!r},"


def _filled(opening: str, items: list[str], closing: str) -> Iterator[str]:
    """On one line, or else with as many items a line as fit. An item is never broken."""
    if len(whole := opening + ", ".join(items) + closing) <= _WIDTH:
        yield whole
        return
    indent = " " * (len(opening) - len(opening.lstrip()))
    yield opening
    line = start = indent + "   "
    for item in items:
        if line != start and len(line) + len(item) + 2 > _WIDTH:
            yield line
            line = start
        line += f" {item},"
    yield line
    yield indent + closing
