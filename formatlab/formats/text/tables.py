"""The three shapes of a table in text, behind the one interface that the reader uses."""

import codecs
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formatlab.errors import DataError, LimitError
from formatlab.formats.text.blocks import TAIL, Block, Text
from formatlab.formats.text.cells import BARE, Cells, Flaw
from formatlab.formats.text.dialect import rows_of, sniff, unquoted
from formatlab.formats.text.inference import Habits
from formatlab.formats.text.machine import CLOSE_ARRAY, CR, LF, SPACE
from formatlab.formats.text.options import TableOptions
from formatlab.formats.text.syntax.csv import Grammar, seek_record
from formatlab.formats.text.syntax.json import Members, seek_object
from formatlab.limits import MAX_BLOCK_BYTES, MAX_COLUMNS

_COUNTED = ("blank row{} skipped", "comment row{} skipped", "short row{} filled with nulls", "overlong row{} skipped")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?|sum|summe|gesamt|totale?s?")
_FOOTNOTE = re.compile(r"(?i)(?:source|notes?|generated|exported)\b.* ")
_AMOUNT = re.compile(r"[-+($€£ ]*[\d.,' ]*[)%€ ]*")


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

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        """As `blocks.Seek`."""
        return seek_line(data, size, target)

    @abstractmethod
    def split(self, block: Block, wanted: frozenset[str] | None, inferring: bool) -> Split: ...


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
        self.habits = Habits(options.clean, options.decimal, options.date_order, dialect.commas)
        self.details = {"delimiter": repr(dialect.delimiter), "header": "yes" if dialect.header else "no"}
        self.splittable = not options.footer
        self._options = options
        self._grammar = Grammar(
            ord(dialect.delimiter), len(self.names), dialect.padded, options.clean, options.skip_bad_rows
        )

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        return self._grammar.seek(data, size, target)

    def split(self, block: Block, wanted: frozenset[str] | None, inferring: bool) -> Split:
        counted = {}
        if block.last and self._options.footer:
            block = self._without_footer(block, self._options.footer)
            counted["footer row{} skipped"] = self._options.footer, block.size
        elif block.last and self._options.footer is None and self._options.clean and inferring:
            self._refuse_footer(block)
        chosen = {name: i for i, name in enumerate(self.names or ()) if wanted is None or name in wanted}
        columns, rows, counts = self._grammar.split(block.data, block.size, block.records, list(chosen.values()))
        counted |= {words: (count, at) for words, (count, at) in zip(_COUNTED, counts.tolist(), strict=True) if count}
        return Split(dict(zip(chosen, columns, strict=True)), rows, counted)

    def _last_lines(self, block: Block, size: int) -> list[tuple[int, bytes]]:
        """The lines that hold something among the last `size` bytes, and where each starts."""
        start, blank = max(block.size - size, 0), b" \t" + bytes([self._grammar.delimiter])
        lines = re.finditer(rb"[^\r\n]+", block.data[start : block.size].tobytes())
        return [(start + line.start(), line[0]) for line in lines if line[0].strip(blank)][start > 0 :]

    def _without_footer(self, block: Block, rows: int) -> Block:
        lines = self._last_lines(block, block.size)
        if len(lines) < rows:
            raise Flaw(0, f"a footer of {rows} rows is longer than the table or {TAIL >> 11} KiB; lower --footer")
        return block.cut(lines[-rows][0])

    def _refuse_footer(self, block: Block) -> None:
        """A last row that looks like a total or a footnote would change sums and types, but it may be data."""
        lines = [line for line in self._last_lines(block, TAIL // 2) if not line[1].startswith(b"#")]
        if len(lines) < 2 or lines[-1][1].count(b'"') % 2 or self._grammar.width == 1:
            return
        (before, previous), (at, line) = lines[-2:]
        row = next(rows_of(line.decode(errors="replace"), chr(self._grammar.delimiter)))
        label, *rest = [text for field in row.fields if (text := unquoted(field))] or [""]
        apart = len(block.data[before + len(previous) : at].tobytes().splitlines()) > 1
        alone = len(row.fields) == 1 and all(self._grammar.delimiter in each for _, each in lines[:-1])
        if _TOTAL.fullmatch(label.rstrip(": ")) and all(map(_AMOUNT.fullmatch, rest)):
            found = "a total" if not any(label.encode() in each for _, each in lines[:-1]) else ""
        else:
            found = "a footnote or a row cut short" if not rest and (apart or alone or _FOOTNOTE.match(label)) else ""
        if found:
            raise Flaw(at, f"the last row looks like {found}; drop it with --footer 1, or keep it with --footer 0")


class Objects(Shape):
    """JSON objects: one a line, spread over lines, or in one array."""

    def __init__(self, text: Text) -> None:
        top = text.top(1 << 16)
        opening = re.match(rb"(?:\xef\xbb\xbf)?\s*(\[?)", top)
        assert opening
        self.start, self._array = opening.end(), bool(opening[1])
        lines = [line.strip() for line in top[self.start :].split(b"\n", 20)[:-1]]
        whole = all(line.startswith(b"{") and line.endswith(b"}") for line in lines if line)
        first = top[self.start :].partition(b"\n" if whole and not self._array else b"}")[0]
        self.weight = 4 * first.count(b'":')  # a key takes more room than its value
        self.splittable = not self._array and whole and (bool(lines) or b"\r" not in top)
        self.details = {"records": "an array" if self._array else "one a line" if whole else "several lines each"}

    def seek(self, data: np.ndarray, size: int, target: int) -> tuple[int, int]:
        return super().seek(data, size, target) if self.splittable else seek_object(data, size, target)

    def split(self, block: Block, wanted: frozenset[str] | None, inferring: bool) -> Split:
        if self._array and block.last:
            end = block.size - 1 - int(np.argmax(block.data[: block.size][::-1] > SPACE)) if block.size else 0
            if block.data[end] != CLOSE_ARRAY:
                raise Flaw(end, "the JSON array never closes; the file may be cut short")
            block = replace(block.cut(end), last=False)
        members = Members(block.data, block.size, None)
        return Split(members.columns(wanted), members.rows)


class Lines(Shape):
    """One column that holds every line, the empty ones too."""

    names = ("line",)
    typed = False

    def __init__(self, text: Text) -> None:
        self.start = len(codecs.BOM_UTF8) * text.top(4).startswith(codecs.BOM_UTF8)

    def split(self, block: Block, wanted: frozenset[str] | None, inferring: bool) -> Split:
        data = block.data[: block.size + 1]  # the seal ends an unfinished last line
        breaks = np.flatnonzero((data == LF) | (data == CR))
        paired = (data[breaks] == LF) & (data[breaks - 1] == CR)
        stops = breaks[~paired]
        starts = np.concatenate(([0], stops + 1 + np.append(paired[1:], False)[~paired]))[:-1]
        spans = (BARE << 60 | (stops - starts) << 30 | starts)[starts < block.size]
        return Split(
            {"line": Cells(block.data, spans, False)} if wanted is None or "line" in wanted else {}, len(spans)
        )
