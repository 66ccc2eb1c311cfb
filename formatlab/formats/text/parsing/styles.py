"""Local spellings of numbers and dates. A style rewrites cells into the plain spelling that the kernels parse."""

import re
from dataclasses import dataclass

import pyarrow.compute as pc

from formatlab.formats.text.cells import Cells

PLAIN = "plain"

_CENTURIES = (("19", r"(69|[7-9]\d)\b,?"), ("20", r"(\d\d)\b,?"))
"""As POSIX reads a year of two digits."""


@dataclass(frozen=True)
class Style:
    shape: str
    """What a cell must start like for the style to be worth trying."""
    steps: tuple[tuple[str, str], ...]
    """Patterns and their replacements, which leave a cell that is not in this style unparsable."""

    def suits(self, text: str) -> bool:
        return re.match(self.shape, text) is not None

    def rewrite(self, cells: Cells) -> Cells:
        strings = pc.utf8_trim_whitespace(cells.strings())
        for pattern, replacement in (*self.steps, (r"(\d)$", r"\1 ")):  # the space keeps cells apart
            strings = pc.replace_substring_regex(strings, pattern, replacement)
        return Cells.of(strings, json=cells.json)


def _number_style(point: str, group: str) -> Style:
    """Groups are of three digits or, as in India, of two before the last. 555 123 456 is left as a phone number."""
    mark = f"[{group}'’\u00a0\u202f\u2009]"
    whole = rf"[1-9]\d{{0,2}}(?:(?:{mark}\d{{3}})+|(?:{mark}\d\d)+{mark}\d{{3}})"
    spaced = rf"[1-9]\d{{0,2}}(?: \d{{3}})+\{point}\d+|[1-9]\d{{0,2}} \d{{3}}|[1-9]\d?(?: \d{{3}}){{2}}"
    number = rf"^([+-]?(?:(?:{whole}|\d*)(?:\{point}\d+)?|{spaced})(?:[eE][+-]?\d+)?)$"
    steps = (
        ("^−", "-"),
        (r"^(\d.*)-$", r"-\1"),
        (r"^\((\d.*)\)$", r"-\1"),  # as accountants write a loss
        (number, r"=\1"),
        (r"^[^=].*\d.*|^\d.*", "!"),  # what is no number in this style must not pass as a plain one
        (rf"^=|(\d)(?:{mark}| )", r"\1"),
        (rf"\{point}", "."),
    )
    return Style(r"\s*[-+−(]?[\d.,][\d.,'’\s]*(?:[eE][+-]?\d+)?[)-]?\s*$", steps)


def _numeric_dates(day: int, month: int, *, short_years: bool) -> Style:
    date = r"^(\d\d?)[./-](\d\d?)[./-]"
    steps = [(date + r"(\d{4})\b,?", rf"\3-\{month}-\{day}")]
    if short_years:
        steps += [(date + year, rf"{century}\3-\{month}-\{day}") for century, year in _CENTURIES]
    return Style(r"\s*\d\d?[./-]\d\d?[./-]" + (r"\d\d" if short_years else r"\d{4}"), tuple(steps))


_MONTHS = (
    "jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?", "aug(?:ust)?",
    "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?",
)  # fmt: skip
MONTH = f"(?:{'|'.join(_MONTHS)})"
"""A pattern for any month's name, in lower case."""
_DAY = r"(\d\d?)(?:st|nd|rd|th|\.)?"
_NAMED = Style(
    rf"\s*(?:\d{{4}}[./]\d\d?[./]\d|(?i:.*\b{MONTH}\b.*\d{{4}}))",
    (
        (r"^(\d{4})[./](\d\d?)[./](\d)", r"\1-\2-\3"),
        (r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", ""),
        (rf"^{_DAY}[ /-]([A-Za-z]+)\.?,?[ /-](\d{{4}})\b,?", r"\3-\2-\1"),
        (rf"^([A-Za-z]+)\.?[ /-]{_DAY},?[ /-](\d{{4}})\b,?", r"\3-\1-\2"),
        *((f"(?i)-{name}-", f"-{number}-") for number, name in enumerate(_MONTHS, 1)),
    ),
)
_NAMED_SHORT_YEARS = Style(
    rf"(?i)\s*\d\d?[ -]{MONTH}[ -]\d\d\b",
    (*((rf"^(\d\d?[ -][A-Za-z]+[ -]){year}", rf"\1{century}\2") for century, year in _CENTURIES), *_NAMED.steps),
)

NUMBER_STYLES = {".": _number_style(".", ","), ",": _number_style(",", ".")}
"""By their decimal mark."""
DATE_STYLES = {
    "named": _NAMED,
    "dmy": _numeric_dates(1, 2, short_years=False),
    "mdy": _numeric_dates(2, 1, short_years=False),
    "dmy, named months, short years": _NAMED_SHORT_YEARS,
    "dmy, short years": _numeric_dates(1, 2, short_years=True),
    "mdy, short years": _numeric_dates(2, 1, short_years=True),
}
STYLES = NUMBER_STYLES | DATE_STYLES
