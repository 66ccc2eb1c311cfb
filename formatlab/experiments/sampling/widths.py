"""How a table's bytes are spread over its rows, and runs of rows that have their fair share of them.

A few long rows can hold most of the bytes. A run that missed them would make every figure far too small.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types as is_

from formatlab.experiments.sampling.sample import scatter
from formatlab.schema import arrays
from formatlab.schema.types import kind, walk

_STEPS = 4096
_RUN_TOLERANCE, _TOLERANCE = 0.05, 0.1


@dataclass(frozen=True, eq=False)
class Widths:
    """The bytes before some of the rows. Between two such marks, the rows count as alike."""

    rows: np.ndarray
    sizes: np.ndarray

    @classmethod
    def even(cls, rows: int) -> Self:
        return cls(np.array([0, rows]), np.array([0, rows]))

    @classmethod
    def of(cls, table: pa.Table) -> Self:
        uneven = [column for column in table.columns if _is_uneven(column.type)]
        if not uneven or not table.num_rows:
            return cls.even(table.num_rows)
        sizes = np.full(table.num_rows + 1, 4.0 * table.num_columns)
        sizes[0] = 0
        for column in uneven:
            sizes[1:] += np.concatenate([_widths(chunk) for chunk in column.chunks])
        np.cumsum(sizes, out=sizes)
        steps = np.searchsorted(sizes, np.linspace(0, sizes[-1], _STEPS))
        marks = np.union1d(steps, np.maximum(steps - 1, 0))
        return cls(marks, sizes[marks])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        rows, sizes = [np.diff(part.rows) for part in parts], [np.diff(part.sizes) for part in parts]
        return cls(np.concatenate([[0], *rows]).cumsum(), np.concatenate([[0], *sizes]).cumsum())

    @property
    def mean(self) -> float:
        return float(self.sizes[-1] / self.rows[-1])

    def cut(self, start: int, count: int) -> Self:
        marks = np.unique(np.clip(self.rows, start, start + count))
        return type(self)(marks - start, self._between(start, marks))

    def runs(self, count: int, length: int) -> tuple[list[int], int]:
        """The starts of up to `count` scattered runs whose rows are as wide as the rest, and their length.

        That is `length`, unless single rows are so long that only longer runs can be fair.
        """
        total = int(self.rows[-1])
        count = max(min(count, total // length), 1)
        if length >= total:
            return [0], total
        starts, owed = [], 0.0
        for index, usual in enumerate(scatter(total, count, length)):
            low, high = total * index // count, total * (index + 1) // count
            owed += self._between(low, high) * length / (high - low)
            starts.append(self._nearest(usual, range(low, high - length + 1), length, owed))
            owed -= self._between(starts[-1], starts[-1] + length)
        if abs(owed) <= _TOLERANCE * self.mean * count * length:
            return starts, length
        return self.runs(count, length + length // 4 + 1)

    def _nearest(self, usual: int, allowed: range, length: int, size: float) -> int:
        """`usual` if its run has about `size` bytes, or else the start whose run comes closest."""
        if abs(self._between(usual, usual + length) - size) <= _RUN_TOLERANCE * size:
            return usual
        starts = np.arange(allowed.start, allowed.stop)
        return int(starts[np.abs(self._between(starts, starts + length) - size).argmin()])

    def _between(self, start: int | np.ndarray, stop: int | np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(stop, self.rows, self.sizes) - np.interp(start, self.rows, self.sizes))


def _is_uneven(type_: pa.DataType) -> bool:
    return any(kind(each.type) in ("text", "binary", "list") for each in walk([pa.field("", type_)]))


def _widths(array: pa.Array) -> Any:
    """About how many bytes each value has, in a NumPy array."""
    if is_.is_dictionary(array.type) and len(array.dictionary):
        return _widths(array.dictionary).take(array.indices.fill_null(0)) * arrays.is_valid(array)
    array = arrays.takeable(arrays.unwrap(array))
    match kind(array.type):
        case "text" | "binary":
            return arrays.to_numpy(pc.binary_length(array).cast(pa.int64()), np.int64) * arrays.is_valid(array)
        case "struct":
            return sum(map(_widths, arrays.members(array)), np.zeros(len(array)))
        case "list":
            lengths, items = arrays.list_parts(array)
            return np.diff(np.cumsum(np.append(0, _widths(items) + 4))[np.cumsum(np.append(0, lengths))])
    return np.full(len(array), 4)
