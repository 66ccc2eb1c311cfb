"""pandas. It takes column names, and for text their types, and joins the frames of several files by name."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyarrow import types as is_

from formatlab.experiments.readers.base import Ask, Columns, Library, Remedy
from formatlab.experiments.readers.values import NULL_OR_NAN
from formatlab.schema.types import kind


class Pandas(Library):
    name = "pandas"
    calls = {  # noqa: RUF012
        "csv": "pandas.concat(pandas.read_csv(path[, usecols=names, dtype=types]) for path in paths)",
        "jsonl": "pandas.concat(pandas.read_json(path, lines=True[, dtype=types]) for path in paths)[[names]]",
        "parquet": "pandas.read_parquet(paths[, columns=names])",
        "orc": "pandas.concat(pandas.read_orc(path[, columns=names]) for path in paths)",
        "arrow": "pandas.concat(pandas.read_feather(path[, columns=names]) for path in paths)",
    }

    def scan(self, ask: Ask) -> Any:
        import pandas as pd

        if ask.format == "parquet":
            return pd.read_parquet(list(ask.paths), columns=ask.names)
        frame = _joined(ask, ask.names, _dtypes(ask.schema))
        return frame[ask.names] if ask.format == "jsonl" and ask.names else frame

    def columns(self, collected: Any) -> Columns:
        return {str(name): _column(series) for name, series in collected.items()}

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        assert ask.schema is not None
        text = ask.format in ("csv", "jsonl")
        if len(ask.paths) == 1:
            words = "no dtype=, and " if text else ""
            yield f"{words}all columns, then reindex(columns=names)", lambda: _joined(ask).reindex(columns=ask.names)
        elif text:
            yield "dtype=, with the types of both versions", lambda: _joined(ask, None, _dtypes(ask.schema))
        elif ask.format == "parquet":
            yield "pandas.concat of one frame for each file", lambda: _joined(ask)

    def group_sum(self, frame: Any, key: str, value: str) -> Any:
        return frame[value].rename("sum").groupby(frame[key].rename("key"), dropna=False).sum().reset_index()

    def word_count(self, frame: Any, column: str) -> Any:
        return frame[column].rename("word").str.split(" ").explode().value_counts().reset_index()


def _joined(ask: Ask, names: list[str] | None = None, dtypes: Any = None) -> Any:
    import pandas as pd

    def read(path: str) -> Any:
        match ask.format:
            case "csv":
                return pd.read_csv(path, usecols=names, dtype=dtypes)
            case "jsonl":
                return pd.read_json(path, lines=True, dtype=dtypes)
            case "parquet":
                return pd.read_parquet(path, columns=names)
            case "orc":
                return pd.read_orc(path, columns=names)
        return pd.read_feather(path, columns=names)

    frames = [read(path) for path in ask.paths]
    return frames[0] if len(frames) == 1 else pd.concat(frames)


def _dtypes(schema: pa.Schema | None) -> dict[str, str] | None:
    """The types that can hold a null, for the columns that pandas has one for."""
    return None if schema is None else {field.name: dtype for field in schema if (dtype := _dtype(field.type))}


def _dtype(type_: pa.DataType) -> str | None:
    if is_.is_integer(type_):
        return f"{'UInt' if is_.is_unsigned_integer(type_) else 'Int'}{type_.bit_width}"
    if is_.is_floating(type_):
        return f"float{type_.bit_width}"
    return {"text": "string", "boolean": "boolean"}.get(kind(type_))


def _column(series: Any) -> "pa.ChunkedArray | list[Any]":
    """NaN is also how pandas spells a null, so it may stand for either."""
    import pandas as pd

    intervals = series.dtype == object and any(isinstance(value, pd.DateOffset) for value in series.dropna().head(1))
    if (series.dtype == object and not intervals) or (series.dtype.kind == "f" and series.hasnans):
        return [NULL_OR_NAN if gap else value for value, gap in zip(series.array, series.isna(), strict=True)]
    return pa.chunked_array([array]) if isinstance(array := pa.array(series), pa.Array) else array
