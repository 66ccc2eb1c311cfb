"""What the columns are like, and a projection and a filter that suit them."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from formatlab.errors import FormatlabError, UsageError, unknown
from formatlab.experiments.results import Column
from formatlab.schema.filters import bind, conditions, matching
from formatlab.schema.types import kind
from formatlab.schema.where import parse_where

_SELECTIVITY = 0.02
_CANDIDATES = 20


def describe(name: str, values: pa.ChunkedArray, type_: pa.DataType) -> Column:
    """Arrow cannot count or order every type; those figures are then left out."""
    figures: dict[str, Any] = {}
    with suppress(pa.ArrowException):
        counts = pc.value_counts(values)
        shares = counts.field("counts").to_numpy() / len(values)
        figures["distinct"] = len(counts) - counts.field("values").null_count
        figures["entropy_bits"] = abs(float((shares * np.log2(shares)).sum()))
    with suppress(pa.ArrowException):
        present = values.drop_null()
        rises, falls = (pc.sum(step(present[:-1], present[1:]), min_count=0).as_py() for step in (pc.less, pc.greater))
        figures["is_sorted"] = len(present) > 1 and falls <= min(len(present) / 100, rises / 5)
    return Column(name=name, type=str(type_), null_fraction=values.null_count / len(values), **figures)


def check_names(names: list[str], schema: pa.Schema) -> None:
    for name in names:
        if name not in schema.names:
            raise UsageError(unknown("column", name, schema.names))
    if len(set(names)) < len(names):
        raise UsageError(f"column {max(names, key=names.count)!r} is named twice; name each once")


def choose_projection(table: pa.Table, columns: list[Column]) -> list[str]:
    """What a group-by would read: a column of labels and a column of numbers, each of middling variety."""
    ranked = [c.name for c in sorted(columns, key=lambda c: c.entropy_bits or 0) if (c.distinct or 0) > 1]
    labels = [name for name in ranked if kind(table.schema.field(name).type) == "text"]
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    numbers = [name for name in ranked if any(test(table.schema.field(name).type) for test in tests)]
    picks = [names[(len(names) - 1) // 2] for names in (labels, numbers) if names]
    return list(dict.fromkeys([*picks, *ranked, *table.column_names]))[: 2 if len(columns) > 2 else 1]


def choose_filter(table: pa.Table, columns: list[Column]) -> list[tuple[str, str, Any]] | None:
    """`column = value` for the value whose share of the rows is nearest to a fiftieth."""
    varied = [column for column in columns if (column.distinct or 0) > 1]
    options: list[tuple[int, int, tuple[str, str, Any]]] = []
    for column in sorted(varied, key=lambda c: abs((c.entropy_bits or 0) + np.log2(_SELECTIVITY)))[:_CANDIDATES]:
        with suppress(pa.ArrowException, FormatlabError, ValueError, OverflowError):
            counts = pc.value_counts(table[column.name].drop_null())
            distance = np.abs(np.log(counts.field("counts").to_numpy() / len(table) / _SELECTIVITY))
            triple = (column.name, "=", counts.field("values")[int(distance.argmin())].as_py())
            if selectivity(table, [triple])[1]:
                options.append((round(float(distance.min())), len(options), triple))
                if not options[-1][0]:
                    break
    return [min(options)[2]] if options else None


def selectivity(table: pa.Table, filter: Any) -> tuple[list[str], float]:
    """A filter's columns, and the share of the rows that pass it."""
    parsed = conditions(parse_where(filter) if isinstance(filter, str) else filter)
    check_names(names := list(dict.fromkeys(each.column for each in parsed)), table.schema)
    bound = [bind(each, table.schema.field(each.column).type) for each in parsed]
    return names, matching(table, bound, []).num_rows / table.num_rows
