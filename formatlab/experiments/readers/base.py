"""What a reading library is to the experiments. Its module is imported without the library, which is slow to load."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import pyarrow as pa

Columns: TypeAlias = dict[str, "pa.ChunkedArray | list[Any]"]
"""An answer by column: Arrow where the library gives it, otherwise its own Python values."""

Remedy: TypeAlias = tuple[str, Callable[[], Any]]
"""Another way to call the library, in words and as a function that gives a frame."""


@dataclass(frozen=True)
class Ask:
    """One read of a file, or of several in the order that a folder would list them."""

    format: str
    paths: tuple[str, ...]
    columns: tuple[str, ...] | None = None
    """A hint for eager libraries: only these will be used."""
    schema: pa.Schema | None = None
    """What the reading program expects."""
    defaults: Mapping[tuple[str, ...], Any] = field(default_factory=dict)
    aliases: Mapping[tuple[str, ...], str] = field(default_factory=dict)
    """By a field's path in `schema`: its value where a file lacks it, and its name in the other version."""
    implied_nulls: bool = True
    """Whether a nullable field has the default null, as in the Avro schemas that formatlab writes."""

    @property
    def names(self) -> list[str] | None:
        """The columns to ask for."""
        return self.schema.names if self.schema is not None else None if self.columns is None else list(self.columns)


class Library(ABC):
    """A frame is the library's own kind of table, which may be lazy."""

    name: ClassVar[str]
    """Also the name of its distribution, unless `distribution` is set."""
    distribution: ClassVar[str | None] = None
    calls: ClassVar[Mapping[str, str]]
    """By format, how `scan` calls it. What is in brackets is passed only where there is a schema."""
    stock: ClassVar[bool] = True
    """Whether it sees the stored names and types, rather than the original ones that formatlab restores."""
    schema_for_folders: ClassVar[bool] = False
    """Whether its manual reads files of several versions under one schema, rather than by listing them."""
    slow_start: ClassVar[bool] = False
    """If so, it runs only when asked for, and its start-up is timed apart."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    @classmethod
    def reads(cls, format_: str) -> bool:
        return format_ in cls.calls

    @abstractmethod
    def scan(self, ask: Ask) -> Any:
        """The frame, from the call that the library's manual shows first."""

    def collect(self, frame: Any) -> Any:
        """The frame's rows in memory."""
        return frame

    def columns(self, collected: Any) -> Columns:
        table = collected if isinstance(collected, pa.Table) else pa.table(collected)
        return dict(zip(table.column_names, table.columns, strict=True))

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        """Other calls worth trying when the schema has changed. `ask` holds all that is known of the change."""
        yield from ()

    @abstractmethod
    def group_sum(self, frame: Any, key: str, value: str) -> Any:
        """A frame of two columns: each key, null included, and its sum."""

    @abstractmethod
    def word_count(self, frame: Any, column: str) -> Any:
        """A frame of two columns: each piece between spaces, and how often it occurs."""

    def answer(self, frame: Any) -> Columns:
        return self.columns(self.collect(frame))

    def close(self) -> None:  # noqa: B027 (most libraries hold nothing)
        """Give back whatever `__init__` took."""
