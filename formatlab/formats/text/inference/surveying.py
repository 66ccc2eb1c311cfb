"""The evidence that one block gives on one column."""

import re

import pyarrow.compute as pc

from formatlab.errors import LimitError
from formatlab.formats.text.cells import ARRAY, BARE, OBJECT, STRINGS, Cells
from formatlab.formats.text.inference.evidence import MAX_STRUCT_FIELDS, Evidence, Family, Fit, Habits, Place
from formatlab.formats.text.parsing import numbers, scanned
from formatlab.formats.text.parsing.numbers import Numbers
from formatlab.formats.text.parsing.styles import DATE_STYLES, NUMBER_STYLES, PLAIN, STYLES, Style
from formatlab.formats.text.parsing.times import Times
from formatlab.formats.text.parsing.words import booleans
from formatlab.formats.text.syntax.json import Members
from formatlab.limits import MAX_DEPTH

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_LOOKALIKE = re.compile(rf"^\s*(?:{_OCTET}(?:\.{_OCTET}){{3}}|\(\d\d?\)|\d-|NO)\s*$")
"""An IP address, a footnote's mark, a grade, and Norway."""
_LOCAL: tuple[tuple[Family, type[Numbers | Times], dict[str, Style]], ...] = (
    ("number", Numbers, NUMBER_STYLES),
    ("time", Times, DATE_STYLES),
)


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
        fit = Fit(lookalike=_only_lookalikes(cells, as_numbers))
        return Evidence("bool", {PLAIN: fit}, place=_place(cells, offset, as_numbers))
    as_times = min(as_numbers, as_booleans) if cells.json else scanned(cells, Times, PLAIN)
    if not isinstance(as_times, int):
        fits = dict.fromkeys((PLAIN, *DATE_STYLES), _fit(as_times))
        return Evidence("time", fits, place=_place(cells, offset, as_numbers))
    misfits = [as_numbers, as_booleans, as_times]
    for (name, family, styles), row in zip(_LOCAL, (as_numbers, as_times), strict=True):
        text = cells.text(row)
        found = {s: _styled(cells, family, s, row) for s in styles if habits.clean and STYLES[s].suits(text)}
        if fits := {style: _fit(each) for style, each in found.items() if not isinstance(each, int)}:
            lookalike = _only_lookalikes(cells, row)
            fits = {style: fit._replace(lookalike=lookalike) for style, fit in fits.items()}
            return Evidence(name, fits, place=_place(cells, offset, row))
        misfits += [each for each in found.values() if isinstance(each, int)]
    row = max(misfits)
    mixed = cells.json or row > min(misfits) or _typed_after(cells, row)
    return Evidence("text", place=_place(cells, offset, row), mixed=mixed)


def _typed_after(cells: Cells, row: int) -> bool:
    """Whether `row` alone is odd, as a row of units below the header is."""
    if len(cells) - row < 3 or not cells.text(len(cells) - 1)[-1:].isdecimal():
        return False
    rest = Cells(cells.data, cells.spans[row + 1 :], False)
    return not isinstance(Numbers.of(rest), int) or not isinstance(Times.of(rest), int)


def _only_lookalikes(cells: Cells, row: int) -> bool:
    """Whether the value at `row` and all the others could be codes. Words for null count as codes too."""
    if not _LOOKALIKE.match(cells.text(row)):
        return False
    codes = pc.match_substring_regex(cells.strings(), rf"{_LOOKALIKE.pattern}|^\s*(?:NA|N/A|-)?\s*$")
    return bool(pc.all(codes).as_py())


def _styled(cells: Cells, family: type[Numbers | Times], style: str, row: int) -> Numbers | Times | int:
    """Rewriting is slow, so a long column is tried on a few cells first."""
    if len(cells) > 1000:
        trial = scanned(Cells(cells.data, cells.spans[row : row + 100], False), family, style)
        if isinstance(trial, int):
            return row + trial
    return scanned(cells, family, style)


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
    if not fit.traits & numbers.UNGROUPED:
        fit = fit._replace(traits=fit.traits | found.signs_of_grouping())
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
