"""Whether a reader's answer holds the values that were written."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from formatlab.experiments.readers.base import Columns, Library
from formatlab.experiments.readers.stored import FieldPath, stored_names, with_stand_ins
from formatlab.experiments.readers.values import NULL_OR_NAN, is_null, same, values


@dataclass(frozen=True)
class Answer:
    """What came of one call. The error and the warnings are the library's words, so they may quote a value."""

    columns: Columns
    error: BaseException | None = None
    warnings: tuple[str, ...] = ()


def attempt(library: Library, scan: Callable[[], Any]) -> Answer:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            columns = library.answer(scan())
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            return Answer({}, error)
    return Answer(columns, None, tuple(str(warning.message) for warning in caught))


@dataclass(frozen=True)
class Mismatch:
    want: Any
    have: Any

    def in_general(self) -> str:
        """What happened, without quoting either value."""
        if self.have is NULL_OR_NAN and self.want != self.want:
            return "NaN and null became the same"
        if is_null(self.have):
            return f"{'empty text' if self.want == '' else 'a value'} became null"
        if self.want is None:
            return f"a null became {'empty text' if isinstance(self.have, str) and not self.have else 'a value'}"
        if isinstance(self.want, str) and not isinstance(self.have, str):
            return "text was taken for another type, which changed it"
        return "a number changed" if isinstance(self.want, int | float) else "a value changed"


def mismatch(wanted: list[Any], found: list[Any]) -> Mismatch | None:
    """The first value that differs between two columns of one length."""
    pairs = zip(wanted, found, strict=True)
    if first := next((Mismatch(want, have) for want, have in pairs if not same(want, have)), None):
        return first
    merged = {want is None for want, have in zip(wanted, found, strict=True) if have is NULL_OR_NAN}
    return Mismatch(float("nan"), NULL_OR_NAN) if len(merged) == 2 else None


def respelt(value: Any, names: Mapping[FieldPath, FieldPath], path: FieldPath) -> Any:
    """`value` with the members of its structs under their `stored_names`."""
    if isinstance(value, list):
        return [respelt(item, names, path) for item in value]
    if isinstance(value, dict):
        return {names.get((*path, key), (key,))[-1]: respelt(item, names, (*path, key)) for key, item in value.items()}
    return value


class Written:
    """A table that was written in one format. A column may come back as it was, or in its stand-in type."""

    def __init__(self, table: pa.Table, format_: str) -> None:
        self._versions = with_stand_ins(table, format_), table
        self._names = stored_names(table.schema, format_)
        self._judged: dict[str, list[tuple[pa.ChunkedArray, str | None]]] = {}

    def fault(self, answer: Columns) -> str | None:
        """The first thing wrong with `answer`, in words that quote none of it."""
        table = self._versions[0]
        if (rows := len(next(iter(answer.values()), []))) != table.num_rows:
            return f"{rows:,} rows came back instead of {table.num_rows:,}"
        faults = ((name, self.column_fault(name, answer)) for name in table.column_names)
        return next((f"column {name!r}: {fault}" for name, fault in faults if fault), None)

    def column_fault(self, name: str, answer: Columns) -> str | None:
        table = self._versions[0]
        if (found := answer.get(name, answer.get(self._names[name,][0]))) is None and len(answer) == table.num_columns:
            # Readers make up names for empty and look-alike ones, so the position has to tell.
            found = list(answer.values())[table.column_names.index(name)]
        if found is None:
            return "it is missing" if table[name].null_count < table.num_rows else None
        return self._values_fault(name, found) if len(found) == table.num_rows else "it has other rows"

    def _values_fault(self, name: str, found: "pa.ChunkedArray | list[Any]") -> str | None:
        """Readers and codecs mostly give the same Arrow column, which is judged once."""
        if isinstance(found, list):
            return self._judge(name, found)
        judged = self._judged.setdefault(name, [(version[name], None) for version in self._versions])
        for column, fault in judged:
            if column.type == found.type and column.equals(found):
                return fault
        judged.append((found, self._judge(name, values(found))))
        return judged[-1][1]

    def _judge(self, name: str, found: list[Any]) -> str | None:
        first = None
        for version in self._versions:
            wanted = values(version[name])
            if pa.types.is_nested(version[name].type):
                wanted = respelt(wanted, self._names, (name,))
            if (wrong := mismatch(wanted, found)) is None:
                return None
            first = first or wrong.in_general()
        return first
