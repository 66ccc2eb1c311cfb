"""Types that every value fits. Each block gives `Evidence` on a column, and the merged evidence gives a `Verdict`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from formatlab.errors import LimitError
from formatlab.formats.text.cells import ARRAY, BARE, OBJECT, STRINGS, Cells
from formatlab.formats.text.parsing import numbers, scanned, times
from formatlab.formats.text.parsing.numbers import Numbers
from formatlab.formats.text.parsing.styles import DATE_STYLES, NUMBER_STYLES, PLAIN, STYLES
from formatlab.formats.text.parsing.times import Times
from formatlab.formats.text.parsing.words import booleans
from formatlab.formats.text.syntax.json import Members
from formatlab.limits import MAX_DEPTH

MAX_STRUCT_FIELDS = 1000
"""Nested objects with more distinct keys use them as data, and stay JSON text."""

_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*\s?[$€£¥%]")


class Habits(NamedTuple):
    """The spellings that a file may use."""

    clean: bool = False
    decimal: str | None = None
    date_order: str | None = None
    commas: bool = False
    """Some column has decimal commas, so 1.234 may be a thousand and more."""


class Place(NamedTuple):
    offset: int
    text: str


class Fit(NamedTuple):
    """What values that parse in one style have in common."""

    traits: int = 0
    whole: int = 0
    scale: int = 0
    inexact: bool = False

    def merge(self, other: "Fit") -> "Fit":
        return Fit(self.traits | other.traits, *map(max, self[1:], other[1:]))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Evidence:
    family: str = "null"
    """null, missing, nan, number, time, bool, struct, list or text. The first three give way to the next three."""
    fits: dict[str, Fit] = field(default_factory=dict)
    """By style."""
    children: dict[str, "Evidence"] = field(default_factory=dict)
    place: Place | None = None
    """A value to show in a note."""
    mixed: bool = False
    """Text that would have another type but for the value at `place`."""

    def merge(self, later: "Evidence") -> "Evidence":
        if later.family == "null" or (self.family == "text" and (self.mixed or later.family == "text")):
            return self
        if self.family == "null" or (self.family in ("missing", "nan") and later.family != "nan"):
            return later
        if later.family in ("missing", "nan"):
            return self
        fits = {style: fit.merge(later.fits[style]) for style, fit in self.fits.items() if style in later.fits}
        if self.family != later.family or (self.fits and not fits):
            return Evidence("text", place=self.place if self.family == "text" else later.place, mixed=True)
        children = merged(self.children, later.children)
        if len(children) > MAX_STRUCT_FIELDS:
            return Evidence("text")
        return Evidence(self.family, fits, children, self.place if len(fits) == len(self.fits) else later.place)


class Remark(NamedTuple):
    text: str
    place: Place | None


class Verdict(NamedTuple):
    kind: pa.DataType
    style: str = PLAIN
    doubt: str = ""
    """Why a column that looks typed stays text, and what settles it."""
    unreadable: bool = False
    """Whether even a stated type leaves its values open."""
    forced: bool = False
    """The user chose the type for this very column, and so accepts lost leading zeros and rounded fractions."""


def merged(earlier: dict[str, Evidence], later: dict[str, Evidence]) -> dict[str, Evidence]:
    return earlier | {name: earlier[name].merge(each) if name in earlier else each for name, each in later.items()}


def survey(cells: Cells, offset: int, habits: Habits, depth: int = 0) -> Evidence:
    """The evidence of one column of the block at `offset`."""
    if not cells.kinds:
        return Evidence()
    if cells.json and cells.kinds != 1 << BARE:
        return _survey_json(cells, offset, depth)
    as_numbers = scanned(cells, Numbers, PLAIN)
    if not isinstance(as_numbers, int):
        return _plain_numbers(cells, offset, as_numbers)
    as_booleans = booleans(cells)
    if not isinstance(as_booleans, int):
        return Evidence("bool", {PLAIN: Fit()}, place=_place(cells, offset, as_numbers))
    as_times = min(as_numbers, as_booleans) if cells.json else scanned(cells, Times, PLAIN)
    if not isinstance(as_times, int):
        fits = dict.fromkeys((PLAIN, *DATE_STYLES), _fit(as_times))
        return Evidence("time", fits, place=_place(cells, offset, as_numbers))
    rows = [as_numbers, as_booleans, as_times]
    for name, family, styles, row in (
        ("number", Numbers, NUMBER_STYLES, rows[0]),
        ("time", Times, DATE_STYLES, rows[2]),
    ):
        text = cells.text(row)
        found = {s: _styled(cells, family, s, row) for s in styles if habits.clean and STYLES[s].suits(text)}
        if fits := {style: _fit(each) for style, each in found.items() if not isinstance(each, int)}:
            return Evidence(name, fits, place=_place(cells, offset, row))
        rows += found.values()  # type: ignore[arg-type]
    return Evidence("text", place=_place(cells, offset, max(rows)), mixed=cells.json or max(rows) > min(rows))


def _styled(cells: Cells, family: type[Numbers] | type[Times], style: str, row: int) -> Numbers | Times | int:
    """Rewriting is slow, so a long column is tried on a few cells first."""
    if len(cells) > 1000:
        trial = scanned(Cells(cells.data, cells.spans[row : row + 100], False), family, style)
        if isinstance(trial, int):
            return row + trial
    return scanned(cells, family, style)  # type: ignore[no-any-return]


def _place(cells: Cells, offset: int, row: int) -> Place:
    return Place(offset + cells.start(row), cells.text(row))


def _fit(found: Numbers | Times) -> Fit:
    if isinstance(found, Times):
        return Fit(found.traits, scale=found.places)
    return Fit(found.traits, found.whole, found.scale, found.inexact >= 0)


def _plain_numbers(cells: Cells, offset: int, found: Numbers) -> Evidence:
    if not found.traits & numbers.PRESENT and not cells.json:
        words = (found.marks == numbers.NULL) & (cells.spans >> 60 == BARE)
        return Evidence("nan" if found.traits & numbers.NAN and not words.any() else "missing")
    fit = _fit(found)
    if cells.json and fit.traits & numbers.NAN:
        fit = fit._replace(traits=fit.traits | numbers.INFINITE | numbers.FRACTION)
    fits = {PLAIN: fit, ".": fit}
    if not fit.traits & numbers.FRACTION:
        fits[","] = fit
    elif not fit.traits & numbers.UNGROUPED:
        fits[","] = Fit(fit.traits & ~numbers.FRACTION, fit.whole + 3)
    return Evidence("number", fits, place=_place(cells, offset, 0 if cells.spans[0] else cells.first(cells.kinds)))


def _survey_json(cells: Cells, offset: int, depth: int) -> Evidence:
    if depth > MAX_DEPTH:
        raise LimitError(f"JSON is nested more than {MAX_DEPTH} deep; read that column as text with --types")
    row = cells.first(cells.kinds)
    place, kind = _place(cells, offset, row), 1 << (int(cells.spans[row]) >> 60)
    if others := cells.kinds & ~(STRINGS if kind & STRINGS else kind):
        return Evidence("text", place=_place(cells, offset, cells.first(others)), mixed=True)
    if kind == 1 << ARRAY:
        return Evidence("list", {}, {"": survey(Members.of(cells).items, offset, Habits(), depth + 1)}, place)
    if kind == 1 << OBJECT and len(Members.of(cells).names) <= MAX_STRUCT_FIELDS:
        columns = Members.of(cells).columns().items()
        return Evidence("struct", {}, {key: survey(each, offset, Habits(), depth + 1) for key, each in columns}, place)
    return Evidence("text", place=place)


def decide(evidence: Evidence, habits: Habits) -> Verdict:
    match evidence.family:
        case "number":
            return _decide_number(evidence.fits, habits)
        case "time":
            return _decide_time(evidence.fits, habits)
        case "list":
            return Verdict(pa.list_(decide(evidence.children[""], habits).kind))
        case "struct":
            return Verdict(pa.struct([(key, decide(each, habits).kind) for key, each in evidence.children.items()]))
    plain = {"null": pa.null, "nan": pa.float64, "bool": pa.bool_}
    return Verdict(plain.get(evidence.family, pa.string)())


def _decide_number(fits: dict[str, Fit], habits: Habits) -> Verdict:
    style = habits.decimal or next(iter(fits))
    if style not in fits:
        return Verdict(pa.string(), doubt=f"its decimal mark is not {style!r}; check --decimal", unreadable=True)
    if fits.get(PLAIN) == fits[style] and not (habits.commas and not habits.decimal):
        style = PLAIN
    elif not habits.decimal and {".", ","} <= fits.keys() and (fits["."].traits | fits[","].traits) & numbers.FRACTION:
        doubt = "its mark is ambiguous, for decimals or for thousands; settle it with --decimal . or --decimal ,"
        return Verdict(pa.string(), doubt=doubt, unreadable=True)
    traits, whole, scale, inexact = fits[style]
    fraction, negative = traits & numbers.FRACTION, traits & numbers.NEGATIVE
    if traits & numbers.PADDED or (traits & numbers.SIGNED and not fraction and not negative):
        return Verdict(pa.string())  # postcodes and phone numbers
    if fraction and not inexact:
        return Verdict(pa.float64(), style)
    if not fraction and not traits & numbers.UNSIGNED:
        return Verdict(pa.int64(), style)
    if not fraction and not negative and not traits & numbers.HUGE:
        return Verdict(pa.uint64(), style)
    if whole + scale <= 38 and not traits & numbers.INFINITE and not (fraction and traits & numbers.NAN):
        return Verdict(pa.decimal128(38, scale), style)
    return Verdict(pa.string(), doubt="no number type holds all of its digits; --types can round it to double")


def _decide_time(fits: dict[str, Fit], habits: Habits) -> Verdict:
    styles = [style for style in fits if style in (PLAIN, "named")][:1]
    order = habits.date_order
    if order:
        styles = styles or [style for style in fits if style.startswith(order)][:1]
    else:
        styles = styles or [style for style in fits if style in ("dmy", "mdy")]
    if len(styles) != 1:
        doubt = f"its dates are not in the order {order}; check --date-order" if order else ""
        cause = "day and month are ambiguous" if styles else "its years have two digits"
        doubt = doubt or f"{cause}; settle it with --date-order dmy or --date-order mdy"
        return Verdict(pa.string(), doubt=doubt, unreadable=True)
    fit = fits[styles[0]]
    unit, traits = ("s", "ms", "us", "ns")[(fit.scale + 2) // 3], fit.traits & ~(times.NULL | times.DISTANT)
    if unit == "ns" and fit.traits & times.DISTANT:
        return Verdict(pa.string(), doubt="nanoseconds do not reach its years; --types can name a coarser unit")
    if traits == times.DATE:
        return Verdict(pa.date32(), styles[0])
    if traits == times.TIME:
        return Verdict((pa.time32 if fit.scale <= 3 else pa.time64)(unit), styles[0])
    if not traits & ~(times.DATE | times.STAMP):
        return Verdict(pa.timestamp(unit), styles[0])
    if not traits & ~(times.ZONED | times.SHIFTED):
        return Verdict(pa.timestamp(unit, "UTC"), styles[0])
    return Verdict(pa.string(), doubt="only some of its times have a date or a zone")


def remarks(name: str, evidence: Evidence, habits: Habits) -> Iterator[Remark]:
    """What a user should know about the verdict on a column."""
    if evidence.children:
        for key, child in evidence.children.items():
            yield from remarks(f"{name}.{key}" if key else name, child, habits)
    elif evidence.mixed:
        yield Remark(f"column {name!r} stays text because its values are of several types", evidence.place)
    elif doubt := decide(evidence, habits).doubt:
        yield Remark(f"column {name!r} stays text because {doubt}", evidence.place)
    elif evidence.family == "text" and habits.clean and evidence.place and _WITH_UNIT.fullmatch(evidence.place.text):
        yield Remark(f"column {name!r} stays text because a number would lose its unit", evidence.place)
    elif evidence.family == "time" and any(fit.traits & times.SHIFTED for fit in evidence.fits.values()):
        yield Remark(f"column {name!r} is converted to UTC; --types can keep it as a string", None)
