"""The changes that every run tries, on a few columns with the user's names and types."""

from collections.abc import Iterable, Sequence
from itertools import combinations, count
from pathlib import Path

import pyarrow as pa
from pyarrow import types as is_

from formatlab.experiments.evolution.changes import Change, Version
from formatlab.experiments.evolution.trials import run_trials
from formatlab.experiments.readers.installed import usual_libraries
from formatlab.experiments.results import Evolution
from formatlab.experiments.workers import Workers
from formatlab.schema.types import children, kind, unwrapped

_DEFAULT = 7


def try_changes(
    schema: pa.Schema,
    formats: Sequence[str],
    workers: Workers,
    folder: Path,
    deadline: float | None,
    asked_readers: Iterable[str] = (),
) -> tuple[list[Evolution], list[str]]:
    """Each usual change in each format, direction and reader, and what was skipped."""
    changes, readers = usual_changes(schema), usual_libraries(asked_readers)
    reads, unwritable, undone, why_not = run_trials(
        changes, list(dict.fromkeys(formats)), readers, workers, folder, deadline
    )
    skipped = [f"some schema changes in {title}: {cause}" for title, cause in unwritable.items()]
    if undone:
        kinds = ", ".join(dict.fromkeys(undone)) if len(set(undone)) < len(changes) else "of every kind"
        skipped.append(
            f"{len(undone):,} of {len(undone) + len(reads):,} reads across schema changes ({kinds}): {why_not}"
        )
    return reads, skipped


def usual_changes(schema: pa.Schema) -> list[Change]:
    """The commonest first. Where the table lacks a column that a change needs, one is invented."""
    taken = {name.casefold() for name in schema.names}

    def unused(name: str) -> str:
        candidates = (name if suffix == 1 else f"{name}_{suffix}" for suffix in count(1))
        taken.add((found := next(each for each in candidates if each.casefold() not in taken)).casefold())
        return found

    flat = _plain(schema)
    number = next((each for each in flat if is_.is_integer(each.type)), None) or pa.field(unused("amount"), pa.int64())
    flat = [each for each in flat if each.name != number.name] or [pa.field(unused("label"), pa.string())]
    # Two columns of one type, so that a reader that goes by position mixes them up without a type error.
    alike = (pair for pair in combinations(flat[:100], 2) if pair[0].type == pair[1].type != pa.bool_())
    first, second = next(alike, None) or (flat[0], flat[0].with_name(unused("other")))
    others = [each for each in flat if kind(each.type) not in (kind(first.type), "number")][:1]
    added = first.with_name(unused("added"))
    renamed = second.with_name(unused(f"{second.name}_renamed"))
    counter = pa.field(unused("added_count"), pa.int64())
    record = _record(schema, {each.name.casefold() for each in flat} | {number.name.casefold()}) or pa.field(
        unused("details"), pa.struct([("code", pa.int64())])
    )
    member = pa.field("added" if "added" not in map(str.casefold, record.type.names) else unused("added"), pa.int64())

    def version(*last: pa.Field, type_: pa.DataType = number.type, nullable: bool = True) -> Version:
        return Version(pa.schema([pa.field(number.name, type_, nullable), *others, *(last or (first, second))]))

    base, int32, int64 = version(), version(type_=pa.int32()), version(type_=pa.int64())
    with_default = Version(version(first, second, counter).schema, {(counter.name,): _DEFAULT})
    grown = record.with_type(pa.struct([*record.type, member]))
    return [
        Change("add a column at the end", base, version(first, second, added)),
        Change("rename a column", base, version(first, renamed), {(renamed.name,): second.name}),
        Change("widen int to double", int32, version(type_=pa.float64())),
        Change("drop a column", version(first, added, second), base),
        Change("add a column in the middle", base, version(first, added, second)),
        Change("reorder columns", base, version(second, first)),
        Change("widen int32 to int64", int32, int64),
        Change("narrow int64 to int32", int64, int32),
        Change("change a number to text", base, version(type_=pa.string())),
        Change("add a column with a default", base, with_default),
        Change("make a nullable column required", base, version(nullable=False)),
        Change("add a nested field", version(first, record), version(first, grown)),
    ]


def _plain(fields: Iterable[pa.Field]) -> list[pa.Field]:
    """The flat fields that every reader has a type and a name for, so that only the change can trip one."""
    by_name: dict[str, pa.Field] = {}
    for field in fields:
        type_ = pa.string() if kind(field.type) == "text" else unwrapped(field.type)
        usual = type_ in (pa.string(), pa.bool_(), pa.float64(), pa.date32(), pa.int32(), pa.int64())
        if usual and field.name and field.name.isprintable() and field.name == field.name.strip().replace('"', ""):
            by_name.setdefault(field.name.casefold(), pa.field(field.name, type_))
    return list(by_name.values())


def _record(schema: pa.Schema, used: set[str]) -> pa.Field | None:
    """One of the user's structs, cut down to two members."""
    for field in schema:
        named = field.name.isidentifier() and field.name.casefold() not in used
        if named and kind(field.type) == "struct" and (members := _plain(children(field.type))):
            return pa.field(field.name, pa.struct(members[:2]))
    return None
