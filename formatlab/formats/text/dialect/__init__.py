"""How a CSV file is laid out, judged from its first rows: the delimiter, what lies above the table, and the header."""

import re
from dataclasses import dataclass
from itertools import islice

from formatlab.formats.text.dialect.header import holds_values, is_header, table_start, unique_names
from formatlab.formats.text.dialect.sample import LINE, Row, is_padded, is_value, rows_of, unquoted, usual
from formatlab.formats.text.options import TableOptions
from formatlab.units import counted

_DELIMITERS = ",;\t|\x01"
"""The last is Hive's."""
_ROWS = 40
_QUOTED_NUMBER = re.compile(r'"-?\d[-\d./]*"')
_DECIMAL_POINT = re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}$)[\d,]*\.\d+")
_DECIMAL_COMMA = re.compile(r"-?[\d.]+,(?:\d\d?|\d{4,})")


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    names: tuple[str, ...]
    start: int
    """The character where the first row of data starts."""
    header: str = ""
    """The row of names as it is spelt, if there is one."""
    padded: bool = False
    commas: bool = False
    """Whether some value has a decimal comma."""
    semicolons: bool = False
    """Whether semicolons separate the fields, and no value has what must be a decimal point."""
    notes: tuple[str, ...] = ()


def sniff(text: str, whole: bool, delimiter: str | None, options: TableOptions) -> Dialect | None:
    """The dialect of a file that starts with `text`. None if that is not the `whole` file and too little of it."""
    at = int(text.startswith("\ufeff"))
    for line in islice(LINE.finditer(text, at), options.skip or 0):
        at = line.end()
    if options.clean and (hint := re.compile(r'sep=([^\w"])[,;]*(?:\r\n|\r|\n)').match(text, at)):  # Excel's
        delimiter, at = delimiter or hint[1], hint.end()
    samples = {}
    for candidate in delimiter or [each for each in _DELIMITERS if each == "," or each in text]:
        filled = (row for row in rows_of(text, candidate, at) if row.extent and (whole or row.stop < len(text)))
        samples[candidate] = list(islice(filled, _ROWS if options.clean else 1))
    if not delimiter and options.decimal == "," and _is_one_column(samples[","]):
        return sniff(text, whole, ";", options)
    delimiter = max(samples, key=lambda candidate: _score(samples[candidate], candidate))
    rows = samples[delimiter]
    if not whole and len(rows) < (5 if options.clean and len(text) < 1 << 20 else 1):
        return None
    if not rows:
        return Dialect(delimiter, (), len(text))
    top = table_start(rows) if options.clean and options.skip is None else 0
    notes = [f"{counted(top, 'title row')} skipped; --skip sets the number of lines"] if top else []
    if blank := sum(not row.extent for row in rows_of(text[: rows[top].start], delimiter, at)):
        notes.append(f"{counted(blank, 'blank row')} above the table skipped")
    first, body = rows[top], [row for row in rows[top + 1 :] if not row.comment]
    header = options.header if options.header is not None else not options.clean or is_header(first, body)
    width = len(first.fields)
    if not header:
        width = max(width, usual([len(row.fields) for row in body] or [0]))
    if options.clean and (header or body):  # a trailing separator makes no column
        width = min(width, max(row.extent for row in (first, *body)))
    names = unique_names(first.fields[:width] if header else [""] * width)
    if options.header is None and not header:
        notes.append("the first row is taken for data, and the columns are numbered; --header takes it for names")
    elif options.header is None and options.clean and holds_values(first):
        notes.append("the first row is taken for names although it holds values; --no-header takes it for data")
    if header and any(name != unquoted(field) for name, field in zip(names, first.fields, strict=False)):
        notes.append("empty or repeated column names are made unique")
    padded = options.clean and (is_padded([first]) or is_padded(body))
    quoted = _quotes_all(body)
    fields = (unquoted(field) if quoted else field.strip() for row in body for field in row.fields if "," in field)
    commas = options.clean and any(map(_DECIMAL_COMMA.fullmatch, fields))
    points = (_DECIMAL_POINT.fullmatch(unquoted(field)) for row in body for field in row.fields)
    semicolons = options.clean and delimiter == ";" and not any(points)
    start = first.stop if header else first.start
    spelt = text[first.start : start].rstrip("\r\n")
    return Dialect(delimiter, names, start, spelt, padded, commas, semicolons, tuple(notes))


def _score(rows: list[Row], delimiter: str) -> tuple[bool, bool, float, bool, int]:
    """A delimiter is good if it cuts the rows alike, the header included, and leaves no quote inside a field."""
    rows = [row for row in rows if not row.comment] or rows
    counts = [len(row.fields) for row in rows]
    width = usual([count for count in counts if count > 1] or [1])
    if width == 1 or 2 * counts.count(1) > len(counts) + 4 * (counts[-1] > 1) * (counts.count(width) > 1):
        return delimiter == ",", False, 0, False, 0
    top = next(row for row in rows if len(row.fields) == width)
    if delimiter != "," and counts[0] == 1 and top is rows[1] and any(map(is_value, top.fields)):
        return False, False, 0, False, 0  # one column, whose values hold this sign
    tidy = all(field.count('"') % 2 == 0 for field in top.fields)
    return True, tidy, (counts.count(width) + (counts[0] == width)) / len(counts), delimiter != ",", width


def _is_one_column(rows: list[Row]) -> bool:
    """Whether each comma that cut these rows is a decimal one."""
    cut = [",".join(row.fields) for row in rows if row.fields[1:]]
    return bool(cut) and all(re.fullmatch(r"\s*-?[\d.]+,\d+\s*", line) for line in cut)


def _quotes_all(rows: list[Row]) -> bool:
    """Whether quotes say nothing in this file, because even numbers have them."""
    return any(_QUOTED_NUMBER.fullmatch(field) for row in rows[:5] if '"' in row.fields[0] for field in row.fields)
