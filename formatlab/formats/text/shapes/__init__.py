"""The shapes of a table in text, behind the one interface that the reader uses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from formatlab.formats.text.blocks import Block
from formatlab.formats.text.cells import Cells
from formatlab.formats.text.inference.evidence import Habits
from formatlab.formats.text.syntax.csv import seek_record


class Split(NamedTuple):
    columns: dict[str, Cells]
    rows: int
    counted: Mapping[str, tuple[int, int]] = {}
    """Rows that need a note: its words with `{}` for a plural s, to their number and the first one's place."""


def seek_line(data: np.ndarray, size: int, target: int) -> tuple[int, int]:
    return seek_record(data, size, target, 0, False, False)


class Shape(ABC):
    start = 0
    """The offset of the first record."""
    names: tuple[str, ...] | None = None
    """None where only the records tell."""
    weight = 1
    """About how many CSV columns a record is worth."""
    habits = Habits()
    notes: tuple[str, ...] = ()
    details: Mapping[str, str] = {}
    splittable = True
    typed = True
    """Whether types are inferred."""

    def wanted(self, columns: frozenset[str] | None) -> list[str]:
        return [name for name in self.names or () if columns is None or name in columns]

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        """As `blocks.Seek`."""
        return seek_line(data, size, target)

    @abstractmethod
    def split(self, block: Block, wanted: frozenset[str] | None, literal: bool) -> Split:
        """The `wanted` columns. If `literal`, a row is data even if it looks like a header or a total."""
