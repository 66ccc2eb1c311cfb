"""Spark in local mode. It listens on loopback alone, and keeps its files in the run's scratch folder."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa

from formatlab.experiments.readers.base import Ask, Library, Remedy
from formatlab.io.reading import scan
from formatlab.schema.types import kind

_NAMES = {"csv": "csv", "jsonl": "json", "parquet": "parquet", "orc": "orc"}


class Spark(Library):
    name = "spark"
    distribution = "pyspark"
    calls = {  # noqa: RUF012
        "csv": "spark.read[.schema(schema)].csv(paths, header=True, inferSchema=True)",
        "jsonl": "spark.read[.schema(schema)].json(paths)",
        "sequencefile": "spark.read[.schema(schema)].csv(sc.sequenceFile(path).values()), or .json for nested rows",
        "parquet": "spark.read[.schema(schema)].parquet(*paths)",
        "orc": "spark.read[.schema(schema)].orc(paths)",
    }
    slow_start = True

    def __init__(self, scratch: Path) -> None:
        from pyspark.sql import SparkSession

        super().__init__(scratch)
        self._home = TemporaryDirectory(prefix="spark-", dir=scratch, ignore_cleanup_errors=True)
        home = self._home.name
        java_options = f'-XX:-UsePerfData "-Djava.io.tmpdir={home}"'
        # In the environment, so that the launcher's JVM follows them too. Both cover this worker process only.
        os.environ |= {
            "JAVA_TOOL_OPTIONS": f"{os.environ.get('JAVA_TOOL_OPTIONS', '')} {java_options}",
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_DIRS": home,
            "SPARK_LOCAL_IP": "127.0.0.1",
        }
        settings: dict[str, Any] = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.log.level": "OFF",
            "spark.sql.caseSensitive": "true",
            "spark.sql.catalogImplementation": "in-memory",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.warehouse.dir": str(Path(home, "warehouse")),
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        self._session: Any = SparkSession.builder.master(f"local[{pa.cpu_count()}]").config(map=settings).getOrCreate()

    def scan(self, ask: Ask, **options: Any) -> Any:
        from pyspark.sql.pandas.types import from_arrow_schema

        reader = self._session.read.options(inferSchema=True, **options)
        if ask.schema is not None:
            reader = reader.schema(from_arrow_schema(ask.schema, prefer_timestamp_ntz=True))
        paths = [re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", path) for path in ask.paths]
        if ask.format != "sequencefile":
            return reader.option("header", True).format(_NAMES[ask.format]).load(paths)
        # Only formatlab reads the schema in the header. A Spark program knows its lines' syntax and first columns.
        context, first = self._session.sparkContext, scan(ask.paths[0]).schema
        lines = context.union([context.sequenceFile(path) for path in paths]).values()
        if any(kind(type_) in ("list", "struct", "union", "interval") for type_ in first.types):
            return reader.json(lines)
        frame = reader.csv(lines)
        return frame if ask.schema is not None else frame.toDF(*first.names)

    def collect(self, frame: Any) -> pa.Table:
        return frame.toArrow()

    def remedies(self, ask: Ask) -> Iterator[Remedy]:
        if len(ask.paths) > 1 and ask.format in ("parquet", "orc"):
            yield 'option("mergeSchema", True)', lambda: self.scan(Ask(ask.format, ask.paths), mergeSchema=True)
        if len(ask.paths) > 1:
            yield "schema(), with the columns of both versions", lambda: self.scan(ask)
        elif ask.format != "sequencefile":
            yield "no schema(), so that the file keeps its own", lambda: self.scan(Ask(ask.format, ask.paths))

    def group_sum(self, frame: Any, key: str, value: str) -> Any:
        return frame.select(frame[_quoted(key)].alias("k"), frame[_quoted(value)].alias("v")).groupBy("k").sum("v")

    def word_count(self, frame: Any, column: str) -> Any:
        from pyspark.sql import functions

        words = functions.explode(functions.split(frame[_quoted(column)], " "))
        return frame.select(words.alias("word")).groupBy("word").count()

    def close(self) -> None:
        """The JVM ends when its input does. It is waited for, so that it writes nothing after the folder is gone."""
        context = type(self._session.sparkContext)
        gateway = context._gateway
        self._session.stop()
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()
        context._gateway = context._jvm = None
        self._home.cleanup()


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
