"""From the evidence on a column to its type, and to what a user should know about that."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from formatlab.formats.text.inference.evidence import Evidence, Fit, Habits, Place
from formatlab.formats.text.parsing import numbers, times
from formatlab.formats.text.parsing.styles import PLAIN

_WITH_UNIT = re.compile(r"-?[$€£¥] ?-?\d[\d.,]*|-?\d[\d.,]*\s?[$€£¥%]")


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


def observed(habits: Habits, columns: Iterable[Evidence]) -> Habits:
    """`habits`, with the decimal commas that only later rows showed."""
    only_commas = (each.fits[","] for each in columns if each.fits.keys() == {","})
    return habits._replace(commas=habits.commas or any(fit.traits & numbers.FRACTION for fit in only_commas))


def decide(evidence: Evidence, habits: Habits) -> Verdict:
    if any(fit.lookalike for fit in evidence.fits.values()) and not (habits.decimal and evidence.family == "number"):
        settle = "--decimal" if evidence.family == "number" else "--types"
        return Verdict(pa.string(), doubt=f"its values may be codes; {settle} can settle it")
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
    grouped = habits.clean and fits[style].traits & numbers.WHOLE and fits[style].traits & numbers.ROUND
    if fits.get(PLAIN) == fits[style] and (habits.decimal or not (habits.commas or habits.semicolons or grouped)):
        style = PLAIN
    elif not habits.decimal and {".", ","} <= fits.keys() and (fits["."].traits | fits[","].traits) & numbers.FRACTION:
        doubt = "its mark is ambiguous, for decimals or for thousands; settle it with --decimal . or --decimal ,"
        return Verdict(pa.string(), doubt=doubt, unreadable=True)
    traits, whole, scale, inexact, _ = fits[style]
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
