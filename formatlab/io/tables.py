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
    return pa.RecordBatchReader.from_stream(data)


def _from_pandas(frame: Any) -> pa.Table:
    """An index becomes columns, unless it is the unnamed row numbers that filtering leaves behind."""
    try:
        if any(name is not None for name in frame.index.names) or (frame.index.dtype.kind not in "iu" and len(frame)):
            copied = [name for name in frame.index.names if name in frame.columns]
            if copied and all(frame[name].array.equals(frame.index.get_level_values(name).array) for name in copied):
                frame = frame.drop(columns=copied)
            frame = frame.reset_index()
        return pa.Table.from_pandas(frame.rename(columns=str), preserve_index=False)
    except (pa.ArrowException, ValueError, OverflowError) as error:
        raise SchemaError(f"the DataFrame has no Arrow form: {'; '.join(map(str, reversed(error.args)))}") from None
