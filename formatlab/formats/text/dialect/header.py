"""Where a table starts below its titles, whether its first row holds names, and those names."""

import re
from collections import Counter

from formatlab.formats.text.dialect.sample import Look, Row, below, is_padded, is_value, look, unquoted, usual

_YEAR = re.compile(r"(?:19|20)\d\d")
_PREAMBLE_ROWS = 10


def table_start(rows: list[Row]) -> int:
    """The row where the table starts: the first, unless titles and comments lie above it."""
    plain = [row for row in rows if not row.comment] or rows
    width = usual([row.extent for row in plain if row.extent > 1] or [1])
    if after := _after_preamble(rows, width):
        return after
    for index, row in enumerate(rows[:-1]):
        following = rows[index + 1]
        named = not any(map(is_value, following.fields))
        if row.comment and (following.comment or named or len(row.fields) != len(following.fields)):
            if _is_commented_header(row, rows[index + 1 :], width):
                return index
            continue
        if row.extent >= width:
            return index
        wide = next((i for i in range(index + 1, len(rows)) if rows[i].extent >= width and not rows[i].comment), index)
        apart = rows[wide].start > rows[wide - 1].stop
        may_be_name = len(row.fields) == 1 and (" " not in row.fields[0] or is_padded(rows[1:]))
        if may_be_name and wide == 1 and width <= 3 and not apart:  # of one column, with values such as "Smith, J"
            return int(_names_a_typed_column(following, rows[2:]))
        if row.extent == 1 and (named or apart or index or len(row.fields) == 1 < width - 1 or wide > 1):
            continue
        if not apart and not _names_a_typed_column(rows[wide], rows[wide + 1 :]):
            return index
    return len(rows) - 1 if rows[-1].extent > rows[0].extent or rows[0].comment else 0


def _after_preamble(rows: list[Row], width: int) -> int:
    """Titles as wide as the table show only by the blank line and the evident header below them. Or else 0."""
    gaps = [i for i in range(1, min(len(rows), _PREAMBLE_ROWS)) if rows[i].start > rows[i - 1].stop]
    if not gaps or gaps[0] + 1 in gaps:
        return 0
    titles, (first, *body) = rows[: gaps[0]], rows[gaps[0] :]
    labelled = all(row.extent == 1 < width or unquoted(row.fields[0]).endswith(":") for row in titles)
    phrase = len(titles) == 1 and " " in unquoted(titles[0].fields[0])
    names = first.extent >= width and not first.comment and not any(map(is_value, first.fields))
    return gaps[0] if (labelled or phrase) and names and _names_a_typed_column(first, body) else 0


def _is_commented_header(row: Row, rest: list[Row], width: int) -> bool:
    """As in "#,name" and "# of items,name", unlike a sentence that has as many commas."""
    if width == 1 or len(row.fields) != len(rest[0].fields) or row.extent < width:
        return False
    if row.fields[0][1:2] != " ":
        return True
    return not (is_padded([row]) or rest[0].comment or _names_a_typed_column(rest[0], rest[1:]))


def _names_a_typed_column(first: Row, body: list[Row]) -> bool:
    """Whether some word stands above a column of values."""
    for column, field in enumerate(first.fields):
        if look(field) == Look.WORD:
            fields = below(body[:5], column)
            if 2 * sum(map(is_value, fields)) > len(fields):
                return True
    return False


def holds_values(row: Row) -> bool:
    """Whether a header could be mistaken for data. Quotes, as our writer puts them, mark a name."""
    return any(look(field) in (Look.NUMBER, Look.TIME) for field in row.fields if '"' not in field)


def is_header(first: Row, body: list[Row]) -> bool:
    """A first row is data if it holds values, unless it stands out from the rows below as a header does."""
    columns = [column for column, field in enumerate(first.fields) if is_value(field)]
    if not columns or _names_a_typed_column(first, body):
        return True
    if body and len(first.fields) < min(row.extent for row in body):
        return True  # it may be a title, so the rows below are refused with the options that tell
    tops, unders = [first.fields[column] for column in columns], [below(body, column) for column in columns]
    fields = [field for under in unders for field in under]
    if all('"' in top for top in tops) and not (fields and all('"' in field for field in fields)):
        return True
    if not fields and all(look(top) == Look.BOOLEAN for top in tops):
        return True  # "no" is short for "number"
    if all(under and look(top) not in map(look, under) for top, under in zip(tops, unders, strict=True)):
        return True  # such as dates above amounts
    spelt, values = list(map(unquoted, tops)), list(map(unquoted, fields))
    if len(spelt) + 1 >= first.extent and _numbers_columns(spelt, values):
        return True
    alike = [len(value) == 4 for value in values]
    return all(map(_YEAR.fullmatch, spelt)) and not (all(alike) if len(spelt) > 1 else any(alike) or not alike)


def _numbers_columns(tops: list[str], values: list[str]) -> bool:
    """As pandas writes 0,1,2. A short run above other integers is as likely data, such as a graph's first edge."""
    origin = int(tops[0] == "1")
    if len(tops) < 2 or tops != [str(origin + i) for i in range(len(tops))]:
        return False
    whole = [value.lstrip("-").isdecimal() for value in values]
    return (len(tops) > 4 and origin == 0) or (bool(whole) and not any(whole))


def unique_names(fields: list[str]) -> tuple[str, ...]:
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
