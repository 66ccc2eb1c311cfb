"""Writes both versions of each change, has every reader read them across, and judges what comes back."""

import os
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import pyarrow as pa

from formatlab.errors import SchemaError
from formatlab.experiments.evolution.changes import DIRECTIONS, Change
from formatlab.experiments.evolution.expecting import Expected, expected, faults
from formatlab.experiments.evolution.made_up import made_up
from formatlab.experiments.readers.base import Ask, Library
from formatlab.experiments.readers.batches import Crash, Opener, in_lanes, is_past, run_lanes
from formatlab.experiments.readers.judging import Answer, Written, attempt
from formatlab.experiments.readers.stored import as_stored, with_stand_ins, write_scratch
from formatlab.experiments.results import Evolution
from formatlab.experiments.workers import Workers
from formatlab.formats import FORMATS

_EXAMPLES = 3


class Trials(NamedTuple):
    reads: list[Evolution]
    unwritable: dict[str, str]
    """By format's title, why it cannot hold some version."""
    undone: list[str]
    """The change's name, for each read that was not made."""
    why_not: str


class _Job(NamedTuple):
    change: int
    format: str
    reader: str
    direction: str


class _Verdict(NamedTuple):
    outcome: Literal["correct", "error", "silent"]
    detail: str | None = None
    remedy: str | None = None


@dataclass(frozen=True)
class _Files:
    """The changes, and the made-up tables of their versions. Changes that share a table share its files."""

    folder: Path
    changes: Sequence[Change]
    tables: list[pa.Table]
    numbers: list[dict[str, int]]
    """For each change and version, its place in `tables`."""

    def path(self, change: int, which: str, format_: str, place: int = 0) -> Path:
        """A file has a copy for each `place` in a folder, because some readers sort the names that they are given."""
        return self.folder / f"{place}-{self.numbers[change][which]}{FORMATS[format_].suffixes[0]}"


def run_trials(
    changes: Sequence[Change],
    formats: Sequence[str],
    readers: Sequence[type[Library]],
    workers: Workers,
    folder: Path | None,
    deadline: float | None,
    directions: Sequence[str] = tuple(DIRECTIONS),
) -> Trials:
    """The changes are taken in order, so a deadline cuts off the last."""
    with TemporaryDirectory(prefix="evolution-", dir=folder, ignore_cleanup_errors=True) as scratch:
        files = _plan_files(Path(scratch), changes)
        jobs, unwritable = [], {}
        for number in range(len(changes)):
            for format_ in formats:
                try:
                    if not is_past(deadline):
                        _write(files, number, format_)
                except SchemaError as error:
                    unwritable[FORMATS[format_].title] = str(error).removeprefix(scratch).partition(": ")[2]
                    continue
                able = [reader.name for reader in readers if reader.reads(format_)]
                jobs += [_Job(number, format_, reader, direction) for reader in able for direction in directions]
        results, why_not = run_lanes(partial(_start, files), in_lanes(jobs), workers, Path(scratch), deadline)
    verdicts = dict(results)
    reads = [_result(changes[job.change], job, verdicts[job]) for job in jobs if job in verdicts]
    return Trials(reads, unwritable, [changes[job.change].name for job in jobs if job not in verdicts], why_not)


def _result(change: Change, job: _Job, verdict: _Verdict | Crash) -> Evolution:
    verdict = _Verdict("error", "it crashed or hung") if isinstance(verdict, Crash) else verdict
    return Evolution(
        format=job.format, reader=job.reader, change=change.name, direction=job.direction, **verdict._asdict()
    )


def _plan_files(folder: Path, changes: Sequence[Change]) -> _Files:
    files = _Files(folder, changes, [], [{} for _ in changes])
    for change, numbers in zip(changes, files.numbers, strict=True):
        for which in ("old", "new"):
            if (table := made_up(change, which)) not in files.tables:
                files.tables.append(table)
            numbers[which] = files.tables.index(table)
    return files


def _write(files: _Files, change: int, format_: str) -> None:
    for which, number in files.numbers[change].items():
        if not (path := files.path(change, which, format_)).exists():
            second = files.path(change, which, format_, 1)
            write_scratch(files.tables[number], second, format_, compression="none")
            path.write_bytes(second.read_bytes())


def _start(files: _Files, opener: Opener) -> Callable[[_Job], _Verdict]:
    return _Judge(files, opener).verdict


class _Judge:
    """Remembers what it has read and worked out, since mirrored changes and different readers need the same."""

    def __init__(self, files: _Files, opener: Opener) -> None:
        self._files = files
        self._opener = opener
        self._answers: dict[tuple[object, ...], Answer] = {}
        self._expected = cache(self._work_out)
        self._ask = cache(self._make_ask)
        self._table = cache(lambda number, format_: with_stand_ins(files.tables[number], format_))

    def verdict(self, job: _Job) -> _Verdict:
        library = self._opener(job.reader)
        versions = DIRECTIONS[job.direction]
        plain = self._ask(job.change, job.format, versions, library, False)
        answer = self._answer(library, plain, None, lambda: library.scan(plain))
        if answer.error is not None:
            verdict = _Verdict("error", _brief(f"{type(answer.error).__name__}: {answer.error}", plain, versions))
        elif not (wrong := self._faults(job, library, answer)):
            return _Verdict("correct")
        elif warning := _warning_about(wrong, answer):
            verdict = _Verdict("error", _brief(f"it warned: {warning}", plain, versions))
        else:
            examples = [f"{name!r}: {example}" for name, example in wrong.items()]
            verdict = _Verdict("silent", "; ".join(examples[:_EXAMPLES]))
        informed = self._ask(job.change, job.format, versions, library, True)
        for words, scan in library.remedies(informed):
            answer = self._answer(library, informed, words, scan)
            if self._is_complete(job, library, answer) and not self._faults(job, library, answer):
                return verdict._replace(remedy=words)
        return verdict

    def _make_ask(self, number: int, format_: str, versions: tuple[str, ...], library: Library, informed: bool) -> Ask:
        """A plain read has only the schema that its program expects. An informed one also knows what has changed."""
        change = self._files.changes[number]
        ask = Ask(
            format_, tuple(str(self._files.path(number, which, format_, at)) for at, which in enumerate(versions))
        )
        if len(versions) > 1 and not informed and not library.schema_for_folders:
            return ask
        target, other = ("old", "new") if versions == ("new",) else ("new", "old")
        version = change.version(target)
        ask = replace(
            ask,
            schema=change.union if len(versions) > 1 and informed else version.schema,
            defaults=version.defaults,
            aliases=change.other_names(target) if informed else version.aliases,
            implied_nulls=version.implied_nulls,
        )
        return as_stored(ask, change.version(other).schema) if library.stock else ask

    def _answer(self, library: Library, ask: Ask, remedy: str | None, scan: Callable[[], object]) -> Answer:
        key = (library.name, remedy, ask.paths, ask.schema, repr((ask.defaults, ask.aliases, ask.implied_nulls)))
        if key not in self._answers:
            self._answers[key] = attempt(library, scan)
        return self._answers[key]

    def _work_out(self, number: int, versions: tuple[str, ...], format_: str | None, stand_ins: bool) -> list[Expected]:
        tables = {
            which: self._table(table, format_) if stand_ins else self._files.tables[table]
            for which, table in self._files.numbers[number].items()
        }
        return expected(self._files.changes[number], versions, tables, format_)

    def _is_complete(self, job: _Job, library: Library, answer: Answer) -> bool:
        """A remedy has to give every column, even one that holds only nulls."""
        columns = self._expected(job.change, DIRECTIONS[job.direction], job.format if library.stock else None, False)
        return all(each.optional or not answer.columns.keys().isdisjoint(each.found_as) for each in columns)

    def _faults(self, job: _Job, library: Library, answer: Answer) -> dict[str, str]:
        """What the change did wrong. A column that the reader gets wrong even with no change is not counted."""
        versions = DIRECTIONS[job.direction]
        wrong = self._compare(job, library, versions, answer)
        if suspects := self._files.changes[job.change].untouched.intersection(wrong):
            for which in versions:
                unchanged = self._without_change(job, library, which, with_schema=len(versions) == 1)
                wrong = {name: fault for name, fault in wrong.items() if name not in suspects & unchanged}
        return wrong

    def _compare(self, job: _Job, library: Library, versions: tuple[str, ...], answer: Answer) -> dict[str, str]:
        """Values may come in their own type or their stand-in, and a folder's files in either order."""

        def against(stand_ins: bool, swapped: bool) -> dict[str, str]:
            format_ = job.format if library.stock or stand_ins else None
            return faults(self._expected(job.change, versions, format_, stand_ins), answer.columns, swapped=swapped)

        first: dict[str, str] = {}
        for swapped in (False, True)[: len(versions)]:
            if not (wrong := against(False, swapped)):
                return {}
            also = against(True, swapped)
            if not (wrong := {name: fault for name, fault in wrong.items() if name in also}):
                return {}
            first = wrong if not first or len(wrong) < len(first) else first
        return first

    def _without_change(self, job: _Job, library: Library, which: str, with_schema: bool) -> set[str]:
        """The columns that come out wrong from one version's file under its own schema."""
        table = self._files.tables[self._files.numbers[job.change][which]]
        path = str(self._files.path(job.change, which, job.format))
        ask = Ask(job.format, (path,), schema=table.schema if with_schema else None)
        ask = as_stored(ask, table.schema) if library.stock else ask
        answer = self._answer(library, ask, None, lambda: library.scan(ask))
        if answer.error is not None:
            return set()
        written = Written(table, job.format)
        return {name for name in table.column_names if written.column_fault(name, answer.columns)}


def _brief(message: str, ask: Ask, versions: Sequence[str]) -> str:
    """On one line, with each scratch file called after its version."""
    for path, which in zip(ask.paths, versions, strict=True):
        message = message.replace(path, which + Path(path).suffix)
    return textwrap.shorten(message.replace(f"{Path(ask.paths[0]).parent}{os.sep}", ""), 200, placeholder=" ...")


def _warning_about(columns: Iterable[str], answer: Answer) -> str | None:
    """A reader is not silent if a warning names every column that it got wrong, or a field inside it."""
    quoted = [(repr(name), f"{repr(name)[:-1]}.") for name in columns]
    return next((each for each in answer.warnings if all(a in each or b in each for a, b in quoted)), None)
