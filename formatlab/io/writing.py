"""`write` and `open_writer`."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, fields, replace
from types import TracebackType
from typing import Any, Self

import pyarrow as pa

from formatlab.codecs import CODECS, Compression, parse_codec
from formatlab.errors import SchemaError, UsageError
from formatlab.formats import FORMATS, Format, Writer
from formatlab.formats.chunks import Chunker
from formatlab.io.destinations import Outlet, name_of, open_destination
from formatlab.io.failures import naming
from formatlab.io.plan import Plan, load_plan
from formatlab.io.recognise import by_name
from formatlab.io.sorting import SortingWriter
from formatlab.io.sources import Location
from formatlab.io.tables import as_arrow
from formatlab.schema.convert import check_required
from formatlab.schema.mapping import Recoding, stored_schema
from formatlab.schema.marks import without_marks
from formatlab.schema.resolver import Resolver
from formatlab.schema.types import check_schema

_TROUBLE = "the data cannot be written"
_RECODE_BYTES, _RECODE_ROWS = 16 << 20, 1 << 16


@dataclass(frozen=True)
class Target:
    """How to write: a format, its compression and its `write_options`."""

    format: Format
    compression: Compression
    options: Any
    plan: Plan | None = None
    """Where the rest came from. It also says which columns there must be, and how to sort the rows."""


@dataclass(frozen=True)
class Written:
    rows: int
    bytes: int


def choose_target(
    name: str, format: str | None, compression: str | None, level: int | None, options: Mapping[str, object]
) -> Target:
    """The settings that the arguments and the suffixes of `name` ask for."""
    named, suffix_codec = by_name(name)
    if (chosen := FORMATS[format] if format else named) is None:
        raise UsageError(f"{name}: the suffix names no format; use one such as .parquet, or name the format")
    codec, spelt_level = parse_codec(compression) if compression else (suffix_codec, None)
    codec = codec or CODECS[chosen.default_codec]
    if chosen.row_file and (named or suffix_codec) and codec != (suffix_codec or CODECS["none"]):
        stem = name[: -len(suffix_codec.suffix)] if suffix_codec else name
        raise UsageError(f"{name}: readers tell a row file's codec by its suffix; name it {stem}{codec.suffix}")
    if suffix_codec and not chosen.row_file:
        raise UsageError(f"{name}: {chosen.title} compresses inside the file; drop {suffix_codec.suffix} from the name")
    if ".tsv." in f"{name.lower()}." and "delimiter" in (option.name for option in fields(chosen.write_options)):
        options = {"delimiter": "\t", **options}
    level = spelt_level if level is None else level
    return Target(chosen, chosen.compression(codec, level), chosen.options(chosen.write_options, options))


def _planned_target(name: str, plan: Plan, format: str | None, options: Mapping[str, object]) -> Target:
    asked, planned = FORMATS[format] if format else by_name(name)[0], FORMATS[plan.format]
    if asked and asked.name != planned.name:
        raise UsageError(f"{name}: the plan is for {planned.title}; name a {planned.suffixes[0]} file")
    target = choose_target(name, plan.format, plan.compression, plan.compression_level, {**plan.options, **options})
    return replace(target, plan=plan)


class TableWriter:
    """Writes one file, batch by batch. It appears at its path when the `with` block ends without an error."""

    def __init__(
        self, dest: Location, schema: pa.Schema, target: Target, storage_options: Mapping[str, Any] | None = None
    ) -> None:
        self._name = name_of(dest)
        self._target = target
        self._schema = without_marks(schema)
        self._storage = target.format.storage(target.options)
        self._adapter: tuple[Writer, Recoding] | None = None
        self._rows = 0
        self._closed = self._failed = False
        self._cleanup = ExitStack()
        with naming(self._name, _TROUBLE):
            check_schema(schema)
            if not len(schema):
                raise SchemaError("the table has no columns")
            self._stored = stored_schema(self._schema, self._storage)
            if target.plan:
                target.plan.check(self._stored)
            self._outlet = Outlet(self._cleanup.enter_context(open_destination(dest, storage_options)))

    @property
    def written(self) -> Written:
        return Written(self._rows, self._outlet.tell())

    def write(self, data: Any) -> None:
        """Add a table, batch, DataFrame or stream. Its columns are matched by name and converted exactly."""
        if self._closed:
            raise UsageError(f"{self._name} is closed, or an earlier write to it failed")
        try:
            arrow = as_arrow(data)
            for table in [arrow] if isinstance(arrow, pa.Table) else (pa.Table.from_batches([b]) for b in arrow):
                with naming(self._name, _TROUBLE):
                    self._write(table)
        except BaseException as error:
            self._failed = True
            self._abort(error)
            raise

    def _write(self, table: pa.Table) -> None:
        if table.schema != self._schema:
            if sorted(table.column_names) != sorted(self._schema.names):
                raise SchemaError(f"the columns are {table.column_names}, but the writer's are {self._schema.names}")
            table = Resolver().resolve(table, self._schema)
        check_required(table)
        if not table.num_rows:
            return
        writer, store = self._started(table)
        if store.schema.types == self._schema.types:
            writer.write(store(table))
        else:  # a chunk at a time, so that the stand-ins are never a second copy of the table
            chunker = Chunker(_RECODE_BYTES, _RECODE_ROWS)
            for chunk in (*chunker.add(table), *chunker.flush()):
                writer.write(store(chunk))
        self._rows += table.num_rows

    def _started(self, first: pa.Table | None) -> tuple[Writer, Recoding]:
        """The adapter starts with the first rows, which show the order of an ordered dictionary's categories."""
        if self._adapter is None:
            if any(getattr(type_, "ordered", False) for type_ in self._schema.types):
                self._stored = stored_schema(self._schema, self._storage, first)
            format_, sink = self._target.format, pa.PythonFile(self._outlet, "w")
            assert format_.writer is not None
            writer = format_.writer(sink, self._stored, self._target.compression, self._target.options)
            if self._target.plan and (keys := self._target.plan.sort_keys(self._stored)):
                writer = SortingWriter(writer, keys)
            self._adapter = writer, Recoding(self._stored)
        return self._adapter

    def close(self) -> None:
        """Finish the file and put it in place."""
        if self._failed:
            raise UsageError(f"{self._name} was not written, because an earlier write to it failed")
        if self._closed:
            return
        try:
            with naming(self._name, _TROUBLE):
                self._started(None)[0].close()
                self._closed = True
                self._cleanup.close()
        except BaseException as error:
            self._abort(error)
            raise

    def _abort(self, error: BaseException) -> None:
        if not self._closed:
            self._closed = True
            self._outlet.shut()
            try:
                if self._adapter:
                    self._adapter[0].abort()
            finally:
                self._cleanup.__exit__(type(error), error, error.__traceback__)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:
            self.close()
        else:
            self._abort(error)


def open_writer(
    dest: Location,
    schema: pa.Schema,
    *,
    format: str | None = None,
    compression: str | None = None,
    compression_level: int | None = None,
    plan: Plan | str | os.PathLike[str] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: object,
) -> TableWriter:
    """As `write`, batch by batch: use it in a `with` block and call its `write`."""
    if plan is None:
        target = choose_target(name_of(dest), format, compression, compression_level, options)
    elif compression or compression_level is not None:
        raise UsageError("a plan sets the codec and level; give either the plan or a codec")
    else:
        target = _planned_target(name_of(dest), plan if isinstance(plan, Plan) else load_plan(plan), format, options)
    return TableWriter(dest, schema if isinstance(schema, pa.Schema) else pa.schema(schema), target, storage_options)


def write(
    data: Any,
    dest: Location,
    *,
    format: str | None = None,
    compression: str | None = None,
    compression_level: int | None = None,
    plan: Plan | str | os.PathLike[str] | None = None,
    **options: Any,
) -> Written:
    """Write a DataFrame, or anything with `__arrow_c_stream__`, to a path, a URL or an open binary file.

    A path gets the whole new file or keeps what it had.

    Args:
        format: Needed only where the suffix does not tell.
        compression: A codec, or a codec and level such as `zstd:9`. A row file's follows its suffix.
        plan: The settings and row order that `tune` found: a `Plan`, or the path of a saved one.
        options: `storage_options` (for a URL), and the format's own.
    """
    arrow = as_arrow(data)
    options |= {"format": format, "compression": compression, "compression_level": compression_level, "plan": plan}
    with open_writer(dest, arrow.schema, **options) as writer:
        writer.write(arrow)
    return writer.written
