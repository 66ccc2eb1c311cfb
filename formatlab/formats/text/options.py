"""The options of the text formats. Each read option settles something that a file can leave open."""

import codecs
from dataclasses import dataclass, field
from typing import Any, Literal

from formatlab.errors import UsageError


def _option(default: object, description: str) -> Any:
    return field(default=default, metadata={"help": description})


def separator(delimiter: str) -> int:
    """The byte that `delimiter` names. A tab is hard to type, so it has two more spellings."""
    character = "\t" if delimiter in ("tab", "\\t") else delimiter
    if len(character) != 1 or not character.isascii() or character.isalnum() or character in '"\r\n':
        raise UsageError(f"{delimiter!r} cannot separate fields; give one ASCII sign, such as ';', or 'tab'")
    return ord(character)


@dataclass(frozen=True)
class TextOptions:
    clean: bool = _option(True, "Tidy what people and spreadsheets add: titles, blank rows, local spellings.")
    encoding: str = _option("utf-8", "The text's encoding, such as cp1252 or utf-16.")

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {self.encoding!r}; try cp1252, latin-1 or utf-16") from None

    @property
    def transcoded(self) -> bool:
        return codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig")


@dataclass(frozen=True)
class TableOptions(TextOptions):
    header: bool | None = _option(None, "Whether the table's first row names the columns.")
    skip: int | None = _option(None, "The number of lines above the table.")
    footer: int | None = _option(None, "The number of rows to drop from the end, such as totals; 0 keeps them all.")
    decimal: Literal[".", ","] | None = _option(None, "The decimal mark, which settles 1,234.")
    date_order: Literal["dmy", "mdy"] | None = _option(None, "Day or month first, which settles 03/04/2024.")
    skip_bad_rows: bool = _option(False, "Drop the rows that have too many fields, and count them in a note.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.skip or 0, self.footer or 0) < 0:
            raise UsageError("skip and footer count rows; give 0 or more")


@dataclass(frozen=True)
class CsvOptions(TableOptions):
    delimiter: str | None = _option(None, "The field separator, such as ';' or 'tab'.")


@dataclass(frozen=True)
class ExcelOptions(TableOptions):
    sheet: str | int | None = _option(None, "The workbook's sheet, by name or by number from 1.")


@dataclass(frozen=True)
class CsvWriteOptions:
    delimiter: str = ","

    def __post_init__(self) -> None:
        if chr(separator(self.delimiter)) in "+-.:#/":
            raise UsageError(f"{self.delimiter!r} occurs inside numbers and dates; choose another delimiter")
