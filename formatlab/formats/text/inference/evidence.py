"""What the values of a column have in common. The evidence of blocks merges into that of the file."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

MAX_STRUCT_FIELDS = 1000
"""Nested objects with more distinct keys use them as data, and stay JSON text."""

Family: TypeAlias = Literal["null", "missing", "nan", "number", "time", "bool", "struct", "list", "text"]
"""The first three give way to the next three."""


class Habits(NamedTuple):
    """The spellings that a file may use."""

    clean: bool = False
    decimal: str | None = None
    date_order: str | None = None
    commas: bool = False
    """Some column has decimal commas, so 1.234 may be a thousand and more."""
    semicolons: bool = False
    """The same doubt, from the separator that goes with decimal commas."""


class Place(NamedTuple):
    offset: int
    text: str


class Fit(NamedTuple):
    """What values that parse in one style have in common."""

    traits: int = 0
    whole: int = 0
    scale: int = 0
    inexact: bool = False
    lookalike: bool = False
    """Every value could as well be a code, as 192.168.100.200 and NO are."""

    def merge(self, other: "Fit") -> "Fit":
        return Fit(
            self.traits | other.traits,
            max(self.whole, other.whole),
            max(self.scale, other.scale),
            self.inexact or other.inexact,
            self.lookalike and other.lookalike,
        )


@dataclass(frozen=True)
class Evidence:
    family: Family = "null"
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


def merged(earlier: dict[str, Evidence], later: dict[str, Evidence]) -> dict[str, Evidence]:
    return earlier | {name: earlier[name].merge(each) if name in earlier else each for name, each in later.items()}
