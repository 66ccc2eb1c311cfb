"""CSV, and the sheets that are read as CSV."""

from dataclasses import replace

import numpy as np

from formatlab.errors import DataError, LimitError
from formatlab.formats.text.blocks import Block, Text
from formatlab.formats.text.dialect import sniff
from formatlab.formats.text.dialect.footer import refuse_footer, without_footer
from formatlab.formats.text.inference.evidence import Habits
from formatlab.formats.text.options import TableOptions
from formatlab.formats.text.shapes import Shape, Split
from formatlab.formats.text.syntax.csv import Grammar
from formatlab.limits import MAX_BLOCK_BYTES, MAX_COLUMNS

_COUNTED = (
    "blank row{} skipped",
    "comment row{} skipped",
    "short row{} filled with nulls",
    "overlong row{} skipped",
    "repeated header row{} skipped",
)
"""In the order of the grammar's counts."""


class Delimited(Shape):
    def __init__(self, text: Text, delimiter: str | None, options: TableOptions) -> None:
        count, dialect = 1 << 16, None
        while dialect is None:
            if count > MAX_BLOCK_BYTES:
                raise LimitError("the first rows never end; look for a quote that never closes, or check --skip")
            top = text.top(count)
            sample = top.decode(errors="surrogateescape")
            dialect = sniff(sample, len(top) < count, delimiter, options)
            count *= 8
        if not dialect.names:
            raise DataError("the file holds no rows; check that it was saved whole")
        if len(dialect.names) > MAX_COLUMNS:
            raise LimitError(f"the table has more than {MAX_COLUMNS:,} columns; check --delimiter")
        self.start = len(sample[: dialect.start].encode(errors="surrogateescape"))
        with text.naming_lines(0):
            Block(np.frombuffer(top, np.uint8), self.start).check_text()
        self.names, self.notes, self.weight = dialect.names, dialect.notes, len(dialect.names)
        self.habits = Habits(options.clean, options.decimal, options.date_order, dialect.commas, dialect.semicolons)
        self.details = {"delimiter": repr(dialect.delimiter), "header": "yes" if dialect.header else "no"}
        self.splittable = not options.footer
        self._options = options
        self._tidies = options.clean and len(self.names) > 1  # in a single column, any word may be a value
        header = dialect.header.encode() if self._tidies else b""
        self._grammar = Grammar(
            ord(dialect.delimiter), len(self.names), dialect.padded, options.clean, options.skip_bad_rows, header
        )

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        return self._grammar.seek(data, size, target)

    def split(self, block: Block, wanted: frozenset[str] | None, literal: bool) -> Split:
        counted = {}
        if block.last and self._options.footer:
            block = without_footer(block, self._grammar, self._options.footer)
            counted["footer row{} skipped"] = self._options.footer, block.size
        elif block.last and self._options.footer is None and self._tidies and not literal:
            refuse_footer(block, self._grammar)
        chosen = {name: i for i, name in enumerate(self.names or ()) if wanted is None or name in wanted}
        grammar = replace(self._grammar, header=b"") if literal else self._grammar
        columns, rows, counts = grammar.split(block.data, block.size, block.records, list(chosen.values()))
        counted |= {words: (count, at) for words, (count, at) in zip(_COUNTED, counts.tolist(), strict=True) if count}
        return Split(dict(zip(chosen, columns, strict=True)), rows, counted)
