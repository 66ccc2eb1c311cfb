"""The Parquet tuner: the smallest standard file for a table, and the plan that writes it.

`searching` runs the stages: `compatibility` rules encodings out, `ordering` finds sort keys, `columns` finds each
leaf's encoding and level, and `layout` the pages, row groups and footer. All of them measure through `trials`.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from formatlab.experiments.results import Tuning
from formatlab.experiments.sampling import Sample, is_in_memory, take_sample
from formatlab.experiments.tuning.advice import on_row_groups
from formatlab.experiments.tuning.request import make_request
from formatlab.experiments.tuning.searching import find_plan, working_bytes
from formatlab.io.plan import Plan
from formatlab.units import parse_budget

__all__ = ["search", "tune"]

_SEARCH_SHARE = 0.9
"""Of the budget. The rest is for starting up and for trials that run over."""


def tune(
    data: Any,
    *,
    reorder: bool = False,
    filter: Iterable[Sequence[Any]] | str | None = None,
    readers: Iterable[str] = (),
    avoid: Iterable[str] = (),
    budget: float | str = 30.0,
    **read_options: Any,
) -> Plan:
    """Find the settings that give the smallest Parquet file that is still quick to write and read.

    Args:
        data: A DataFrame, an Arrow table or stream, or any source that `read` takes. It is sampled, not loaded whole.
        reorder: Whether the plan may sort the rows.
        filter: A filter that readers will use, as `read` takes it. Row groups that it can skip count as a gain.
        readers: Installed libraries that must read the file, such as `["duckdb", "spark"]`. They are really tried.
        avoid: Encodings not to use, such as `["BYTE_STREAM_SPLIT"]` for older readers.
        budget: About the most seconds to take, not counting the trials on `readers`.
        read_options: The other arguments of `read`, such as `types`.
    """
    budget = parse_budget(budget)
    deadline = time.monotonic() + budget * _SEARCH_SHARE
    request = make_request(reorder, filter, readers, avoid)
    request.check_readers()
    sample = take_sample(data, working_bytes(budget), **read_options)
    plan = find_plan(sample, request, deadline)
    if is_in_memory(data):
        return plan
    return replace(plan, advice=[*on_row_groups(data, sample, read_options), *plan.advice])


def search(
    sample: Sample,
    seconds: float,
    *,
    reorder: bool = False,
    filter: Iterable[Sequence[Any]] | str | None = (),
    readers: Iterable[str] = (),
) -> Tuning:
    """As `tune`, for a run that has its sample already. It takes about `seconds` at most."""
    deadline = time.monotonic() + seconds
    plan = find_plan(sample, make_request(reorder, filter, readers), deadline, working_bytes(seconds))
    return Tuning(plan=plan.to_dict(), rows=plan.rows, steps=plan.steps, confirmed=plan.confirmed, advice=plan.advice)
