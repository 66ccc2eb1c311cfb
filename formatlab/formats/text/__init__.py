"""CSV, JSON Lines, JSON arrays, workbooks and logs.

Reading: `dialect/` judges how a CSV file is laid out, `blocks` cuts the text at records, `shapes/` and `syntax/` find
each column's cells in a block, `inference/` chooses types that every cell fits, and `parsing/` turns cells into Arrow
arrays. Writing: `spelling/` does the reverse.
"""

import pkgutil
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from formatlab.formats.base import Format
from formatlab.formats.text.options import CsvOptions, CsvWriteOptions, ExcelOptions, TextOptions
from formatlab.schema.mapping import Storage

__all__ = ["CSV", "EXCEL", "JSON", "JSONL", "LINES", "STORAGE"]

_HELD = (
    pa.types.is_null,
    pa.types.is_boolean,
    pa.types.is_integer,
    pa.types.is_float32,
    pa.types.is_float64,
    pa.types.is_string,
    pa.types.is_date32,
    pa.types.is_time,
    pa.types.is_timestamp,
    pa.types.is_list,
    pa.types.is_struct,
)


def _holds(kind: pa.DataType) -> bool:
    if pa.types.is_decimal128(kind):
        return bool(0 <= kind.scale <= kind.precision)
    return any(test(kind) for test in _HELD)


STORAGE = Storage(_holds, keeps_required=False)


def _lazy(target: str) -> Callable[..., Any]:
    """A function of this package, imported when it is called: the kernels need Numba, which is slow to load."""
    return lambda *arguments: pkgutil.resolve_name(f"{__name__}.{target}")(*arguments)


def _format(name: str, title: str, suffixes: tuple[str, ...], **facts: Any) -> Format:
    usual: dict[str, Any] = {"libraries": ("formatlab", "numba"), "read_options": TextOptions, "has_schema": False}
    return Format(name, title, suffixes, storage=lambda options: STORAGE, **(usual | facts))


CSV = _format(
    "csv",
    "CSV",
    (".csv", ".tsv"),
    reader=_lazy("openers:open_csv"),
    writer=_lazy("writer:csv_writer"),
    read_options=CsvOptions,
    write_options=CsvWriteOptions,
)
JSONL = _format(
    "jsonl", "JSON Lines", (".jsonl", ".ndjson"), reader=_lazy("openers:open_json"), writer=_lazy("writer:json_writer")
)
JSON = _format("json", "JSON", (".json",), reader=_lazy("openers:open_json"), hadoop_input=False)
EXCEL = _format(
    "excel",
    "Excel",
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    reader=_lazy("openers:open_workbook"),
    read_options=ExcelOptions,
    libraries=("python-calamine",),
    hadoop_input=False,
)
LINES = _format("lines", "Plain text", (".txt", ".log"), reader=_lazy("openers:open_lines"))
