"""What lies below a table. A total or a footnote would change sums and types, but may be data: the user decides."""

import math
import re

from formatlab.formats.text.blocks import TAIL, Block
from formatlab.formats.text.cells import Flaw
from formatlab.formats.text.dialect.sample import Row, below, rows_of, unquoted
from formatlab.formats.text.syntax.csv import Grammar

_TOTAL = re.compile(r"(?i)\b(?:(?:grand |sub-?)?total[es]*|sum|summe|gesamt)\b")
_FOOTNOTE = re.compile(r"(?i)(?:source|notes?|generated|exported)\b.* |\(\d+ rows?\b")
_AMOUNT = re.compile(r"[-+($€£ ]*[\d.,' ]*[)%€ ]*")
_MANY_ROWS = 30
"""A value that outweighs so many others together is hardly one of them."""


def without_footer(block: Block, grammar: Grammar, count: int) -> Block:
    starts = [start for start, _ in _last_records(block, grammar, block.size)]
    if len(starts) < count:
        raise Flaw(0, f"a footer of {count} rows is longer than the table or {TAIL >> 11} KiB; lower --footer")
    return block.cut(starts[-count])


def refuse_footer(block: Block, grammar: Grammar) -> None:
    few_rows = 5 * block.size // max(block.records, 1)
    if (rows := _last_rows(block, grammar, few_rows)) and _is_ordinary(rows[-1]):
        return
    rows = _last_rows(block, grammar, max(TAIL // 2, few_rows))
    found: list[tuple[int, str]] = []
    while len(rows) > 1:
        last = rows.pop()
        apart = len(block.data[rows[-1].stop : last.start].tobytes().splitlines()) > 1
        if _is_total(last, rows):
            found.append((last.start, "a total"))
        elif _is_footnote(last, rows, apart):
            found.append((last.start, "a footnote or a row cut short"))
        else:
            break
    if found:
        (at, kind), count = found[-1], len(found)
        subject, them = ("the last row looks", "it") if count == 1 else (f"the last {count} rows start", "them")
        raise Flaw(at, f"{subject} like {kind}; drop {them} with --footer {count}, or keep {them} with --footer 0")


def _last_records(block: Block, grammar: Grammar, size: int) -> list[tuple[int, bytes]]:
    """The records that hold something among the last `size` bytes, and where each starts."""
    origin = max(grammar.seek(block.data, block.size, block.size - size)[0], 0) if size < block.size else 0
    tail = block.data[origin : block.size].tobytes()
    rows = rows_of(tail.decode("latin-1"), chr(grammar.delimiter))  # a character for each byte
    return [(row.start + origin, tail[row.start : row.stop].rstrip(b"\r\n")) for row in rows if row.extent]


def _last_rows(block: Block, grammar: Grammar, size: int) -> list[Row]:
    records = _last_records(block, grammar, size)
    return [_row(start, text, chr(grammar.delimiter)) for start, text in records if not text.startswith(b"#")]


def _row(start: int, text: bytes, delimiter: str) -> Row:
    return next(rows_of(text.decode(errors="replace"), delimiter))._replace(start=start, stop=start + len(text))


def _filled(row: Row) -> list[str]:
    return [text for field in row.fields if (text := unquoted(field))] or [""]


def _is_ordinary(last: Row) -> bool:
    """Whether it is neither a total nor a footnote, whatever lies above it."""
    label, *rest = _filled(last)
    return bool(rest and unquoted(last.fields[0]) and not _TOTAL.search(label))


def _is_total(last: Row, above: list[Row]) -> bool:
    label, *rest = _filled(last)
    if _TOTAL.search(label):
        if any(label in row.fields or f'"{label}"' in row.fields for row in above):
            return False  # a category like any other
        plain = _TOTAL.fullmatch(label.rstrip(": ")) and all(map(_AMOUNT.fullmatch, rest))
        return bool(plain) or _adds_up(last, above, 2)
    unlabelled = not unquoted(last.fields[0]) and all(unquoted(row.fields[0]) for row in above)
    return unlabelled and _adds_up(last, above, 3)


def _adds_up(last: Row, above: list[Row], least: int) -> bool:
    """Whether some field is the sum of at least `least` amounts above it, as far as they are in view."""
    for column, field in enumerate(last.fields):
        if (total := _amount(field)) > 0:
            parts = [amount for each in below(above, column) if (amount := _amount(each))]
            exact = len(parts) >= least and math.isclose(total, sum(parts))
            if exact or (len(parts) >= _MANY_ROWS and total >= sum(map(abs, parts))):
                return True
    return False


def _amount(field: str) -> float:
    """0 for what is no amount."""
    text = re.sub(r",(?=\d\d?$)", ".", unquoted(field).strip("$€£ ")).replace(",", "")
    return float(text) if re.fullmatch(r"-?\d+(?:\.\d+)?", text) else 0


def _is_footnote(last: Row, above: list[Row], apart: bool) -> bool:
    label, *rest = _filled(last)
    alone = len(last.fields) == 1 and all(len(row.fields) > 1 for row in above)
    double_spaced = len(above) > 1 and above[-1].start - above[-2].stop >= last.start - above[-1].stop
    return not rest and ((apart and not double_spaced) or alone or _FOOTNOTE.match(label) is not None)
