"""A plan: how to write tables with certain columns, as the tuner found it.

Users keep plans and share them. So a new field needs a default, any other change needs a new `VERSION`, and
nothing here holds a cell value.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import msgspec
import pyarrow as pa
from pyarrow import types as is_

from formatlab.errors import DataError, SchemaError, UsageError
from formatlab.io.sorting import is_sortable
from formatlab.io.stored import load_json, save_json
from formatlab.schema.filters import comparable
from formatlab.schema.types import kind

VERSION = 1

_SHOWN_DIFFERENCES = 3


class PlanMismatch(SchemaError):
    """The table's columns are not those that the plan was made for."""


@dataclass(frozen=True, kw_only=True)
class TuningStep:
    """The file after this step and all before it. The first step is plain zstd."""

    name: str
    size_bytes: int
    write_seconds: float
    read_seconds: float
    """Both are CPU time."""
    filter_share: float | None = None
    """The share of rows in the row groups that the user's filter cannot skip."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Give it to `write` or `convert`. Printed, it shows the steps that led to it."""

    version: int = VERSION
    format: Literal["parquet"] = "parquet"
    columns: dict[str, str]
    """The path of each leaf, to its `family`."""
    sort_by: list[str] = field(default_factory=list)
    compression: str = "zstd"
    compression_level: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """The format's write options."""
    awkward: list[str] = field(default_factory=list)
    """Columns that came in a type for which `is_awkward` holds. Only `code` minds."""
    rows: int = 0
    """How many rows the steps were measured on."""
    steps: list[TuningStep] = field(default_factory=list)
    confirmed: bool = False
    """Whether it also won on rows that did not choose it. If not, the plan is plain zstd."""
    advice: list[str] = field(default_factory=list)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        try:
            return msgspec.convert(saved, cls)
        except msgspec.ValidationError as error:
            raise DataError(f"these are not formatlab's plan data: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    def save(self, path: str | os.PathLike[str]) -> None:
        save_json(self, Path(path).expanduser())

    def check(self, stored: pa.Schema) -> None:
        """Refuse a table, given by its stored schema, whose columns differ in more than order, width or unit.

        A column that was empty then, or is now, fits any type.
        """
        found = plan_columns(stored)
        differences = [f"{path!r} is missing" for path in self.columns if path not in found]
        remedy = "match them with --columns and --types, or tune again on this data"
        for path, have in found.items():
            if (want := self.columns.get(path)) is None:
                differences.append(f"{path!r} is new")
            elif want != have and "null" not in (want, have):
                differences.append(f"{path!r} is {have}, not {want}")
                if have == "text" and path in stored.names:  # one odd value is enough, and a sample may miss it again
                    remedy = f"correct the values that make it text, or tune again with --types {path}=string"
        if differences:
            more = len(differences) - _SHOWN_DIFFERENCES
            shown = "; ".join(differences[:_SHOWN_DIFFERENCES]) + (f"; and {more:,} more" if more > 0 else "")
            raise PlanMismatch(f"the plan was made for other columns ({shown}); {remedy}")
        for name in self.sort_keys(stored):
            if name not in stored.names or not is_sortable(stored.field(name).type):
                raise PlanMismatch(f"the plan sorts by {name!r}, which is no column that can be sorted; tune again")

    def sort_keys(self, stored: pa.Schema) -> list[str]:
        """`sort_by`, without the columns that are empty in this table."""
        return [name for name in self.sort_by if name not in stored.names or stored.field(name).type != pa.null()]

    def code(self) -> str:
        """Python that writes a `table` to `data.parquet` in the same way, with pyarrow alone."""
        from formatlab.io.plan_text import as_code

        return as_code(self)

    def __str__(self) -> str:
        from formatlab.io.plan_text import as_summary

        return as_summary(self)


def load_plan(path: str | os.PathLike[str]) -> Plan:
    """Open a plan that `Plan.save` or `formatlab tune` wrote."""
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"a plan is a Plan or the path of one, not a {type(path).__name__}")
    return load_json(Path(path).expanduser(), Plan, VERSION)


def family(type_: pa.DataType) -> str:
    """A stored leaf's type without its width or unit. What encodes one member of a family encodes them all."""
    if is_.is_dictionary(type_):
        return "category"
    if is_.is_integer(type_):
        return "unsigned" if is_.is_unsigned_integer(type_) and type_.bit_width > 16 else "integer"
    if is_.is_floating(type_):
        return "float16" if is_.is_float16(type_) else "float"
    if is_.is_decimal(type_):
        return "decimal" if type_.precision <= 18 else "wide decimal"
    return "fixed binary" if is_.is_fixed_size_binary(type_) or type_ == pa.uuid() else kind(type_)


def is_awkward(type_: pa.DataType) -> bool:
    """Whether pyarrow alone needs a cast to sort by this type or, for a view, to sort a table that has it."""
    return bool(comparable(type_) != type_)


def plan_columns(stored: pa.Schema) -> dict[str, str]:
    """`Plan.columns`. A name with a dot can spell a nested leaf's path; that path is then `ambiguous`."""
    from formatlab.formats.parquet.writer import leaf_types

    columns: dict[str, str] = {}
    for path, type_ in leaf_types(stored):
        columns[path] = "ambiguous" if path in columns else family(type_)
    return columns
