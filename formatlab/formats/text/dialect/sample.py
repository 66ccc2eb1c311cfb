"""The few rows at either end of a CSV file that are judged in Python, and what their fields look like."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from formatlab.formats.text.parsing.styles import MONTH
from formatlab.formats.text.parsing.words import BOOLEANS, MISSING

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")


class Look(Enum):
    MISSING = auto()
    WORD = auto()
    BOOLEAN = auto()
    TIME = auto()
    NUMBER = auto()


_TIME = re.compile(
    r"(?i)(?:\d{1,4}([-/.])\d\d?\1\d{1,4}|\d{4}-\d\d|\d\d?:\d\d"
    rf"|\d\d?[ -]{MONTH}[ -]\d{{2,4}}|{MONTH} \d\d?, \d{{4}})(?:[ T:][-+.:\d TZAPMUC]*)?"
)
_NUMBER = re.compile(r"(?i)[-+]?[$€£¥]?[.,]?\d[\d.,' \xa0]*(?:e[-+]?\d+)?[%€]?|\d+[-/]\d[-/\d]*")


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


def unquoted(field: str) -> str:
    field = field.strip(" \t")
    return field[1:-1].replace('""', '"') if len(field) > 1 and field[0] == '"' == field[-1] else field


def rows_of(text: str, delimiter: str, at: int = 0) -> Iterator[Row]:
    sign = re.escape(delimiter)
    pattern = re.compile(rf'((?: *"(?:[^"]++|"")*+(?:"|\Z))?[^{sign}\r\n]*)({sign}|\r\n|\r|\n|\Z)')
    while at < len(text):
        start, line = at, LINE.match(text, at)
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


def look(field: str) -> Look:
    text = unquoted(field).lower()
    if not text or text in MISSING:
        return Look.MISSING
    if text in BOOLEANS:
        return Look.BOOLEAN
    return Look.TIME if _TIME.fullmatch(text) else Look.NUMBER if _NUMBER.fullmatch(text) else Look.WORD


def is_value(field: str) -> bool:
    return look(field) not in (Look.MISSING, Look.WORD)


def below(rows: list[Row], column: int) -> list[str]:
    """The fields of a column that hold something."""
    fields = (row.fields[column] for row in rows if column < row.extent)
    return [field for field in fields if look(field) != Look.MISSING]


def usual(counts: list[int]) -> int:
    """The commonest count, and the largest of equally common ones."""
    return max(Counter(counts).items(), key=lambda pair: pair[::-1])[0]


def is_padded(rows: list[Row]) -> bool:
    """Whether a space follows every delimiter."""
    inner = [field for row in rows for field in row.fields[1:] if field]
    return bool(inner) and all(field[0] == " " for field in inner)
