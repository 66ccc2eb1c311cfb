"""How a CSV file is laid out, judged from its first rows: the delimiter, what lies above the table, and the header."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from formatlab.formats.text.options import TableOptions

_DELIMITERS = ",;\t|"
_ROWS = 40
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_VALUE = re.compile(r"(?i)[-+]?[.,]?\d[\d.,' \xa0]*(?:e[-+]?\d+)?|\d+[-/.:]\d[-+/.:\d TZAPM]*|true|false")
_QUOTED_NUMBER = re.compile(r'"-?\d[-\d./]*"')
_YEAR = re.compile(r"(?:19|20)\d\d")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(?:\d\d?|\d{4,})")


class Row(NamedTuple):
    start: int
    stop: int
    fields: list[str]
    """As spelt, with their quotes."""
    extent: int
    """The fields up to the last that is not empty."""

    @property
    def comment(self) -> bool:
        return self.fields[0].startswith(("#", "//"))


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: tuple[str, ...]
    start: int
    """The character where the first row of data starts."""
    header: bool = True
    padded: bool = False
    commas: bool = False
    """Whether some value has a decimal comma."""
    notes: tuple[str, ...] = ()


def unquoted(field: str) -> str:
    field = field.strip(" \t")
    return field[1:-1].replace('""', '"') if len(field) > 1 and field[0] == '"' == field[-1] else field


def rows_of(text: str, delimiter: str, at: int = 0) -> Iterator[Row]:
    sign = re.escape(delimiter)
    pattern = re.compile(rf'((?: *"(?:[^"]++|"")*+(?:"|\Z))?[^{sign}\r\n]*)({sign}|\r\n|\r|\n|\Z)')
    while at < len(text):
        start, line = at, _LINE.match(text, at)
        assert line
        if '"' in line[1]:
            fields, end = [], delimiter
            while end == delimiter and (field := pattern.match(text, at)):
                fields.append(field[1])
                at, end = field.end(), field[2]
        else:
            fields, at = line[1].split(delimiter), line.end()
        extent = len(fields)
        while extent and not fields[extent - 1].strip(" \t"):
            extent -= 1
        yield Row(start, at, fields, extent)


def sniff(text: str, whole: bool, delimiter: str | None, options: TableOptions) -> Dialect | None:
    """The dialect of a file that starts with `text`. None if that is not the `whole` file and too little of it."""
    at = int(text.startswith("\ufeff"))
    for line in islice(_LINE.finditer(text, at), options.skip or 0):
        at = line.end()
    if options.clean and (hint := re.compile(r'sep=([^\w"])[,;]*(?:\r\n|\r|\n)').match(text, at)):  # Excel's
        delimiter, at = delimiter or hint[1], hint.end()
    samples = {}
    for candidate in delimiter or [each for each in _DELIMITERS if each == "," or each in text]:
        filled = (row for row in rows_of(text, candidate, at) if row.extent and (whole or row.stop < len(text)))
        samples[candidate] = list(islice(filled, _ROWS if options.clean else 1))
    delimiter = max(samples, key=lambda candidate: _score(samples[candidate], candidate))
    rows = samples[delimiter]
    if not whole and len(rows) < (5 if options.clean and len(text) < 1 << 20 else 1):
        return None
    if not rows:
        return Dialect(delimiter, (), len(text))
    top = _top(rows) if options.clean and options.skip is None else 0
    notes = [f"{top} title row{'s' * (top > 1)} skipped; --skip sets how many lines are"] if top else []
    if blank := sum(not row.extent for row in rows_of(text[: rows[top].start], delimiter, at)):
        notes.append(f"{blank} blank row{'s' * (blank > 1)} above the table skipped")
    first, body = rows[top], [row for row in rows[top + 1 :] if not row.comment]
    header = options.header if options.header is not None else not options.clean or _is_header(first, body)
    width = len(first.fields)
    if not header:
        width = max(width, _usual([len(row.fields) for row in body] or [0]))
    if options.clean and (header or body):  # a trailing separator makes no column
        width = min(width, max(row.extent for row in (first, *body)))
    names = _names(first.fields[:width] if header else [""] * width)
    if options.header is None and not header:
        notes.append("the first row is taken for data, and the columns are numbered; --header takes it for names")
    elif options.header is None and options.clean and _may_be_data(first, body):
        notes.append("the first row is taken for names although it holds numbers; --no-header takes it for data")
    if header and any(name != unquoted(field) for name, field in zip(names, first.fields, strict=False)):
        notes.append("empty or repeated column names are made unique")
    padded = options.clean and (_is_padded([first]) or _is_padded(body))
    quoted = _quotes_all(body)
    fields = (unquoted(field) if quoted else field.strip() for row in body for field in row.fields if "," in field)
    commas = options.clean and any(map(_DECIMAL_COMMA.fullmatch, fields))
    return Dialect(delimiter, names, first.stop if header else first.start, header, padded, commas, tuple(notes))


def _usual(counts: list[int]) -> int:
    """The commonest count, and the largest of equally common ones."""
    return max(Counter(counts).items(), key=lambda pair: pair[::-1])[0]


def _score(rows: list[Row], delimiter: str) -> tuple[bool, bool, float, bool, int]:
    """A delimiter is good if it cuts the rows alike, the header included, and leaves no quote inside a field."""
    rows = [row for row in rows if not row.comment] or rows
    counts = [len(row.fields) for row in rows]
    width = _usual([count for count in counts if count > 1] or [1])
    if width == 1 or 2 * counts.count(1) > len(counts) + 4 * (counts[-1] > 1) * (counts.count(width) > 1):
        return delimiter == ",", False, 0, False, 0
    top = next(row for row in rows if len(row.fields) == width)
    if delimiter != "," and counts[0] == 1 and top is rows[1] and any(map(_is_value, top.fields)):
        return False, False, 0, False, 0  # one column, whose values hold this sign
    tidy = all(field.count('"') % 2 == 0 for field in top.fields)
    return True, tidy, (counts.count(width) + (counts[0] == width)) / len(counts), delimiter != ",", width


def _is_value(field: str) -> bool:
    return _VALUE.fullmatch(unquoted(field)) is not None


def _top(rows: list[Row]) -> int:
    """The row where the table starts: the first, unless titles and comments lie above a wider row."""
    plain = [row for row in rows if not row.comment] or rows
    width = _usual([row.extent for row in plain if row.extent > 1] or [1])
    for index, row in enumerate(rows[:-1]):
        below = rows[index + 1]
        named = not any(map(_is_value, below.fields))
        if row.comment and (below.comment or named or len(row.fields) != len(below.fields)):
            if width > 1 and len(row.fields) == len(below.fields) and row.extent >= width and row.fields[0][1:2] != " ":
                return index  # as in "#,name"
            continue
        if row.extent >= width:
            return index
        wide = next((i for i in range(index + 1, len(rows)) if rows[i].extent >= width and not rows[i].comment), index)
        apart = rows[wide].start > rows[wide - 1].stop
        if wide == 1 and width <= 3 and " " not in row.fields[0] and len(row.fields) == 1 and not apart:
            return int(_has_typed_column(below, rows[2:]))  # or else it may name one column whose values hold the sign
        if row.extent == 1 and (named or apart or index or len(row.fields) == 1 < width - 1 or wide > 1):
            continue
        if not apart and not _has_typed_column(rows[wide], rows[wide + 1 :]):
            return index
    return len(rows) - 1 if rows[-1].extent > rows[0].extent or rows[0].comment else 0


def _has_typed_column(first: Row, body: list[Row]) -> bool:
    """Whether some word stands above a column of values."""
    for column, field in enumerate(first.fields):
        if not _is_value(field) and len(name := unquoted(field)) and name.lower() not in ("na", "n/a", "null", "nan"):
            below = [row.fields[column] for row in body[:5] if column < row.extent and row.fields[column].strip()]
            if 2 * sum(map(_is_value, below)) > len(below):
                return True
    return False


def _quotes_all(rows: list[Row]) -> bool:
    """Whether quotes say nothing in this file, because even numbers have them."""
    return any(_QUOTED_NUMBER.fullmatch(field) for row in rows[:5] if '"' in row.fields[0] for field in row.fields)


def _may_be_data(first: Row, body: list[Row]) -> bool:
    return any(_is_value(field) for field in first.fields if '"' not in field) and not _has_typed_column(first, body)


def _is_header(first: Row, body: list[Row]) -> bool:
    """A first row is data if it holds values, unless it stands out from the rows below as a header does."""
    values = [field for field in first.fields if _is_value(field)]
    if not values or _has_typed_column(first, body):
        return True
    if body and len(first.fields) < min(row.extent for row in body):
        return True  # it may be a title, so the rows below are refused with the options that tell
    if all('"' in field for field in values) and not _quotes_all(body):
        return True
    spelt = [unquoted(field) for field in values]
    if len(spelt) > 1 and spelt == [str(number) for number in range(len(spelt))] and len(spelt) + 1 >= first.extent:
        return True  # as pandas numbers its columns
    below = [row.fields[i] for row in body for i, field in enumerate(first.fields[: row.extent]) if _is_value(field)]
    alike = [len(unquoted(field)) == 4 for field in below]
    return all(map(_YEAR.fullmatch, spelt)) and not (all(alike) if len(spelt) > 1 else any(alike) or not alike)


def _is_padded(rows: list[Row]) -> bool:
    """Whether a space follows every delimiter."""
    inner = [field for row in rows for field in row.fields[1:] if field]
    return bool(inner) and all(field[0] == " " for field in inner)


def _names(fields: list[str]) -> tuple[str, ...]:
    """Unique names. A name in quotes may be empty, as our own writer spells one."""
    given = [unquoted(field) if field.strip() else f"column{i}" for i, field in enumerate(fields, 1)]
    taken, uses, names = set(given), Counter[str](), []
    for name in given:
        uses[name] += 1
        unique = name
        while uses[name] > 1 and (unique := f"{name}_{uses[name]}") in taken:
            uses[name] += 1
        taken.add(unique)
        names.append(unique)
    return tuple(names)
