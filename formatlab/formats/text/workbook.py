"""One sheet of a workbook, as CSV."""

import io

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from formatlab.codecs import CODECS
from formatlab.codecs.streams import open_reader
from formatlab.errors import DataError, UsageError, unknown
from formatlab.formats.base import Input


def sheet_as_csv(source: Input, sheet: str | int | None) -> tuple[str, Input, tuple[str, ...]]:
    """The sheet's name, its text with a line for each row, and notes. The default is the first that holds anything."""
    content = open_reader(source.codec, source.file.get_stream(0, source.size)).read()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        for name in visible if sheet is None else [_named(sheet, book.sheet_names)]:
            if (cells := book.get_sheet_by_name(name)).start is not None:
                break
        else:
            raise DataError("the sheet holds no rows; choose another one with --sheet")
        rows = cells.to_python()
    except CalamineError as error:
        raise DataError(f"the workbook cannot be read ({error}); save it again, without a password") from None
    text = ("\n" * cells.start[0] + "".join(",".join(map(_spelt, row)) + "\n" for row in rows)).encode()
    others = sheet is None and len(visible) > 1
    notes = (f"sheet {name!r} is read, of {len(visible)}; --sheet chooses another",) if others else ()
    return name, Input(source.name, pa.BufferReader(text), len(text), CODECS["none"]), notes


def _named(sheet: str | int, names: list[str]) -> str:
    if sheet in names:
        return str(sheet)
    if str(sheet).isdecimal() and 1 <= int(sheet) <= len(names):
        return names[int(sheet) - 1]
    raise UsageError(unknown("sheet", sheet, names))


def _spelt(value: object) -> str:
    """A workbook holds every number as a double, so a whole one is spelt as an integer."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**53 else repr(value)
    text = str(value)
    needs_quotes = text.strip() and (text[0] in " \t" or any(sign in text for sign in ',"\r\n'))
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
