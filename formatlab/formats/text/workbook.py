"""One sheet of a workbook, as CSV."""

import io
import re
from datetime import timedelta
from itertools import repeat
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from formatlab.codecs import CODECS
from formatlab.codecs.streams import open_reader
from formatlab.errors import DataError, UsageError, unknown
from formatlab.formats.base import Input
from formatlab.formats.text.dialect.sample import Look, look
from formatlab.formats.text.options import ExcelOptions
from formatlab.units import counted

_LOCAL_NUMBER = re.compile(r"\W*\d[\d.' ]*(?:,\d+|\.\d{3}\.\d{3})\W*")
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def sheet_as_csv(source: Input, options: ExcelOptions) -> tuple[str, Input, tuple[str, ...]]:
    """The sheet's name, its text with a line for each row, and notes."""
    sheet = options.sheet
    content = open_reader(source.codec, source.file.get_stream(0, source.size)).read()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        name, cells = _first_table(book, visible if sheet is None else [_named(sheet, book.sheet_names)])
        rows = cells.to_python(preserve_errors=True)
    except CalamineError as error:
        raise DataError(f"the workbook cannot be read ({error}); save it again, without a password") from None
    points, doubts = repeat(options.decimal or "."), repeat(False) if options.decimal else _in_doubt(rows)
    text = ("\n" * cells.start[0] + "".join(",".join(map(_spelt, row, points, doubts)) + "\n" for row in rows)).encode()
    others = sheet is None and len(visible) > 1
    notes: tuple[str, ...] = (f"sheet {name!r} is read, of {len(visible)}; --sheet chooses another",) if others else ()
    if errors := sum(list(map(type, row)).count(CellError) for row in rows):
        notes += (f"{counted(errors, 'error cell')} of formulas read as null",)
    return name, Input(source.name, pa.BufferReader(text), len(text), CODECS["none"]), notes


def _first_table(book: CalamineWorkbook, names: list[str]) -> tuple[str, Any]:
    """The first sheet with several columns or many rows, which passes over a cover; or else the first with a cell."""
    small = []
    for name in names:
        cells = book.get_sheet_by_name(name, load_merged_cells=False)
        if (cells.width > 1 and cells.height > 1) or cells.height > 20:
            return name, cells
        small += [(name, cells)] if cells.start is not None else []
    if not small:
        raise DataError("the sheet holds no rows; choose another one with --sheet")
    return small[0]


def _named(sheet: str | int, names: list[str]) -> str:
    if sheet in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise UsageError(unknown("sheet", sheet, names))


def _in_doubt(rows: list[list[Any]]) -> list[bool]:
    """For each column, whether text such as 2,5 could make its number 1.234 pass for 1234. Among words it cannot."""
    texts = [[cell for cell in column if cell and isinstance(cell, str)] for column in zip(*rows, strict=True)]
    local = [any(map(_LOCAL_NUMBER.fullmatch, column)) for column in texts]
    if not any(local):
        return local
    return [own or list(map(look, column)).count(Look.WORD) < 2 for own, column in zip(local, texts, strict=True)]


def _spelt(value: object, point: str, in_doubt: bool) -> str:
    """A workbook holds every number as a double, so a whole one is spelt as an integer."""
    if isinstance(value, float):
        value = int(value) if value.is_integer() and abs(value) < 2**53 else repr(value).replace(".", point)
        if in_doubt and _LIKE_THOUSANDS.fullmatch(str(value)):
            value = f"{value}0"
    elif isinstance(value, timedelta):  # in hours, as a sheet shows it
        hours, rest = divmod(abs(value), timedelta(hours=1))
        value = f"{'-' * (value.days < 0)}{hours}{str(rest)[1:]}"
    elif isinstance(value, CellError):
        return ""
    text = str(value)
    needs_quotes = text.strip() and (text[0] in " \t" or any(sign in text for sign in ',"\r\n'))
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
