"""A caller's data frame, table or stream as Arrow."""

import sys
from typing import Any

import pyarrow as pa

from formatlab.errors import SchemaError, UsageError


def is_data(data: object) -> bool:
    return hasattr(data, "__arrow_c_stream__")


def as_arrow(data: Any) -> pa.Table | pa.RecordBatchReader:
    """A table where the data is in memory already, and otherwise a stream."""
    if isinstance(data, pa.Table | pa.RecordBatchReader):
        return data
    if isinstance(data, pa.RecordBatch):
        return pa.Table.from_batches([data])
    if "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame):
        return _from_pandas(data)
    if not is_data(data):
        raise UsageError(
            f"cannot take a {type(data).__name__} as a table; give a DataFrame or an Arrow table or stream"
        )
    try:
        return pa.RecordBatchReader.from_stream(data)
    except pa.ArrowInvalid as error:
        raise SchemaError(f"the {type(data).__name__} is no table of Arrow's types: {error}") from None


def _from_pandas(frame: Any) -> pa.Table:
    """An index becomes columns, unless it is the unnamed row numbers that filtering leaves behind."""
    try:
        if any(name is not None for name in frame.index.names) or (frame.index.dtype.kind not in "iu" and len(frame)):
            copied = [name for name in frame.index.names if name in frame.columns]
            if copied and all(frame[name].array.equals(frame.index.get_level_values(name).array) for name in copied):
                frame = frame.drop(columns=copied)
            frame = frame.reset_index()
        table = pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise SchemaError(f"the DataFrame has no Arrow form: {'; '.join(map(str, reversed(error.args)))}") from None
    for index, (field, dtype) in enumerate(zip(table.schema, frame.dtypes, strict=True)):
        if dtype == "object" and pa.types.is_temporal(field.type):
            _check_moments(field, frame.iloc[:, index].dropna())
    return table


def _check_moments(field: pa.Field, values: Any) -> None:
    """Arrow takes a column of objects for what its first one is, and cuts the others to fit."""
    forms = {(hasattr(value, "hour"), getattr(value, "tzinfo", None) is not None) for value in values}
    if len(forms) > 1 or (pa.types.is_time(field.type) and (True, True) in forms):
        raise SchemaError(
            f"column {field.name!r} would lose a time of day or a zone as {field.type}; "
            "convert it with pandas.to_datetime, or to text"
        )
