"""What the caller asks of the tuner, checked."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from formatlab.errors import UsageError, unknown
from formatlab.experiments.tuning.leaves import ENCODINGS
from formatlab.schema.filters import Condition, bind, conditions
from formatlab.schema.types import kind
from formatlab.schema.where import parse_where


@dataclass(frozen=True)
class Request:
    reorder: bool
    filter: tuple[Condition, ...]
    readers: tuple[str, ...]
    avoid: frozenset[str]

    def check_readers(self) -> None:
        """Refuse a reader that no plan can satisfy. A run does not, because its readers are for all formats."""
        if not self.readers:
            return
        from formatlab.experiments.readers import chosen_libraries

        for library in chosen_libraries(self.readers):
            if not library.reads("parquet"):
                raise UsageError(f"{library.name} has no built-in reader for Parquet; leave it out of the readers")

    def bound_filter(self, original: pa.Schema, stored: pa.Schema) -> list[Condition]:
        """The conditions that statistics can answer, in the stored types."""
        bound = []
        for condition in self.filter:
            if (name := condition.column) not in original.names:
                raise UsageError(unknown("column", name, original.names))
            bind(condition, original.field(name).type)  # refuses a value of the wrong type
            if kind(original.field(name).type) == kind(stored.field(name).type) and not condition.op.startswith("is"):
                with suppress(UsageError):
                    bound.append(bind(condition, stored.field(name).type))
        return bound


def make_request(
    reorder: bool, filter: Iterable[Sequence[Any]] | str | None, readers: Iterable[str], avoid: Iterable[str] = ()
) -> Request:
    names = _listed(readers)
    if names:
        from formatlab.experiments.readers import chosen_libraries

        names = [library.name for library in chosen_libraries(names)]
    known = sorted({encoding for encodings in ENCODINGS.values() for encoding in encodings})
    avoided = [name.upper() for name in _listed(avoid)]
    for name in avoided:
        if name not in known:
            raise UsageError(unknown("encoding", name, known))
    checked = conditions(parse_where(filter) if isinstance(filter, str) else filter)
    return Request(reorder, checked, tuple(names), frozenset(avoided))


def _listed(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
