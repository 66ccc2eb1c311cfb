"""What formats share whose footer lists their blocks: Parquet's row groups, ORC's stripes."""

from abc import abstractmethod
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from formatlab.formats.base import Input, Query, Reader
from formatlab.schema.filters import may_match

BATCH_BYTES = 16 << 20


class Block(NamedTuple):
    offset: int
    rows: int


class IndexedReader(Reader):
    def __init__(self, source: Input, schema: pa.Schema, blocks: list[Block]) -> None:
        self._source = source
        self._schema = schema
        self._blocks = blocks
        self._boundaries = sorted(block.offset for block in blocks if block.rows)[1:]

    @abstractmethod
    def _bounds(self, column: str, blocks: list[int]) -> tuple[pa.Array, pa.Array] | None:
        """The least and greatest value of a flat column in each block, null where unknown."""

    def rows(self) -> int:
        return sum(block.rows for block in self._blocks)

    def boundary(self, offset: int, *, exact: bool = True) -> int:
        index = bisect_left(self._boundaries, offset)
        return self._boundaries[index] if index < len(self._boundaries) else self._source.size

    def _selected_schema(self, query: Query) -> pa.Schema:
        if query.columns is None:
            return self._schema
        return pa.schema([field for field in self._schema if field.name in query.columns], self._schema.metadata)

    def _selected_blocks(self, query: Query) -> list[int]:
        """The blocks that start in the span and that the statistics do not rule out."""
        start, stop = query.span or (0, float("inf"))
        chosen = [index for index, block in enumerate(self._blocks) if block.rows and start <= block.offset < stop]
        for condition in query.filter:
            if chosen and (bounds := self._bounds(condition.column, chosen)):
                chosen = np.array(chosen)[may_match(condition, *bounds)].tolist()
        return chosen


def batch_rows(row_bytes: float, query: Query) -> int:
    """How many rows of this size to decode at a time."""
    return max(1, min(1 << 16, int(BATCH_BYTES / max(row_bytes, 1)), query.head or 1 << 16))
