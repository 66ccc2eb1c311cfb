"""DuckDB, with only its built-in extensions. Paths and types go in as parameters, and names are quoted."""

import glob
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from formatlab.experiments.readers.base import Ask, Columns, Library, Remedy
from formatlab.experiments.readers.values import values

_FUNCTIONS = {"csv": "read_csv", "jsonl": "read_json", "parquet": "read_parquet"}


class _Query(NamedTuple):
    sql: str
    parameters: dict[str, Any]
    format: str


class DuckDB(Library):
    name = "duckdb"
    calls = {  # noqa: RUF012
        "csv": "SELECT * FROM read_csv(paths[, header = true, columns = types])",
        "jsonl": "SELECT * FROM read_json(paths[, columns = types])",
        "parquet": "SELECT [names, or else] * FROM read_parquet(paths)",
    }

    def __init__(self, scratch: Path) -> None:
        import duckdb

        super().__init__(scratch)
        self._types: dict[tuple[pa.DataType, ...], list[str]] = {}
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_file_cache": False,
                "temp_directory": str(scratch / "duckdb"),
                "threads": pa.cpu_count(),
            }
        )
        self._connection.execute("SET TimeZone = 'UTC'")

    def scan(self, ask: Ask) -> _Query:
        if ask.schema is None:
            return _select(ask)
        if ask.format == "parquet":  # its schema= needs field ids, which ordinary files lack
            return _select(ask, ", ".join(map(_quoted, ask.schema.names)))
        header: dict[str, Any] = {"header": True} if ask.format == "csv" else {}
        return _select(ask, columns=self._types_of(ask.schema), **header)

    def collect(self, frame: _Query) -> pa.Table:
        return self._connection.sql(frame.sql, params=frame.parameters).to_arrow_table()

    def answer(self, frame: _Query) -> Columns:
        """DuckDB keeps JSON values of mixed types as their JSON text, and a record with very many keys as one map."""
        result = self._connection.sql(frame.sql, params=frame.parameters)
        types = {name: str(type_) for name, type_, *_ in result.description}
        columns = self.columns(result.to_arrow_table())
        if frame.format != "jsonl":
            return columns
        if list(types) == ["json"] and types["json"].startswith("MAP("):
            rows = [{entry["key"]: entry["value"] for entry in row or ()} for row in values(columns["json"])]
            columns = {name: [row.get(name) for row in rows] for name in rows[0]}
            types = dict.fromkeys(columns, types["json"].removeprefix("MAP(VARCHAR, ").removesuffix(")"))
        mixed = [name for name in columns if types[name] == "JSON"]
        return columns | {name: [text and json.loads(text) for text in values(columns[name])] for name in mixed}

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        schema = ask.schema
        assert schema is not None
        if len(ask.paths) == 1:
            nulls = ", ".join(f"NULL AS {_quoted(name)}" for name in schema.names)
            whole = _select(ask)
            padded = whole._replace(sql=f"{whole.sql} UNION ALL BY NAME SELECT {nulls} WHERE false")
            yield "SELECT * with no types, UNION ALL BY NAME an empty SELECT of the columns", lambda: padded
            return
        yield "union_by_name = true", lambda: _select(ask, union_by_name=True)
        if ask.format == "csv":
            yield (
                "union_by_name = true, with types=",
                lambda: _select(ask, union_by_name=True, types=self._types_of(schema)),
            )
        elif ask.format == "jsonl":
            yield "columns=, with the columns of both versions", lambda: self.scan(ask)

    def group_sum(self, frame: _Query, key: str, value: str) -> _Query:
        return frame._replace(sql=f"SELECT {_quoted(key)} k, sum({_quoted(value)}) v FROM ({frame.sql}) GROUP BY 1")

    def word_count(self, frame: _Query, column: str) -> _Query:
        words = f"SELECT unnest(string_split({_quoted(column)}, ' ')) word FROM ({frame.sql})"
        return frame._replace(sql=f"SELECT word, count(*) FROM ({words}) GROUP BY 1")

    def close(self) -> None:
        self._connection.close()

    def _types_of(self, schema: pa.Schema) -> dict[str, str]:
        if (types := tuple(schema.types)) not in self._types:
            self._types[types] = list(map(str, self._connection.from_arrow(schema.empty_table()).types))
        return dict(zip(schema.names, self._types[types], strict=True))


def _select(ask: Ask, names: str = "*", **options: Any) -> _Query:
    named = "".join(f", {option} = ${option}" for option in options)
    paths = [glob.escape(path) for path in ask.paths]
    return _Query(
        f"SELECT {names} FROM {_FUNCTIONS[ask.format]}($paths{named})", {"paths": paths, **options}, ask.format
    )


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
