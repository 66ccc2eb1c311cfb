"""`check_evolution`: the experiment for a user's own change."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from formatlab.errors import DataError, FormatlabError, SchemaError, UsageError, unknown
from formatlab.experiments.evolution.changes import DIRECTIONS, Change, Version
from formatlab.experiments.evolution.trials import run_trials
from formatlab.experiments.readers.base import Library
from formatlab.experiments.readers.installed import chosen_libraries, describe, usual_libraries
from formatlab.experiments.readers.stored import FieldPath, field_paths
from formatlab.experiments.results import Evolution, StockReader
from formatlab.experiments.workers import Workers
from formatlab.formats import FORMATS
from formatlab.formats.avro.container import read_header
from formatlab.formats.avro.resolution import enum_symbols, translate
from formatlab.formats.avro.schema import parse, parse_json
from formatlab.io.failures import naming
from formatlab.io.reading import open_dataset
from formatlab.io.recognise import open_piece
from formatlab.schema.convert import dotted
from formatlab.schema.marks import without_marks
from formatlab.schema.types import check_schema

_GRAVITY = ("correct", "error", "silent")


@dataclass(frozen=True, kw_only=True)
class EvolutionCheck:
    steps: list[str]
    """How the schemas differ, in words. With no difference, nothing is read."""
    reads: list[Evolution]
    readers: list[StockReader]
    notes: list[str]
    """What was not tried, and what may have been misunderstood."""

    @property
    def silent(self) -> list[Evolution]:
        """The reads that gave wrong data and no error."""
        return [read for read in self.reads if read.outcome == "silent"]


@dataclass(frozen=True)
class _Given:
    version: Version
    format: str | None = None
    aliases: Mapping[FieldPath, list[str]] | None = None
    symbols: Mapping[FieldPath, set[str]] = field(default_factory=dict)


def check_evolution(
    old: Any,
    new: Any,
    *,
    readers: Iterable[str] | None = None,
    formats: Iterable[str] | None = None,
    directions: Iterable[str] | None = None,
    renames: Mapping[str, str] | None = None,
    **options: Any,
) -> EvolutionCheck:
    """Find out what readers would make of a schema change, by trying it on made-up rows.

    Args:
        old, new: Each a source as for `read`, a table, an Arrow schema, or an Avro schema as a dict or `.avsc` file.
        readers: By default, formatlab and the installed libraries other than Spark.
        formats: By default, the formats of `old` and `new` or, where they have none, all.
        directions: Some of `old` (old files under the new schema), `new` (the reverse) and `folder`. By default, all.
        renames: Old name to new name, as for `read`. Otherwise a rename looks like a drop and an addition.
        options: How to read `old` and `new`, as for `read`.
    """
    libraries = chosen_libraries(readers) if readers else usual_libraries()
    ways = _directions(directions) if directions else list(DIRECTIONS)
    before, after = _load(old, options), _load(new, options)
    names = _formats(formats or [each.format for each in (before, after) if each.format])
    notes = _unable(libraries, names) if readers else []
    change = _change(before, after, renames or {})
    steps = list(change.steps())
    notes += _changed_symbols(before, after, change)
    reads: list[Evolution] = []
    if steps:
        with Workers(formats=()) as workers:
            trials = run_trials(_variants(change), names, libraries, workers, None, None, ways)
        if trials.undone:  # a check must not pass untried
            raise FormatlabError(f"the check could not be made: {trials.why_not}")
        unwritable = [f"not tried in {title}: {cause}" for title, cause in trials.unwritable.items()]
        if not trials.reads:
            raise SchemaError("; ".join(unwritable))
        reads = [replace(read, change=", ".join(steps)) for read in _worst(trials.reads)]
        notes += unwritable + _unread(libraries, names) + _possible_renames(change)
    used = [describe(each) for each in libraries if any(map(each.reads, names))]
    return EvolutionCheck(steps=steps, reads=reads, readers=used, notes=notes)


def _variants(change: Change) -> list[Change]:
    """An error about one column's hard value would hide what the reader does to the others on an ordinary day.

    So after hard values in all changed fields come none at all, and then each kind of change on its own.
    """
    retyped = change.retyped()
    kinds = [None, *dict.fromkeys(retyped.values())]
    mild = [frozenset(path for path in retyped if retyped[path] != hard) for hard in kinds]
    return [replace(change, mild=each) for each in dict.fromkeys([frozenset(), *mild])]


def _worst(reads: list[Evolution]) -> list[Evolution]:
    """One read for all variants. Its remedy is the one that worked on the hardest."""
    worst: dict[tuple[str, str, str], Evolution] = {}
    for read in reads:
        known = worst.setdefault(key := (read.format, read.reader, read.direction), read)
        if _GRAVITY.index(read.outcome) > _GRAVITY.index(known.outcome):
            worst[key] = read if known.outcome == "correct" else replace(read, remedy=known.remedy)
    return list(worst.values())


def _directions(words: Iterable[str]) -> list[str]:
    words = [words] if isinstance(words, str) else list(words)
    by_direction = {direction: direction.split()[0].rstrip(",") for direction in DIRECTIONS}
    for word in words:
        if word not in by_direction.values():
            raise UsageError(unknown("direction", word, dict.fromkeys(by_direction.values())))
    return [direction for direction, word in by_direction.items() if word in words]


def _load(given: Any, options: Mapping[str, Any]) -> _Given:
    if isinstance(given, str | os.PathLike) and os.fspath(given).lower().endswith(".avsc"):
        with naming(os.fspath(given)):
            try:
                return _from_avro(json.loads(Path(given).read_bytes()))
            except (ValueError, RecursionError) as error:
                raise DataError(f"this is no Avro schema: {str(error).removeprefix('wrong schema=: ')}") from None
    if isinstance(given, dict):
        return _from_avro(given)
    if hasattr(given, "__arrow_c_schema__"):
        return _Given(_version(pa.schema(given)))
    if hasattr(given, "__arrow_c_stream__"):
        from formatlab.io.tables import as_arrow

        return _Given(_version(as_arrow(given).schema))
    dataset = open_dataset(given, **options)
    schema = dataset.scan().schema
    if len(schema) and all(map(pa.types.is_null, schema.types)):
        name = dataset.pieces[0].name
        raise DataError(f"{name}: it holds no values to tell its columns' types by; give a file that has some")
    with naming(dataset.pieces[0].name), open_piece(dataset.pieces[0], options.get("format"), {}) as opened:
        symbols = enum_symbols(parse_json(read_header(opened.input).schema)) if opened.format.name == "avro" else {}
        return _Given(_version(schema), opened.format.name if opened.format.writer else None, symbols=symbols)


def _version(schema: pa.Schema, **declared: Any) -> Version:
    check_schema(schema)
    if not len(schema):
        raise SchemaError("a schema has no columns")
    return Version(without_marks(schema).remove_metadata(), **declared)


def _from_avro(declared: Any) -> _Given:
    schema, aliases, defaults = translate(declared)
    version = _version(schema, defaults=defaults, implied_nulls=False)
    return _Given(version, "avro", aliases, enum_symbols(parse(declared)))


def _formats(names: Iterable[str]) -> list[str]:
    chosen = [FORMATS[name] for name in ([names] if isinstance(names, str) else names)]
    for format_ in chosen:
        if format_.writer is None:
            raise UsageError(f"{format_.title} is only read, so no change can be tried in it; choose another format")
    return list(dict.fromkeys(format_.name for format_ in chosen or FORMATS if format_.writer))


def _unable(libraries: list[type[Library]], formats: list[str]) -> list[str]:
    """A reader that was asked for and never tried must not look safe."""
    notes = []
    for library in libraries:
        lacking = " or ".join(FORMATS[name].title for name in formats if not library.reads(name))
        if not any(map(library.reads, formats)):
            raise UsageError(f"{library.name} has no built-in reader for {lacking}; choose other readers or formats")
        notes += [f"not tried: {library.name} has no built-in reader for {lacking}"] if lacking else []
    return notes


def _unread(libraries: list[type[Library]], formats: list[str]) -> list[str]:
    """Nor must a format that only formatlab tried."""
    titles = [FORMATS[name].title for name in formats if not any(each.reads(name) for each in libraries if each.stock)]
    return [f"no stock reader tried {' or '.join(titles)}, so this says nothing of other programs"] if titles else []


def _change(before: _Given, after: _Given, renames: Mapping[str, str]) -> Change:
    old, new = before.version, after.version
    former: dict[FieldPath, str] = {}
    for path, names in (after.aliases or {}).items():  # parents come first, so their renames are known
        parent = Change("", old, new, former).links("new").get(path[:-1], ())
        if (*parent, path[-1]) not in old.fields:
            former.update((path, name) for name in names if (*parent, name) in old.fields)
    new = Version(new.schema, new.defaults, dict(former), new.implied_nulls)
    paths = {dotted(path): path for path in field_paths(new.schema)}
    for was, now in renames.items():
        nested = f"{was.rpartition('.')[0]}.{now}"
        if nested not in paths and now not in paths:
            raise UsageError(f"a rename's new name must be in the new schema: {unknown('column', now, paths)}")
        path = paths[nested if nested in paths else now]
        former[path] = was.removeprefix(dotted((*path[:-1], "")))
    change = Change("", old, new, former)
    for path, name in former.items():
        if path not in change.links("new"):
            known = [each[-1] for each in old.fields if len(each) == len(path)]
            raise UsageError(f"a rename's old name must be in the old schema: {unknown('column', name, known)}")
    return change


def _changed_symbols(before: _Given, after: _Given, change: Change) -> list[str]:
    """The made-up rows hold an enum as text, so no read would show this."""
    return [
        f"not tried: the enum in {dotted(new)!r} changes its symbols ({', '.join(sorted(differing))}); "
        "by Avro's rules, a reader whose schema lacks a symbol gives the enum's default for it, or fails"
        for new, old in change.links("new").items()
        if old in before.symbols and new in after.symbols and (differing := before.symbols[old] ^ after.symbols[new])
    ]


def _possible_renames(change: Change) -> list[str]:
    dropped, added = (
        [each for each in change.version(which).schema if (each.name,) not in change.links(which)]
        for which in ("old", "new")
    )
    pairs = [(was.name, now.name) for was in dropped for now in added if was.type == now.type]
    return [
        f"if {now!r} is {was!r} under a new name, say so with --rename or renames=; it was tried as a new column"
        for was, now in pairs[:3]
    ]
