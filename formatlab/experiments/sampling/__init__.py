"""Contiguous runs of rows, spread through an input that is never loaded whole."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from formatlab.errors import UsageError
from formatlab.experiments.sampling.files import sample_files
from formatlab.experiments.sampling.memory import sample_stream, sample_table
from formatlab.experiments.sampling.sample import Sample
from formatlab.io.tables import as_arrow, is_data

__all__ = ["Sample", "check_read_options", "is_in_memory", "take_sample"]


def is_in_memory(data: Any) -> bool:
    """Whether `data` is a table or a stream of batches, rather than a source to read."""
    return is_data(data) or hasattr(data, "iloc")


def check_read_options(data: Any, read_options: Mapping[str, Any]) -> None:
    if read_options and is_in_memory(data):
        raise UsageError(f"{', '.join(read_options)} is for reading files, and this table is in memory; leave it out")


def take_sample(data: Any, max_bytes: int, *, stretch_bytes: int = 0, **read_options: Any) -> Sample:
    """About `max_bytes` of Arrow memory from a source, a table or a stream, or everything if it fits.

    With `stretch_bytes`, also one unbroken stretch of that size; an input that fits in both together is taken whole.
    """
    if not is_in_memory(data):
        return sample_files(data, max_bytes, stretch_bytes, read_options)
    check_read_options(data, read_options)
    arrow = as_arrow(data)
    return (sample_table if isinstance(arrow, pa.Table) else sample_stream)(arrow, max_bytes, stretch_bytes)
