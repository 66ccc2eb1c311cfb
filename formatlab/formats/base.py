"""What a format is: its facts, a reader and a writer. Adapters see open files, never paths."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, Protocol

import msgspec
import pyarrow as pa

from formatlab.codecs import Bytes, Codec, Compression
from formatlab.errors import UnsupportedError, UsageError, unknown
from formatlab.schema.filters import Condition
from formatlab.schema.mapping import Storage


@dataclass(frozen=True)
class Input:
    """An open, seekable file. `io` puts its name in front of every error, so adapters give only the place."""

    name: str
    file: pa.NativeFile
    size: int
    codec: Codec
    """What the whole file is compressed with. Only row files see anything but `none`."""

    def read(self, offset: int, count: int) -> pa.Buffer:
        """Up to `count` bytes from `offset`. Safe from several threads."""
        offset = min(offset, self.size)
        return self.file.get_stream(offset, min(count, self.size - offset)).read_buffer(min(count, self.size - offset))


FORCED = b"formatlab.forced"
"""Marks a field of `Query.types` that the user chose for that one column: it may drop leading zeros, and round."""
INFERRED = b"formatlab.inferred"
"""Marks a field of `Query.types` that came from the files themselves, rather than from the user's schema."""


class Span(NamedTuple):
    """The bytes between two of a reader's boundaries. The first span starts at 0, the last stops at the size."""

    start: int
    stop: int


@dataclass(frozen=True)
class Query:
    """What is wanted of one file. `io` selects, filters and converts afterwards, so extra columns or rows are fine."""

    columns: frozenset[str] | None = None
    """Names that the file lacks are ignored. If none is left, the batches still have the right lengths."""
    filter: tuple[Condition, ...] = ()
    """Lets a reader skip blocks by their statistics."""
    span: Span | None = None
    head: int | None = None
    """The caller stops after this many rows, so types may be inferred from them alone."""
    types: pa.Schema | None = None
    """For files without a schema: stored types to parse these columns as. Other columns are inferred."""
    guess: bool = False
    """Types may be inferred from the start alone; `Misfit` is raised if a later value proves them wrong."""


class Misfit(Exception):
    """Under `Query.guess`, a late value did not fit the guessed types. The caller starts again without guessing."""


@dataclass(frozen=True)
class Layout:
    """How one file is built."""

    codec: str
    rows: int | None = None
    """None where only reading the rows can tell."""
    blocks: int | None = None
    column_bytes: Mapping[str, int] | None = None
    """Stored size by top-level column, in columnar formats."""
    details: Mapping[str, str] = field(default_factory=dict)
    """Whatever else `inspect` should show, such as the separator or the key class."""


class Reader(ABC):
    """Reads one file, any number of times. It gives stored types; `io` restores the original ones.

    A reader that infers types may record how it parsed a column in the field's metadata, under keys that
    start with `formatlab.`. It gets them back in `Query.types`, and users never see them.
    """

    @abstractmethod
    def scan(self, query: Query) -> pa.RecordBatchReader:
        """The rows in bounded memory. Where the file has a schema, no rows are read until they are asked for."""

    def read(self, query: Query) -> pa.Table:
        """The rows at once. Overridden where that allows a faster way."""
        return self.scan(query).read_all()

    @abstractmethod
    def boundary(self, offset: int, *, exact: bool = True) -> int:
        """The first place at or after `offset` where a span can start, or else the file's size.

        A span that starts there holds rows, and so does the one before it. Without `exact`, a row file may judge
        from the bytes nearby, instead of following quotes from its start: good enough for a sample.
        """

    def rows(self) -> int | None:
        """The number of rows, where a footer states it."""
        return None

    @abstractmethod
    def layout(self) -> Layout: ...


class Sink(Protocol):
    """Where a writer's bytes go. `io` opens and closes it."""

    def write(self, data: Bytes, /) -> object: ...


class Writer(Protocol):
    """Takes tables of any size, already in the stored schema, and cuts or joins them into its own blocks."""

    def write(self, table: pa.Table) -> None: ...

    def close(self) -> None:
        """Finish the file."""

    def abort(self) -> None:
        """Stop, and leave no thread running. The file is thrown away."""


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class Format:
    """The facts about one format. Its module loads whenever a file is recognised, so it imports nothing slow."""

    name: str
    title: str
    suffixes: tuple[str, ...]
    libraries: tuple[str, ...]
    """The distributions that do the work, as results name them."""
    reader: Callable[[Input, Any], Reader]
    """The file and its `read_options`."""
    storage: Callable[[Any], Storage]
    """The types that it holds, given its `write_options`."""
    writer: Callable[[pa.NativeFile, pa.Schema, Compression, Any], Writer] | None = None
    """The file, the stored schema, the compression and its `write_options`. None for a format that is only read."""
    read_options: type = NoOptions
    write_options: type = NoOptions
    """Frozen dataclasses with a default for every field, and plain JSON values."""
    magic: tuple[bytes, ...] = ()
    codecs: tuple[str, ...] | None = None
    """The codecs that it can write. None for a row file, which any codec compresses as a whole."""
    default_codec: str = "none"
    fixed_levels: bool = False
    """True where the library takes no level."""
    has_schema: bool = True
    """Whether a file holds its types, and keeps the metadata of its top-level fields."""
    columnar: bool = False
    hadoop_input: bool = True
    """Whether Hadoop has an input format for it."""

    @property
    def row_file(self) -> bool:
        return self.codecs is None

    def splittable(self, codec: Codec) -> bool:
        """Whether Hadoop can give parts of one such file to several tasks."""
        return self.hadoop_input and (codec.splittable or not self.row_file)

    def compression(self, codec: Codec, level: int | None = None) -> Compression:
        """The compression to write with, or `UnsupportedError` with the reason."""
        if self.writer is None:
            raise UnsupportedError(f"{self.title} is only read; choose another format to write")
        if self.codecs is not None and codec.name not in self.codecs:
            raise UnsupportedError(
                f"{self.title} has no {codec.name} codec that can be written; choose from {', '.join(self.codecs)}"
            )
        if self.fixed_levels and level not in (None, codec.default_level):
            raise UnsupportedError(f"{self.title}'s library takes no compression level; leave the level out")
        return codec.at(level)

    def options(self, kind: type, given: Mapping[str, object]) -> Any:
        """`given` as `read_options` or `write_options`, with names and types checked."""
        known = [option.name for option in fields(kind)]
        for name in given:
            if name not in known:
                raise UsageError(unknown(f"{self.title} option", name, known))
        try:
            return replace(msgspec.convert(given, kind)) if given else kind()  # msgspec leaves defaults unset
        except msgspec.ValidationError as error:
            raise UsageError(f"wrong {self.title} option: {error}".replace("`$.", "`")) from None
