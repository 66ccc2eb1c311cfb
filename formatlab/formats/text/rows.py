"""Tables as lines of CSV or JSON without a header, and back. Every value returns as it was written."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from formatlab.codecs import Bytes
from formatlab.errors import DataError, LimitError
from formatlab.formats.text.blocks import Block, batch_of
from formatlab.formats.text.cells import Flaw
from formatlab.formats.text.machine import COMMA, LF, padded
from formatlab.formats.text.parsing import parse, parse_fields
from formatlab.formats.text.spelling import csv_rows, json_rows
from formatlab.formats.text.syntax.csv import Grammar
from formatlab.formats.text.syntax.json import Members
from formatlab.limits import MAX_BLOCK_BYTES


@dataclass(frozen=True)
class Rows:
    """Both directions are thread-safe. The types are those that `STORAGE` holds."""

    _spell: Callable[[pa.Table], np.ndarray]
    _parse: Callable[[Block, pa.Schema, list[int]], tuple[list[pa.Array], int]]

    def encode(self, table: pa.Table) -> Bytes:
        """Each row, ended by a line feed."""
        return self._spell(table).data

    def decode(self, data: Bytes, schema: pa.Schema, columns: frozenset[str] | None = None) -> pa.Table:
        """The rows that `encode` gave for `schema`, with all columns or only some."""
        size = memoryview(data).nbytes
        if size > MAX_BLOCK_BYTES:
            raise LimitError(f"a block of rows takes more than {MAX_BLOCK_BYTES >> 20} MiB; write smaller blocks")
        block = Block(padded(data), size)
        wanted = [i for i, name in enumerate(schema.names) if columns is None or name in columns]
        try:
            block.check_text()
            arrays, rows = self._parse(block, schema, wanted)
        except Flaw as flaw:
            line = np.count_nonzero(block.data[: flaw.at] == LF) + 1
            raise DataError(f"line {line} of a block of rows: {flaw.reason}") from None
        return pa.Table.from_batches([batch_of(arrays, pa.schema([schema[i] for i in wanted], schema.metadata), rows)])


def _csv(block: Block, schema: pa.Schema, wanted: list[int]) -> tuple[list[pa.Array], int]:
    grammar = Grammar(COMMA, max(len(schema), 1))
    _, records = grammar.seek(block.data, block.size, block.size)
    columns, rows, _ = grammar.split(block.data, block.size, records, wanted)
    return [parse(cells, schema[i].name, schema[i].type) for cells, i in zip(columns, wanted, strict=True)], rows


def _json(block: Block, schema: pa.Schema, wanted: list[int]) -> tuple[list[pa.Array], int]:
    members, fields = Members(block.data, block.size, None), [schema[i] for i in wanted]
    columns = members.columns(frozenset(field.name for field in fields))
    return parse_fields(columns, members.rows, fields), members.rows


CSV_ROWS = Rows(partial(csv_rows, delimiter=COMMA), _csv)
JSON_ROWS = Rows(json_rows, _json)
