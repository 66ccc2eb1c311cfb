"""What a read across a change should give. This follows the values by name on its own, without the resolver."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from formatlab.experiments.evolution.changes import Change
from formatlab.experiments.readers.base import Columns
from formatlab.experiments.readers.judging import mismatch, respelt
from formatlab.experiments.readers.stored import FieldPath, holds_structs, stored_names
from formatlab.experiments.readers.values import is_null, values


@dataclass(frozen=True)
class Expected:
    """One column of the right answer."""

    name: str
    """In the schema that the reading program has."""
    found_as: tuple[str, ...]
    """The names that a reader may give it."""
    parts: list[list[Any]]
    """Its values in each file."""
    optional: bool = False
    """A column that the new version drops need not come out of a folder, but if it does, it must be right."""


def expected(
    change: Change, files: Sequence[str], tables: Mapping[str, pa.Table], format_: str | None
) -> list[Expected]:
    """The columns of reading the `files` versions. With a format, nested names are as its files spell them."""
    folder = len(files) > 1
    target = "old" if tuple(files) == ("new",) else "new"
    columns = _columns(change, target, files, tables, format_)
    if not folder:
        return columns
    dropped = [
        each for each in _columns(change, "old", files, tables, format_) if (each.name,) not in change.links("old")
    ]
    taken = {name for each in columns for name in each.found_as}
    return columns + [Expected(e.name, e.found_as, e.parts, True) for e in dropped if taken.isdisjoint(e.found_as)]


def _columns(
    change: Change, target: str, files: Sequence[str], tables: Mapping[str, pa.Table], format_: str | None
) -> list[Expected]:
    version, links = change.version(target), change.links(target)
    names = stored_names(version.schema, format_ or "")
    other_names = stored_names(change.version("old" if target == "new" else "new").schema, format_ or "")
    members: dict[FieldPath, list[FieldPath]] = defaultdict(list)
    for path in version.fields:
        members[path[:-1]].append(path)

    def default(path: FieldPath) -> Any:
        value = version.defaults.get(path)
        return None if value is None else values(pa.array([value], version.fields[path].type))[0]

    def moved(value: Any, path: FieldPath) -> Any:
        """A value of the other version, with the members that this one has."""
        if isinstance(value, list):
            return [moved(item, path) for item in value]
        if not isinstance(value, dict) or not holds_structs(version.fields[path].type):
            return value
        return {at[-1]: moved(value[links[at][-1]], at) if at in links else default(at) for at in members[path]}

    def part(path: FieldPath, which: str) -> list[Any]:
        if which == target:
            return values(tables[which][path[0]])
        if path in links:
            return list(moved(values(tables[which][links[path][0]]), path))
        return [default(path)] * len(tables[which])

    columns = []
    for path in members[()]:
        # A reader that lines columns up by position keeps every value, under the name in the first file.
        also = other_names[links[path]] if path in links and len(files) > 1 else ()
        parts = [respelt(part(path, which), names, path) for which in files]
        columns.append(Expected(path[0], (*names[path], *also), parts))
    return columns


def faults(columns: Sequence[Expected], answer: Columns, *, swapped: bool = False) -> dict[str, str]:
    """An example of what is wrong with each column. An absent column counts as nulls, and extra ones do not count."""
    found = {}
    for column in columns:
        wanted = [value for part in column.parts[:: -1 if swapped else 1] for value in part]
        name = next((name for name in column.found_as if name in answer), None)
        if name is None:
            lost = next((value for value in wanted if value is not None), None)
            if lost is not None and not column.optional:
                found[column.name] = f"expected {_shown(lost)}, but the column is missing"
        elif len(answer[name]) != len(wanted):
            found[column.name] = f"expected {len(wanted)} rows, got {len(answer[name])}"
        elif wrong := mismatch(wanted, values(answer[name])):
            found[column.name] = f"expected {_shown(wrong.want)}, got {_shown(wrong.have)}"
    return found


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name}: {_shown(member)}" for name, member in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, np.floating):
        return repr(float(value))
    return "null" if is_null(value) else repr(value) if isinstance(value, str) else str(value)
