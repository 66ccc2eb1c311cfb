"""Polars, through its lazy scans."""

import glob
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from formatlab.experiments.readers.base import Ask, Columns, Library, Remedy


class Polars(Library):
    name = "polars"
    calls = {  # noqa: RUF012
        "csv": "polars.scan_csv(paths[, schema=schema]).collect()",
        "jsonl": "polars.scan_ndjson(paths[, schema=schema]).collect()",
        "avro": "polars.concat(polars.read_avro(path[, columns=names]) for path in paths)",
        "parquet": "polars.scan_parquet(paths[, schema=schema]).collect()",
        "arrow": "polars.scan_ipc(paths)[.select(names)].collect()",
    }

    def scan(self, ask: Ask, **options: Any) -> Any:
        import polars as pl

        paths, schema = list(ask.paths), _schema(ask.schema)
        match ask.format:
            case "csv":
                return pl.scan_csv(paths, schema=schema, glob=False, **options)
            case "jsonl":  # it has no glob=
                return pl.scan_ndjson([glob.escape(path) for path in paths], schema=schema, **options)
            case "avro":
                return pl.concat(pl.read_avro(path, columns=ask.names) for path in paths).lazy()
            case "parquet":
                return pl.scan_parquet(paths, schema=schema, glob=False, **options)
        frame = pl.scan_ipc(paths, glob=False)
        return frame.select(_column(frame, name) for name in ask.names) if ask.names else frame

    def collect(self, frame: Any) -> Any:
        return frame.collect()

    def columns(self, collected: Any) -> Columns:
        return super().columns(collected.to_arrow())

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        import polars as pl

        def each_alone() -> list[Any]:
            return [self.scan(replace(ask, paths=(path,), schema=None)) for path in ask.paths]

        if len(ask.paths) > 1:
            yield (
                'concat(how="diagonal_relaxed") of one scan a file',
                lambda: pl.concat(each_alone(), how="diagonal_relaxed"),
            )
            if ask.format in ("csv", "jsonl"):
                yield "schema=, with the columns of both versions", lambda: self.scan(ask)
            return
        if ask.format in ("csv", "parquet"):
            yield (
                'missing_columns="insert", extra_columns="ignore"',
                lambda: self.scan(ask, missing_columns="insert", extra_columns="ignore"),
            )
        if ask.format == "parquet":
            casts = pl.ScanCastOptions(
                integer_cast=["upcast", "allow-float"],
                float_cast="upcast",
                missing_struct_fields="insert",
                extra_struct_fields="ignore",
            )
            yield "cast_options=ScanCastOptions(...)", lambda: self.scan(ask, cast_options=casts)
        yield "a scan of all columns, in the file's own types", lambda: each_alone()[0]

    def group_sum(self, frame: Any, key: str, value: str) -> Any:
        return frame.group_by(_column(frame, key).alias("key")).agg(_column(frame, value).sum().alias("sum"))

    def word_count(self, frame: Any, column: str) -> Any:
        words = _column(frame, column).cast(str).str.split(" ").explode().alias("word")
        return frame.select(words).group_by("word").len()


def _schema(schema: pa.Schema | None) -> Any:
    import polars as pl

    return None if schema is None else pl.DataFrame(schema.empty_table()).schema


def _column(frame: Any, name: str) -> Any:
    """By position, because Polars takes `*` and `^...$` as patterns."""
    import polars as pl

    names = frame.collect_schema().names()
    return pl.nth(names.index(name)) if name in names else pl.col(name)
