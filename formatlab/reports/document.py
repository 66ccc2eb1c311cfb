"""A report as blocks of plain text. Nothing here is markup: each renderer escapes every string once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Tone = Literal["", "good", "bad", "unsure", "quiet"]


@dataclass(frozen=True)
class Value:
    """One place in a table."""

    text: str
    order: float | None = None
    """What it sorts by, if not its text."""
    note: str = ""
    tone: Tone = ""
    colour: str = ""
    """Of the format that it names."""
    badge: str = ""


@dataclass(frozen=True)
class Table:
    """A column whose values have an `order` holds figures."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Value]]
    sortable: bool = False

    @property
    def numeric(self) -> list[bool]:
        return [any(row[i].order is not None for row in self.rows) for i in range(len(self.headings))]


@dataclass(frozen=True)
class Text:
    text: str
    kind: Literal["body", "lead", "note", "heading"] = "body"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    lines: Sequence[str]


@dataclass(frozen=True)
class Figures:
    """Headline figures: each value's note says what it is."""

    values: Sequence[Value]


@dataclass(frozen=True)
class Chart:
    name: str
    title: str
    svg: str


@dataclass(frozen=True)
class Charts:
    """Side by side where there is room."""

    charts: Sequence[Chart]


@dataclass(frozen=True)
class Details:
    """Folded away until the reader asks."""

    summary: str
    blocks: Sequence["Block"]


Block = Text | Bullets | Code | Figures | Table | Charts | Details


@dataclass(frozen=True)
class Section:
    name: str
    """Short, for the contents."""
    title: str
    blocks: Sequence[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]

    @property
    def charts(self) -> list[Chart]:
        blocks = (block for section in self.sections for block in section.blocks)
        return [chart for block in blocks if isinstance(block, Charts) for chart in block.charts]


def text_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    return Table(headings, [[Value(text) for text in row] for row in rows])
