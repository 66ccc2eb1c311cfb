"""fastavro. Its frames are streams of records, and a reader schema carries the defaults and aliases."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from formatlab.experiments.readers.base import Ask, Columns, Library, Remedy
from formatlab.formats.avro import avro_schema

_Records = Iterable[dict[str, Any]]


class Fastavro(Library):
    name = "fastavro"
    calls = {"avro": "fastavro.reader(file[, reader_schema=schema]) for each file"}  # noqa: RUF012
    schema_for_folders = True

    def scan(self, ask: Ask) -> _Records:
        import fastavro

        schema = None if ask.schema is None else _declared(avro_schema(ask.schema), ask, ())
        for path in ask.paths:
            with Path(path).open("rb") as file:
                yield from fastavro.reader(file, reader_schema=schema)  # type: ignore[misc]

    def collect(self, frame: _Records) -> _Records:
        return list(frame)

    def columns(self, collected: _Records) -> Columns:
        names = dict.fromkeys(name for record in collected for name in record)
        return {name: [record.get(name) for record in collected] for name in names}

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        extras = ["the other name in aliases"] * bool(ask.aliases) + ["both versions' columns"] * (len(ask.paths) > 1)
        if extras:
            yield f"a reader_schema with {' and '.join(extras)}", lambda: self.scan(ask)
        yield "no reader_schema", lambda: self.scan(Ask(ask.format, ask.paths))

    def group_sum(self, frame: _Records, key: str, value: str) -> _Records:
        sums: Counter[Any] = Counter()
        for record in frame:
            sums[record[key]] += record[value] or 0
        return [{"key": group, "sum": total} for group, total in sums.items()]

    def word_count(self, frame: _Records, column: str) -> _Records:
        counts = Counter(word for record in frame for word in (record[column] or "").split(" "))
        return [{"word": word, "count": count} for word, count in counts.items()]


def _declared(type_: Any, ask: Ask, path: tuple[str, ...]) -> Any:
    """An Avro type with the defaults and aliases of `ask` on its fields."""
    if isinstance(type_, list):
        return [_declared(branch, ask, path) for branch in type_]
    if not isinstance(type_, dict):
        return type_
    paths = {"items": path, "values": (*path, "value")}
    inner = {key: _declared(type_[key], ask, paths[key]) for key in paths if key in type_}
    if "fields" in type_:
        inner["fields"] = [_field(field, ask, (*path, field["name"])) for field in type_["fields"]]
    return type_ | inner


def _field(field: dict[str, Any], ask: Ask, path: tuple[str, ...]) -> dict[str, Any]:
    field = field | {"type": _declared(field["type"], ask, path)}
    if not ask.implied_nulls:
        field.pop("default", None)
    if path in ask.defaults:
        field["default"] = _as_json(ask.defaults[path])
    if path in ask.aliases:
        field["aliases"] = [ask.aliases[path]]
    return field


def _as_json(default: Any) -> Any:
    """A default as an Avro schema spells it."""
    if isinstance(default, pa.Scalar):
        return default.value if pa.types.is_temporal(default.type) else default.as_py()
    if isinstance(default, dict):
        return {name: _as_json(value) for name, value in default.items()}
    if isinstance(default, list):
        return [_as_json(item) for item in default]
    return default.decode("latin-1") if isinstance(default, bytes) else default
