"""pyarrow, mostly through its dataset module: the one interface that takes a schema and several files."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from formatlab.experiments.readers.base import Ask, Library, Remedy

_NAMES = {"csv": "csv", "jsonl": "json", "parquet": "parquet", "orc": "orc", "arrow": "ipc"}
_ALONE = {"csv": "pyarrow.csv.read_csv", "jsonl": "pyarrow.json.read_json"}


class PyArrow(Library):
    name = "pyarrow"
    calls = {  # noqa: RUF012
        format_: f'pyarrow.dataset.dataset(paths, format="{name}"[, schema=schema]).to_table()'
        + (f", or {_ALONE[format_]}(path) for one file with no schema" if format_ in _ALONE else "")
        for format_, name in _NAMES.items()
    }

    def scan(self, ask: Ask) -> pa.Table:
        from pyarrow import csv, dataset, json

        if ask.format in _ALONE and ask.schema is None and len(ask.paths) == 1:  # a dataset knows fewer suffixes
            if ask.format == "csv":
                return csv.read_csv(ask.paths[0], convert_options=csv.ConvertOptions(include_columns=ask.names))
            return json.read_json(ask.paths[0])
        return dataset.dataset(list(ask.paths), ask.schema, _NAMES[ask.format]).to_table(columns=ask.names)

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        if len(ask.paths) > 1:
            yield "schema=, with the columns of both versions", lambda: self.scan(ask)
        else:
            yield "no schema=, so that the file keeps its own types", lambda: self.scan(replace(ask, schema=None))

    def group_sum(self, frame: pa.Table, key: str, value: str) -> pa.Table:
        pairs = pa.table({"key": frame[key], "value": frame[value]})
        return pairs.group_by("key").aggregate([("value", "sum")]).select(["key", "value_sum"])

    def word_count(self, frame: pa.Table, column: str) -> pa.Table:
        words = pc.list_flatten(pc.split_pattern(frame[column].cast(pa.large_string()), " "))
        return pa.Table.from_struct_array(pc.value_counts(words))
